import { Answer } from "../lesson/Prediction";
import { movesFor, progressOf } from "../lesson/progress";
import type { RunClient } from "../live/client";
import { type Asked, PollView, pollsAt, Tally } from "../room/Poll";
import type { InRoom } from "../room/shell";
import type { Run } from "../run/state";
import { Link } from "../ui/Button";

/** The polls around the step that the trainer is looking at, and the way to ask one again. */
export function TrainersPolls({ inRoom, shared, shown }: { inRoom: InRoom; shared: RunClient; shown: Run }) {
  const { client, room, lesson } = inRoom;
  const { answered, coming } = pollsAt(room, lesson, shown);
  const now = progressOf(lesson, shared.state.run);
  const isAt = ({ step }: Asked) => now.isOnScript && now.done === step;
  const ask = async (poll: Asked) => {
    if (poll.closed && !(await client.ask({ op: "reopen", step: poll.step }))) return;
    if (!isAt(poll)) await shared.replay(0, movesFor(lesson, poll.step));
  };
  const reopening = (poll: Asked) =>
    poll.answer !== undefined && (
      <p class="poll-action minor">
        <Link onClick={() => ask(poll)}>Reopen this poll</Link>
      </p>
    );
  const isElsewhere =
    coming &&
    !coming.closed &&
    room.mode === "follow" &&
    (!now.isOnScript || shown.rows.length < shared.state.run.rows.length);
  return (
    <>
      {answered && !coming && <Answer prediction={answered.prediction} choice={answered.answer ?? -1} />}
      {answered && coming && <p class="cap last-poll">Last poll</p>}
      {answered && <Tally poll={answered} />}
      {answered && !coming && reopening(answered)}
      {coming && <PollView poll={coming} room={room} />}
      {coming && reopening(coming)}
      {isElsewhere && (
        <p class="poll-action minor">
          {!now.isOnScript && "Off script, this step will not close the poll. "}
          <Link onClick={() => ask(coming)}>Return to this poll</Link>
        </p>
      )}
    </>
  );
}
