// The frames of /ws/orders, in docs/protocol.md.

import type { Table } from "../protocol";

/** "B" runs B's next step, and "B:wait" lets B's timeout fire. */
export type WireMove = string;

export interface Claim {
  kind: "always" | "sometimes";
  /** The claim in words, if its author gave any. */
  text?: string;
  sql: string;
}

export interface SessionError {
  session: string;
  code: string;
  message: string;
}

export interface Exploring {
  type: "exploring";
  claims: Claim[];
  max_orders: number;
  seconds: number;
}

export interface Outcome {
  type: "outcome";
  id: number;
  stuck: boolean;
  claims: boolean[];
  errors: SessionError[];
  tables: Table[];
  mixed?: boolean;
}

export interface Order {
  type: "order";
  outcome: number;
  turns: string[];
  moves: WireMove[];
  raced?: boolean;
}

export interface Explored {
  type: "explored";
  orders: number;
  complete: boolean;
  stuck: number;
  raced: number;
  holds: boolean;
  claims: { true_in: number; holds: boolean; verdict: string; fault?: string; witness?: WireMove[] }[];
  simplest: WireMove[][];
}

export interface Refused {
  type: "refused";
  message: string;
  line?: number;
}

export type OrdersFrame = { type: "in_line"; place: number } | Exploring | Outcome | Order | Explored | Refused;
