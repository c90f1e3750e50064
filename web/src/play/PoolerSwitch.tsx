import type { Pooler } from "../generated/protocol";
import { sentence } from "../run/words";
import { maxSessions } from "../stage/lanes";
import type { PlaygroundState } from "./usePlayground";

const modes = { "": "No pooler", transaction: "Transaction pooler", session: "Session pooler" };
const defaultSize = 2;

/** Shows and edits the pooler of the editor's front matter. `whyNot` is empty if the server can run one. */
export function PoolerSwitch({ play, whyNot }: { play: PlaygroundState; whyNot: string }) {
  const { pooler } = play;
  const choose = (mode: string, size = defaultSize) =>
    play.setPooler(mode ? { mode: mode as Pooler["mode"], size } : undefined);
  // A text that came with a pooler can still be rid of it.
  return (
    <div class="pooler-switch cluster">
      <select
        aria-label="Pooler"
        aria-describedby={whyNot ? "why-not" : undefined}
        disabled={!!whyNot && !pooler}
        value={pooler?.mode ?? ""}
        onChange={(event) => choose(event.currentTarget.value, pooler?.size)}
      >
        {Object.entries(modes).map(([mode, label]) => (
          <option value={mode} disabled={!!whyNot && !!mode}>
            {label}
          </option>
        ))}
      </select>
      {pooler && !whyNot && (
        <select
          aria-label="Server connections"
          value={pooler.size}
          onChange={(event) => choose(pooler.mode, Number(event.currentTarget.value))}
        >
          {Array.from({ length: maxSessions }, (_, index) => (
            <option value={index + 1}>Pool of {index + 1}</option>
          ))}
        </select>
      )}
      {whyNot && (
        <p class="aside" id="why-not">
          {sentence(whyNot)}
        </p>
      )}
    </div>
  );
}
