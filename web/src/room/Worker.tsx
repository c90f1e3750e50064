import type { Check } from "../generated/protocol";
import { Sql } from "../stage/Sql";
import { Icon } from "../ui/Icon";

export const verdictWords: Record<Check["verdict"], string> = {
  passed: "Passed",
  failed: "Not passed",
  refused: "Could not be read",
  unproved: "Not proved",
  stopped: "Check stopped",
};

/** A challenge's worker as it was last checked. Without a verdict it is the starter. */
export function Worker({ worker, verdict }: Pick<Check, "worker"> & Partial<Check>) {
  return (
    <div class="checked-worker">
      <p class="finished cap" role="status">
        {verdict && <Icon name={verdict === "passed" ? "check" : verdict === "failed" ? "cross" : "minus"} />}
        {verdict ? verdictWords[verdict] : "The starter"}
      </p>
      <div class="solution box">
        <Sql sql={worker} />
      </div>
    </div>
  );
}
