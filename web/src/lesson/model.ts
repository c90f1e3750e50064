// The JSON of server/lesson. Every `Html` was rendered there, with the author's own tags escaped.

import type { Claim } from "../orders/frames";
import type { Frame } from "../protocol";

type Html = string;

export interface Prediction {
  question: Html;
  choices: { text: Html; explanation: Html; right: boolean }[];
}

export interface Block {
  story: Html;
  prediction?: Prediction;
  first: number;
  end: number;
}

export interface Step {
  session: string;
  sql: string;
}

export interface Challenge {
  story: Html;
  briefing: Html;
  /** How many of the lesson's steps come before the worker. */
  at: number;
  workers: string[];
  starter: string;
  solution: string;
  hints: Html[];
}

export interface Lesson {
  id: string;
  title: string;
  part: number;
  parts: number;
  sessions: { name: string; label?: string }[];
  setup: string;
  steps: Step[];
  blocks: Block[];
  closing: Html;
  next?: { title: string; url: string };
  claims?: Claim[];
  challenge?: Challenge;
  /** A page with no server behind it plays these frames. */
  recording?: Frame[];
}
