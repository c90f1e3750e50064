import type { Lesson } from "../generated/lesson";
import { isSettled, rewind } from "../run/state";
import { siteURL } from "../ui/site";
import { useStore } from "../ui/store";
import type { RunClient, RunSource } from "./client";
import type { Playback } from "./playback";

/** A lesson's run on this page's server, or in an export its recording. */
export function sourceFor({ id, part, recording }: Lesson): RunSource {
  return { url: siteURL(`ws?${new URLSearchParams({ scenario: id, part: String(part), tables: "1" })}`), recording };
}

/** What it takes to draw a run: its state, and what follows from that. */
export function usePlayback(client: Playback) {
  const state = useStore(client);
  const { run, status, place, isPending } = state;
  const isPast = place < run.rows.length;
  const isRunning = status === "live" && !isPast && !isSettled(run);
  return {
    ...state,
    goTo: client.goTo,
    /** The run up to the reader's place. */
    shown: rewind(run, place),
    isPast,
    /** Something is under way, so the next step must wait. */
    isBusy: isPending || isRunning || status === "starting" || status === "replaying" || status === "reconnecting",
  };
}

export function actionsOf({ act, replay, open, markdown, startOver, unqueue, dismissNotice }: RunClient) {
  return { act, replay, open, markdown, startOver, unqueue, dismissNotice };
}

/** What a screen needs of a run that can be acted on. */
export function useRun(client: RunClient) {
  return { ...usePlayback(client), ...actionsOf(client) };
}

export type PlaybackView = ReturnType<typeof usePlayback>;
export type RunActions = ReturnType<typeof actionsOf>;
export type RunView = ReturnType<typeof useRun>;

/** The way to cancel a session's statement, if the reader is looking at a run that is live now. */
export function cancelIn({ status, isPast, act }: RunView): ((session: string) => void) | undefined {
  return status === "live" && !isPast ? (session) => act({ op: "send", session, sql: "\\cancel" }) : undefined;
}
