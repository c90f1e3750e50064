import type { SessionState } from "../generated/protocol";
import { heldBy } from "../run/locks";
import { openWaits, sessionIn, snapshotOf } from "../run/state";
import { list, lockNames } from "../run/words";
import { Link } from "../ui/Button";
import { Clock } from "./Clock";
import { Badge, isOwn, type Lane } from "./lanes";
import { Servers } from "./Servers";
import type { TimelineProps } from "./Timeline";

type Props = Pick<TimelineProps, "run" | "lanes" | "ownSessions" | "onCancel">;

/** Each session's name and its state in words, and under them the servers. */
export function Heads(props: Props) {
  return (
    <>
      <div class="heads">
        {props.lanes.map((lane) => (
          <Head {...props} lane={lane} />
        ))}
        <span class="cap axis" aria-hidden="true">
          Time ↓
        </span>
      </div>
      <Servers snapshot={snapshotOf(props.run)} lanes={props.lanes} />
    </>
  );
}

function activity(session: SessionState | undefined): string | undefined {
  if (session?.state === "waiting") return `Waiting for ${list(session.blockers ?? [])}`;
  const words = { idle: undefined, running: "Running", paused: "Paused", disconnected: "Disconnected" };
  return session && words[session.state];
}

const transactionWords = { none: "autocommit", open: "in transaction", aborted: "aborted" };

function Head({ run, lanes, lane, ownSessions, onCancel }: Props & { lane: Lane }) {
  const { name, label, index, initial } = lane;
  const snapshot = snapshotOf(run);
  const session = sessionIn(snapshot, name);
  // The head has a tag for the standby, so its locks need none.
  const held = heldBy(snapshot, name).map((lock) => ({ ...lock, standby: false }));
  const holding = held.length > 0 && `Holds ${lockNames(held, snapshot, 2)}`;
  const doing = activity(session) || holding;
  const transaction = session?.transaction ?? "none";
  const since = openWaits(run).get(name)?.wait?.since;
  return (
    <div class={`head lane-${index}`} data-session={name}>
      <Badge lanes={lanes} name={name} />
      <div>
        <h3 class={initial === name ? undefined : "names"}>
          {label ? <span class={initial === name ? "sr" : undefined}>{name}: </span> : initial === name && "Session "}
          {label || name}
        </h3>
        <p class="aside">
          {doing ? <b>{doing}</b> : "Idle"}
          {(transaction !== "none" || !doing || (lanes.length <= 2 && session?.state !== "disconnected")) && (
            <span class={`transaction-${transaction}`}> · {transactionWords[transaction]}</span>
          )}
          {snapshot.standby?.sessions.includes(name) && (
            <>
              {" "}
              <span class="tag">standby</span>
            </>
          )}
          {session?.database && session.database !== "lockstep" && ` · in ${session.database}`}
          {onCancel && since !== undefined && (
            <span class="head-clock">
              {" · "}
              <Clock since={since} />
            </span>
          )}
          {onCancel && isOwn(name, ownSessions) && session?.state === "running" && (
            <Link class="link cancel-running" aria-label={`Cancel ${name}’s query`} onClick={() => onCancel(name)}>
              Cancel
            </Link>
          )}
        </p>
      </div>
    </div>
  );
}
