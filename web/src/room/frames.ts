// The frames of docs/room-protocol.md.

import type { Lesson } from "../lesson/model";

export type Mode = "follow" | "pair" | "practise";

export interface Person {
  id: number;
  name: string;
  /** In a pair, those that are theirs alone. */
  sessions?: string[];
}

export interface Poll {
  step: number;
  voted: number;
  closed: boolean;
  tally?: number[];
  /** The choice that came true, or -1. */
  answer?: number;
}

export interface BoardRow extends Person {
  online: boolean;
  /** Empty while they follow the stage. */
  run: string;
  /** The steps of that run so far. */
  done: number;
  idle_ms: number;
  stuck?: "help" | "errors" | "checks";
  result?: { done: number; steps: number; checks?: number; passed?: boolean };
}

export interface RoomFrame {
  type: "room";
  code: string;
  mode: Mode;
  scenario: string;
  part: number;
  stage: string;
  run: string;
  online: number;
  polls: Poll[];
  voting: boolean;
  cast?: Person[];
  you?: Person & { votes: Record<number, number>; wants_help: boolean };
  invite?: string;
  agenda?: string;
  item?: number;
  projected?: string;
  board?: BoardRow[];
}

export type RoomOp =
  | { op: "go"; scenario: string; part: number; mode: Mode; agenda?: string; item?: number }
  | { op: "gather" | "delete" | "fork" | "return" | "ping" }
  | { op: "agenda"; agenda: string }
  | { op: "project"; run?: string }
  | { op: "remove"; member: number }
  | { op: "vote"; step: number; choice: number }
  | { op: "help"; on: boolean };

export type ServerFrame =
  | RoomFrame
  | { type: "lesson"; lesson: Lesson | null }
  | { type: "done"; id: number }
  | { type: "refused"; id?: number; message: string; fatal?: boolean };

export interface Who {
  trainer: boolean;
  learner: boolean;
  public_url: string;
}
