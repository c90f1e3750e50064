// An export's search. server/site/course/search_lookup.go has scored each word; this puts a query's words together.

import type { Lookup, Section, Term } from "../generated/lesson";

export interface Hit {
  section: Section;
  /** The words of the query that its page lacks. */
  missing: string[];
}

export interface Results {
  hits: Hit[];
  /** The SQLSTATEs of the errors in the query. Their pages are the first hits. */
  codes: string[];
  /** The words that were looked up. */
  words: Word[];
  isCut: boolean;
}

/** A word of the query. */
export interface Word extends Term {
  typed: string;
  /** The words of the course that it found. */
  forms: string[];
  /** Set if the course has no word that starts as it does, and this one stood in. */
  readAs?: string;
}

/** A word that the course lacks may lose this many letters from its end, as long as this many are left. */
const [mostDropped, leastKept] = [3, 5];
/** What a word counts for if only another section of the page has it. */
const elsewhereShare = 0.3;
/** The share of the best score that a hit needs if it lacks a word. */
const leastShare = 0.18;

export const wordPattern = /[\p{L}\p{N}]+(?:_+[\p{L}\p{N}]+)*/gu;

const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

export class Finder {
  readonly #lookup: Lookup;
  readonly #words: [word: string, term: number][];

  constructor(lookup: Lookup) {
    this.#lookup = lookup;
    this.#words = Object.entries(lookup.words);
  }

  find(query: string): Results {
    const { sections, fillers, max_words } = this.#lookup;
    const text = query.toLowerCase();
    const all = text.match(wordPattern) ?? [];
    const typed = all.slice(0, max_words).flatMap((word) => (this.#startingWith(word)[0] ? word : word.split(/_+/)));
    const words = [...new Set(typed)]
      .filter((word) => word.length > 1 && !fillers.includes(word))
      .map((word) => this.#read(word));

    const errors = this.#errorsIn(text);
    const first = errors.map(({ section }) => ({ section: sections[section] as Section, missing: [] }));
    const isFirst = (hit: Hit) => first.some(({ section }) => section.document === hit.section.document);
    const hits = [...first, ...this.#rank(words).filter((hit) => !isFirst(hit))];
    return { hits, codes: errors.map(({ code }) => code), words, isCut: all.length > max_words };
  }

  /** In the query's order, since the first is most often the cause of the others. */
  #errorsIn(text: string) {
    return this.#lookup.errors
      .map((error) => {
        const offsets = error.patterns.map((pattern) => text.search(new RegExp(pattern)));
        if (text.trim() === error.code.toLowerCase()) offsets.push(0);
        return { ...error, offset: Math.min(...offsets.filter((offset) => offset >= 0)) };
      })
      .filter(({ offset }) => Number.isFinite(offset))
      .sort((a, b) => a.offset - b.offset);
  }

  #startingWith(prefix: string) {
    return this.#words.filter(([word]) => word.startsWith(prefix));
  }

  /** Finds the word itself, else the words that it starts, else the one that differs only near its end. */
  #read(typed: string): Word {
    const started = this.#startingWith(typed);
    const same = started.filter(([word]) => word === typed);
    const near = started.length === 0 ? this.#nearest(typed) : [];
    const numbers = new Set([...(same.length > 0 ? same : started), ...near].map(([, term]) => term));
    const terms = [...numbers].map((number) => this.#lookup.terms[number] as Term);

    // A rare completion must not outweigh a common one.
    const weight = terms.length > 0 ? Math.min(...terms.map((term) => term.weight)) : 0;
    const scores: Term["scores"] = {};
    for (const term of terms) {
      for (const [section, score] of Object.entries(term.scores)) {
        scores[Number(section)] = Math.max(scores[Number(section)] ?? 0, (score * weight) / term.weight);
      }
    }
    const forms = this.#words.filter(([, term]) => numbers.has(term)).map(([word]) => word);
    return { typed, weight, scores, forms, readAs: near[0]?.[0] };
  }

  #nearest(typed: string) {
    // A number or a code that is off by one is another number or code.
    if (/\d/.test(typed)) return [];
    for (let kept = typed.length - 1; kept >= Math.max(leastKept, typed.length - mostDropped); kept--) {
      const shortestFirst = this.#startingWith(typed.slice(0, kept)).sort(([a], [b]) => a.length - b.length);
      if (shortestFirst.length > 0) return shortestFirst.slice(0, 1);
    }
    return [];
  }

  /** Gives each page's best section, best first. */
  #rank(words: Word[]): Hit[] {
    const documents = new Map<number, number[]>();
    for (const [number, { document }] of this.#lookup.sections.entries()) {
      documents.set(document, [...(documents.get(document) ?? []), number]);
    }
    const ranked = [...documents.values()]
      .flatMap((numbers) => {
        const present = words.filter((word) => numbers.some((number) => word.scores[number]));
        if (present.length === 0) return [];
        const missing = words.filter((word) => !present.includes(word)).map((word) => word.typed);
        const scored = numbers.map((number) => ({ ...this.#score(number, words, present), missing }));
        return scored.sort((a, b) => b.score - a.score).slice(0, 1);
      })
      .sort((a, b) => b.score - a.score);
    const least = leastShare * (ranked[0]?.score ?? 0);
    return ranked.filter(({ missing, score }) => missing.length === 0 || score >= least);
  }

  /** One more word of the query counts for more than repeats of another, and so do words in the query's order. */
  #score(number: number, words: Word[], present: Word[]) {
    const section = this.#lookup.sections[number] as Section;
    const scoreOf = (word: Word) => word.scores[number] ?? 0;
    const text = `${section.title}\n${section.heading ?? ""}\n${section.text}`.toLowerCase();
    const phrases = words.slice(1).map((word, at) => {
      const before = words[at] as Word;
      return text.includes(`${before.typed} ${word.typed}`) ? Math.min(scoreOf(before), scoreOf(word)) : 0;
    });
    const covered = sum(present.map((word) => Math.sqrt(word.weight) * (scoreOf(word) > 0 ? 1 : elsewhereShare)));
    return { section, score: sum([...words.map(scoreOf), ...phrases]) * covered };
  }
}
