// What the server's parser makes of the editor's text.

import { useEffect, useState } from "preact/hooks";
import type { ParsedScenario } from "../generated/httpd";
import type { Op } from "../generated/protocol";
import type { Fault } from "../live/socket";
import { isTooLarge } from "../share/link";
import { siteURL } from "../ui/site";

const typingPauseMs = 250;
const retryPauseMs = 2000;
const parseDeadlineMs = 20_000;

export interface Source {
  markdown: string;
  part: number;
}

/** The answer of /play/parse, with the text that it is about. */
export type Reading = Source & ParsedScenario & Parsed;

/** What either parser may say. */
export interface Parsed {
  fault?: Fault;
  /** The fault is not the text's, so it is worth asking again. */
  isUnanswered?: boolean;
}

/** Has one of the server's parsers read a text. `noun` is what a fault calls it. */
export async function parseOnServer(path: string, text: string, noun: string): Promise<Parsed> {
  if (!text.trim()) return {};
  if (isTooLarge(text)) return { fault: { message: `The ${noun} is larger than 1 MiB; shorten it.` } };
  try {
    const response = await fetch(siteURL(path), {
      method: "POST",
      body: text,
      signal: AbortSignal.timeout(parseDeadlineMs),
    });
    return await response.json();
  } catch {
    return { fault: { message: `The server cannot be reached, so the ${noun} is not checked.` }, isUnanswered: true };
  }
}

export async function read({ markdown, part }: Source): Promise<Reading> {
  return { markdown, part, ...(await parseOnServer(`play/parse?part=${part}`, markdown, "text")) };
}

/**
 * Fetches once `inputs` have been still for a pause in the typing, and drops an answer that they have outrun.
 * It goes on asking for as long as the server cannot be reached.
 */
export function useAfterTyping<Answer extends Parsed>(
  get: () => Promise<Answer>,
  take: (answer: Answer) => void,
  inputs: unknown[],
) {
  useEffect(() => {
    let isWanted = true;
    const ask = async () => {
      const answer = await get();
      if (!isWanted) return;
      take(answer);
      if (answer.isUnanswered) timer = setTimeout(ask, retryPauseMs);
    };
    let timer = setTimeout(ask, typingPauseMs);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, inputs);
}

export function isSameSource(one: Source, other: Source): boolean {
  return one.markdown === other.markdown && one.part === other.part;
}

/** Whether a run depends on the text: it has a scenario, or asks for a pooler or a standby. */
export function isLoadable({ lesson, pooler, standby }: Reading): boolean {
  return !!(lesson ?? pooler ?? standby);
}

export function hasSameServers(one: Reading, other: Reading): boolean {
  return JSON.stringify([one.pooler, one.standby]) === JSON.stringify([other.pooler, other.standby]);
}

/** The ops that start a reading's scenario on a new socket. */
export function openingOf(reading: Reading): Op[] {
  if (!isLoadable(reading)) return [];
  const { markdown, lesson, worker } = reading;
  const load: Op = { op: "load", markdown, part: lesson?.part };
  return worker === undefined ? [load] : [load, { op: "reset", worker }];
}

/** The latest reading, which follows the text after a pause in the typing. */
export function useReading(source: Source, first: Reading): [Reading, (reading: Reading) => void] {
  const [reading, setReading] = useState(first);
  const isCurrent = isSameSource(reading, source) && !reading.isUnanswered;
  useAfterTyping(async () => (isCurrent ? reading : read(source)), setReading, [
    source.markdown,
    source.part,
    isCurrent,
  ]);
  return [reading, setReading];
}
