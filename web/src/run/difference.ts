// How a replay differs from the run that it repeats.

import type { Echo } from "../generated/protocol";
import { cardsOfTurn, type Output, type Run } from "./state";
import { cellText, outcome } from "./words";

const mostCharacters = 80;

/** Leaves out what differs on every fresh server: process ids, the details that name them, and \timing's line. */
function comparable(output: Output): unknown {
  if (output.type === "result") {
    return [output.tag, output.rows?.map((cells) => cells.map((value, column) => cellText(output, value, column)))];
  }
  // VERBOSE reports have timings, and numbers of transactions.
  if ("severity" in output) return [output.code, output.severity !== "INFO" && output.message];
  return /^Time:/.test((output as Echo).text) || output;
}

function turnOutcome(run: Run, turn: number) {
  const cards = cardsOfTurn(run, turn);
  const words = cards.map(outcome).join(", then ") || "did not run";
  return {
    values: JSON.stringify(
      cards.flatMap((card) => [...card.outputs.map(comparable), card.wait?.blockers ?? card.pausedAt ?? []].flat()),
    ),
    isRunning: cards.at(-1)?.isLeftRunning,
    words: words.length > mostCharacters ? `${words.slice(0, mostCharacters)}…` : words,
    /** The scenario itself says that some of it changes from run to run, and the rest is as it says. */
    varies: run.rows.some(
      (row) => row.cards.some((card) => card.checked?.varies) && row.cards.some((card) => card.turn === turn),
    ),
  };
}

/** Says where a replay first went another way, if it did. */
export function difference(original: Run, replayed: Run): string | undefined {
  for (const { statement, settled } of original.rows) {
    if (!statement || !settled) continue;
    const before = turnOutcome(original, statement.turn);
    const now = turnOutcome(replayed, statement.turn);
    if (before.values === now.values || before.isRunning || now.isRunning || (before.varies && now.varies)) continue;
    const how =
      before.words === now.words ? "The values are not the same." : `Before: ${before.words}. Now: ${now.words}.`;
    return `The replay differs at step ${statement.turn}. ${how}`;
  }
  return undefined;
}
