// The frames of docs/protocol.md.

export type Op =
  | { op: "step"; session?: string }
  | { op: "send"; session: string; sql: string; queue?: boolean }
  | { op: "unqueue"; id: number }
  | { op: "reset"; worker?: string }
  | { op: "load"; markdown: string; part?: number }
  | { op: "markdown" };

export type Cells = (string | null)[];

export interface Target {
  id: string;
  kind: "advisory" | "table" | "index" | "row" | "transaction" | "snapshot" | "other";
  name: string;
  label: string;
  database?: string;
  row?: string;
  routine?: boolean;
}

export interface Claim {
  session: string;
  mode: string;
}

export interface Lock extends Target {
  holders: Claim[];
  waiters: Claim[];
}

export interface Session {
  name: string;
  pid: number;
  database: string;
  state: "idle" | "running" | "waiting" | "disconnected";
  transaction: "none" | "open" | "aborted";
  blockers?: string[];
  lock?: Target;
  mode?: string;
}

export interface Table {
  name: string;
  columns: string[];
  rows: Cells[];
  omitted?: number;
  stale?: "locked" | "large" | "unreadable";
}

export interface Queued {
  id: number;
  session: string;
  sql: string;
}

interface AboutTurn {
  turn: number;
  session: string;
}

export interface Statement extends AboutTurn {
  type: "statement";
  sql: string;
  step?: number;
}

export interface Result extends AboutTurn {
  type: "result";
  columns?: string[];
  types?: ("bool" | "void" | "number" | "text")[];
  rows?: Cells[];
  tag: string;
  omitted?: number;
  stored?: boolean;
  pids?: Record<string, string>;
}

export interface Report extends AboutTurn {
  type: "error" | "notice";
  severity: string;
  code: string;
  message: string;
  detail?: string;
  hint?: string;
  context?: string;
  position?: number;
  query?: string;
  cycle?: string[];
}

export interface Waiting extends AboutTurn {
  type: "waiting";
  blockers: string[];
  lock: Target;
  mode: string;
}

export interface Locks {
  type: "locks";
  locks: Lock[];
  columns: string[];
  rows: Cells[];
  query: string;
  truncated?: boolean;
}

export interface Checked {
  type: "checked";
  turn: number;
  step: number;
  output: string;
  matches: boolean;
  lesson?: string;
  yours?: string;
  choice?: number;
}

export interface Markdown {
  type: "markdown";
  text: string;
  problem?: string;
}

export type Output =
  | Result
  | Report
  | (AboutTurn & { type: "echo"; text: string })
  | (AboutTurn & { type: "skipped"; reason: "branch" | "lost" })
  | { type: "notification"; session: string; channel: string; payload: string; from: string };

export interface Ready {
  type: "ready";
  version: string;
  steps: number;
  worker?: string;
  script?: { session: string; sql: string }[];
}

export type Frame =
  | Ready
  | { type: "caught_up" }
  | { type: "in_line"; place: number }
  | { type: "recording"; frames: Frame[] }
  | Statement
  | Output
  | Waiting
  | (AboutTurn & { type: "resumed"; waited_ms: number })
  | { type: "sessions"; sessions: Session[] }
  | Locks
  | { type: "tables"; tables: Table[] }
  | Checked
  | { type: "printed"; turn: number; text: string }
  | { type: "queue"; queue: Queued[] }
  | { type: "settled" }
  | Markdown
  | { type: "refused"; message: string; line?: number; fatal?: boolean; idle?: boolean };
