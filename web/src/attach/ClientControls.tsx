import type { Client } from "../generated/protocol";
import { latest } from "../live/playback";
import type { Lane } from "../stage/lanes";
import { Sql } from "../stage/Sql";
import { Link } from "../ui/Button";
import { Scroller } from "../ui/Scroller";
import type { AttachableRun } from "./AttachableRun";

interface Props {
  run: AttachableRun;
  lane: Lane;
  client: Client;
}

/** What a client's lane has in place of an input. Its buttons stay put, and keep the focus, between statements. */
export function ClientControls({ run, lane, client: { session, held, next } }: Props) {
  const send = (op: "hold" | "release" | "pass" | "send", sql?: string) => {
    run.goTo(latest);
    void run.command({ op, session, sql });
  };
  const toggle = held ? "Release" : "Hold";
  return (
    <div class="client minor" data-session={session} data-held={held}>
      <div class="client-next" aria-live="polite">
        <b aria-hidden="true">{lane.initial}›</b>
        <span class="sr">{session}: </span>
        {held && <span class="tag">held</span>}
        {next ? (
          <Scroller label={`Next statement of ${session}`}>
            <Sql sql={next} />
          </Scroller>
        ) : (
          <p>{held ? "Stops at its next statement" : "Runs freely"}</p>
        )}
      </div>
      <div class="cluster">
        {held && (
          <Link aria-label={`Let it go in session ${session}`} isOff={!next} onClick={() => send("pass")}>
            Let it go
          </Link>
        )}
        <Link aria-label={`${toggle} session ${session}`} onClick={() => send(held ? "release" : "hold")}>
          {toggle}
        </Link>
        <Link aria-label={`Crash session ${session}`} onClick={() => send("send", "\\crash")}>
          Crash
        </Link>
      </div>
    </div>
  );
}
