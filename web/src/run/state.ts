// A run as a pure function of its frames, live or recorded.

import type {
  Checked,
  Frame,
  Locks,
  Move,
  Op,
  Queued,
  Ready,
  SessionState,
  Sessions,
  Statement,
  Table,
  Waiting,
} from "../generated/protocol";

/** A frame that a card shows. */
export type Output = Extract<Frame, { type: "result" | "error" | "notice" | "echo" | "skipped" | "notification" }>;

/** What the server has said of sessions, locks and tables at one moment. */
export interface Snapshot extends Pick<Sessions, "pooler" | "standby"> {
  sessions: SessionState[];
  locks?: Locks;
  tables: Table[];
}

/** What one session did in one row. A turn that waits or runs long carries on in a later card. */
export interface Card {
  session: string;
  /** 0 for what reaches a session by itself, such as a notification. */
  turn: number;
  /** Set on the card that starts a turn. */
  statement?: Statement;
  /** Set on the card that ends a wait. */
  waitedMs?: number;
  /** The pooler's server connections that ran its statements. */
  servers?: number[];
  outputs: Output[];
  /** This card's share of the turn's output, as psql prints it. */
  printed: string;
  /** The wait that this card ends in, and when it was seen if the run is live. */
  wait?: Waiting & { since?: number };
  /** Where the statement stands, if this card ends in a pause. */
  pausedAt?: string;
  /** The run went on while the statement still ran, so its outcome is in a later card or yet to come. */
  isLeftRunning?: boolean;
  checked?: Checked;
}

/** One moment of the time axis: a turn and what it set off, or something that happened by itself. */
export interface Row {
  statement?: Statement;
  cards: Card[];
  /** The state after this row. */
  snapshot: Snapshot;
  /** False while a statement runs, and for good if the next row began meanwhile. */
  settled: boolean;
  /** This row's share of the server's log. */
  moves: Move[];
}

export interface Run {
  ready?: Ready;
  /** The state before the first row. */
  start: Snapshot;
  rows: Row[];
  queue: Queued[];
  /** Which of a challenge's further sets of data it has, from 1. */
  variant?: number;
}

export const emptyRun: Run = { start: { sessions: [], tables: [] }, rows: [], queue: [] };

/** Gives the run after one more frame. `now` is the frame's time of arrival, in milliseconds. */
export function reduce(run: Run, frame: Frame, now?: number): Run {
  switch (frame.type) {
    case "ready":
      return { ...emptyRun, ready: frame };
    case "statement": {
      const card = { ...blankCard(frame.session, frame.turn), statement: frame };
      const snapshot = snapshotOf(run);
      // Turns that were sent together share one `settled`.
      const isQuiet = snapshot.sessions.every((session) => session.state !== "running");
      const { rows } = editLastRow(run, (row) => ({ ...row, settled: row.settled || isQuiet }));
      return { ...run, rows: [...rows, { statement: frame, cards: [card], snapshot, settled: false, moves: [] }] };
    }
    case "result":
    case "error":
    case "notice":
    case "echo":
    case "skipped":
    case "notification": {
      const turn = "turn" in frame ? frame.turn : 0;
      const isOutcome = frame.type === "result" || frame.type === "error";
      return extendCard(run, frame.session, turn, (card) => ({
        ...card,
        outputs: [...card.outputs, frame],
        isLeftRunning: card.isLeftRunning && !isOutcome,
      }));
    }
    case "served":
      return extendCard(run, frame.session, frame.turn, (card) => ({
        ...card,
        servers: [...new Set(card.servers).add(frame.server)],
      }));
    case "waiting":
      return extendCard(run, frame.session, frame.turn, (card) => ({ ...card, wait: { ...frame, since: now } }));
    case "paused":
      return extendCard(run, frame.session, frame.turn, (card) => ({
        ...card,
        pausedAt: frame.text,
        isLeftRunning: false,
      }));
    case "running":
      return editCard(run, cardsOfTurn(run, frame.turn).at(-1), (card) => ({ ...card, isLeftRunning: true }));
    case "moved":
      if (frame.move.variant) return { ...run, variant: frame.move.variant };
      return editLastRow(run, (row) => ({ ...row, moves: [...row.moves, frame.move] }));
    case "resumed":
      return addCard(run, { ...blankCard(frame.session, frame.turn), waitedMs: frame.waited_ms });
    case "printed": {
      const cards = cardsOfTurn(run, frame.turn);
      const before = cards.slice(0, -1).reduce((length, card) => length + card.printed.length, 0);
      return editCard(run, cards.at(-1), (card) => ({ ...card, printed: frame.text.slice(before) }));
    }
    case "checked":
      // A step in slow motion is checked in the later turn that ends it.
      return editCard(run, lastBegun(run), (card) => ({ ...card, checked: frame }));
    case "sessions":
      return editSnapshot(run, { sessions: frame.sessions, pooler: frame.pooler, standby: frame.standby });
    case "locks":
      return editSnapshot(run, { locks: frame });
    case "tables":
      return editSnapshot(run, { tables: frame.tables });
    case "queue":
      return { ...run, queue: frame.queue };
    case "settled":
      return editLastRow(run, (row) => ({ ...row, settled: true }));
    default:
      return run;
  }
}

export function fromFrames(frames: Frame[]): Run {
  return frames.reduce((run, frame) => reduce(run, frame), emptyRun);
}

/** The run as it was after its first `count` rows. */
export function rewind(run: Run, count: number): Run {
  return count >= run.rows.length ? run : { ...run, rows: run.rows.slice(0, count), queue: [] };
}

/** The state after the first `count` rows, or after all. */
export function snapshotOf(run: Run, count = run.rows.length): Snapshot {
  return run.rows[count - 1]?.snapshot ?? run.start;
}

export function sessionIn(snapshot: Snapshot, name: string): SessionState | undefined {
  return snapshot.sessions.find((session) => session.name === name);
}

export function isPaused(snapshot: Snapshot, name: string): boolean {
  return sessionIn(snapshot, name)?.state === "paused";
}

export function cardsOf(run: Run): Card[] {
  return run.rows.flatMap((row) => row.cards);
}

export function cardsOfTurn(run: Run, turn: number): Card[] {
  return cardsOf(run).filter((card) => card.turn === turn);
}

/** The card that starts the latest turn. */
export function lastBegun(run: Run): Card | undefined {
  return cardsOf(run).findLast((card) => card.statement);
}

/** Whether a step lets a paused statement go on. */
export function goesOn(sql = ""): boolean {
  return /^\\(next|continue)\b/.test(sql);
}

export function statementsOf(run: Run): Statement[] {
  return run.rows.flatMap((row) => row.statement ?? []);
}

export function lastTurn(run: Run): number {
  return statementsOf(run).at(-1)?.turn ?? 0;
}

/** What the server needs to make a run again. */
export type Log = Pick<Op, "queued"> & Required<Pick<Op, "moves">>;

export function logOf(run: Run): { moves: Move[]; queued: Queued[] } {
  const { variant, rows } = run;
  const moves = rows.flatMap((row) => row.moves);
  return { moves: variant && rows.length > 0 ? [{ session: "", variant }, ...moves] : moves, queued: run.queue };
}

export function isSettled(run: Run): boolean {
  return run.rows.at(-1)?.settled ?? true;
}

/** The waits that are still open after the first `count` rows, by session. */
export function openWaits(run: Run, count = run.rows.length): Map<string, Card> {
  const waits = new Map<string, Card>();
  for (const row of run.rows.slice(0, count)) trackWaits(waits, row);
  return waits;
}

/** Moves a map of open waits on by one row. */
export function trackWaits(waits: Map<string, Card>, row: Row): void {
  for (const card of row.cards) {
    if (card.waitedMs !== undefined) waits.delete(card.session);
    if (card.wait) waits.set(card.session, card);
  }
}

function blankCard(session: string, turn: number): Card {
  return { session, turn, outputs: [], printed: "" };
}

/** Edits the turn's card in the last row, so that nothing new ever appears in the past. */
function extendCard(run: Run, session: string, turn: number, edit: (card: Card) => Card): Run {
  const card = run.rows.at(-1)?.cards.findLast((other) => other.session === session && other.turn === turn);
  const isCurrent = card && (turn > 0 || !isSettled(run));
  return isCurrent ? editCard(run, card, edit) : addCard(run, edit(blankCard(session, turn)));
}

function addCard(run: Run, card: Card): Run {
  const ownRow = { cards: [card], snapshot: snapshotOf(run), settled: true, moves: [] };
  if (isSettled(run)) return { ...run, rows: [...run.rows, ownRow] };
  return editLastRow(run, (row) => {
    // Sessions that one step wakes answer in any order. Show them in the order in which they were sent.
    const later = row.cards.findIndex((other) => card.turn > 0 && !other.statement && other.turn > card.turn);
    return { ...row, cards: row.cards.toSpliced(later < 0 ? row.cards.length : later, 0, card) };
  });
}

function editCard(run: Run, card: Card | undefined, edit: (card: Card) => Card): Run {
  if (!card) return run;
  const rows = run.rows.map((row) =>
    row.cards.includes(card) ? { ...row, cards: row.cards.map((other) => (other === card ? edit(card) : other)) } : row,
  );
  return { ...run, rows };
}

function editLastRow(run: Run, edit: (row: Row) => Row): Run {
  const last = run.rows.at(-1);
  return last ? { ...run, rows: run.rows.with(-1, edit(last)) } : run;
}

function editSnapshot(run: Run, change: Partial<Snapshot>): Run {
  const snapshot = { ...snapshotOf(run), ...change };
  return run.rows.length === 0 ? { ...run, start: snapshot } : editLastRow(run, (row) => ({ ...row, snapshot }));
}
