// What web/search.templ shows on a server.

import { count } from "../run/words";
import { type Hit, type Results, type Word, wordPattern } from "./find";

const maxHits = 30;
/** How many of the words that a hit lacks are named. */
const maxMissing = 5;
/** A snippet's size, and how much of it comes before its first match, in characters. */
const [snippetLength, snippetLead] = [220, 60];

const quoted = (word: string) => `“${word.length > 60 ? `${word.slice(0, 60)}…` : word}”`;

export function statusOf({ hits, codes, words, isCut }: Results, maxWords: number): string {
  if (hits.length === 0) return "Nothing was found.";
  return [
    hits.length > maxHits ? `The best ${maxHits} of ${hits.length} results.` : `${count(hits.length, "result")}.`,
    hits.every((hit) => hit.missing.length > 0) && "Nothing has all of these words, so each result has only some.",
    codes.length > 0 && `This looks like SQLSTATE ${codes.join(" and ")}.`,
    ...words.map(({ typed, readAs }) => readAs && `Read ${quoted(typed)} as ${quoted(readAs)}.`),
    isCut && `Only the first ${maxWords} words were looked up.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function Hits({ results: { hits, words } }: { results: Results }) {
  if (hits.length === 0) return null;
  return (
    <ol class="hits">
      {hits.slice(0, maxHits).map((hit) => (
        <HitView key={hit.section.url} hit={hit} words={words} />
      ))}
    </ol>
  );
}

function HitView({ hit: { section, missing }, words }: { hit: Hit; words: Word[] }) {
  const more = missing.length - maxMissing;
  return (
    <li>
      <small>{section.place}</small>
      <a href={section.url}>
        {section.title} {section.heading && <span>› {section.heading}</span>}
      </a>
      <Snippet text={section.text} words={words} />
      {missing.length > 0 && (
        <small>
          Without {missing.slice(0, maxMissing).map(quoted).join(", ")}
          {more > 0 && ` and ${more} more`}
        </small>
      )}
    </li>
  );
}

/** The text around the rarest of the words that it has, with all of them marked. */
function Snippet({ text, words }: { text: string; words: Word[] }) {
  const weightOf = (found: string) => {
    const pieces = found.toLowerCase().split("_");
    const names = [...pieces, ...pieces.map((_, at) => pieces.slice(at).join("_"))];
    return words.find(({ forms }) => names.some((name) => forms.includes(name)))?.weight ?? 0;
  };
  const [rarest] = [...text.matchAll(wordPattern)]
    .map((match) => ({ offset: match.index, weight: weightOf(match[0]) }))
    .sort((a, b) => b.weight - a.weight);
  const lead = (rarest?.offset ?? 0) - snippetLead;
  const start = lead > 0 ? text.lastIndexOf(" ", lead) + 1 : 0;
  const end = `${text} `.indexOf(" ", Math.min(start + snippetLength, text.length));
  const pieces = text.slice(start, end).split(new RegExp(`(${wordPattern.source})`, "u"));
  return (
    <p>
      {start > 0 && "… "}
      {pieces.map((piece) => (weightOf(piece) > 0 ? <mark>{piece}</mark> : piece))}
      {end < text.length && " …"}
    </p>
  );
}
