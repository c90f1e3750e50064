import type { ComponentChildren } from "preact";
import type { Error as ErrorFrame, Notice, Result } from "../generated/protocol";
import { cycleEdges } from "../run/locks";
import type { Output } from "../run/state";
import { cellText, isVoid, list } from "../run/words";
import { Grid } from "./Grid";
import type { Lane } from "./lanes";
import { WaitGraph } from "./WaitGraph";

interface Props {
  lanes: Lane[];
  outputs: Output[];
  /** Of the turn that gave the outputs. */
  sql: string;
  isUncommitted: boolean;
}

const skipReasons = {
  branch: "this branch is not taken",
  lost: "the connection was lost",
  attempt: "this attempt has failed",
  stopped: "an error ended the script",
};

export function Outputs({ lanes, outputs, sql, isUncommitted }: Props) {
  return outputs.map((output) => {
    switch (output.type) {
      case "result":
        return <ResultView result={output} sql={sql} isUncommitted={isUncommitted} />;
      case "error":
      case "notice":
        return <ReportView lanes={lanes} report={output} />;
      case "echo":
        if (sql.startsWith("\\advance")) return <Caption of={output.text.slice(0, -1)}>for every session</Caption>;
        if (/^\\(replication \w+|promote|restart)$/.test(sql)) return <Caption of={output.text.slice(0, -1)} />;
        return <pre class="echo minor">{output.text}</pre>;
      case "skipped":
        return <p class="out">Skipped: {skipReasons[output.reason]}</p>;
      default:
        return (
          <Caption of={`Notified on ${output.channel}`}>
            {output.payload && <code>{output.payload}</code>} from {output.from}
          </Caption>
        );
    }
  });
}

/** What happened, in the session's colour, and then its details. */
export function Caption({ of, children }: { of: string; children?: ComponentChildren }) {
  return (
    <p class="out">
      <strong>{of}</strong> {children}
    </p>
  );
}

function ResultView({ result, sql, isUncommitted }: { result: Result; sql: string; isUncommitted: boolean }) {
  const { tag } = result;
  const columns = result.columns ?? [];
  const rows = result.rows ?? [];
  const wroteRows = /^(INSERT|UPDATE|DELETE|MERGE) .*/.test(tag) && !tag.endsWith(" 0");
  // A tag that only repeats the statement says nothing. The ROLLBACK that answers a COMMIT does.
  const isEcho =
    tag.startsWith("SELECT") || sql.toUpperCase().startsWith(tag) || (columns.length > 0 && !/\d$/.test(tag));
  const tagLine = !isEcho && (
    <p class="out">
      <code>{tag}</code> {wroteRows && isUncommitted && "not committed yet"}
    </p>
  );
  if (columns.length === 0 || isVoid(result)) return tagLine;
  const [name = ""] = columns;
  const value = rows[0]?.[0] ?? null;
  const isOneCell = rows.length === 1 && columns.length === 1;
  const isRefusedTry =
    isOneCell && value === "f" && /^select\s+pg_try_advisory_\w+\([^;]*\)[\w\s\\]*;?\s*(--.*)?$/i.test(sql);
  return (
    <>
      {rows.length === 0 && <p class="out">{result.stored ? "Stored in variables" : "No rows"}</p>}
      {isOneCell && (
        <p class="out">
          {!/^(pg_|\?column\?)/.test(name) && <span class="column">{name} </span>}
          <code class="value">{cellText(result, value, 0)}</code> {isRefusedTry && "already taken, no waiting"}
          {result.stored && <span>stored in :{name}</span>}
        </p>
      )}
      {rows.length > 0 && !isOneCell && <Grid {...result} label="Result" rows={rows.map((cells) => ({ cells }))} />}
      {tagLine}
    </>
  );
}

function ReportView({ lanes, report }: { lanes: Lane[]; report: ErrorFrame | Notice }) {
  const cycle = (report.type === "error" && report.cycle) || [];
  const [victim] = cycle;
  const edges = cycleEdges(cycle);
  return (
    <div class={`report ${report.type}`}>
      <p class="out">
        <code>{[report.severity, report.type === "error" && report.code].filter(Boolean).join(" ")}</code>{" "}
        <span>{report.message}</span>
      </p>
      {victim ? (
        <div class="deadlock cluster">
          <WaitGraph lanes={lanes} edges={edges} victim={victim} />
          <p>
            {list(edges.map(([waiter, blocker]) => `${waiter} waited for ${blocker}`))}. <b>{victim} is the victim.</b>
          </p>
          <p class="aside">In production the check comes after 1 s, and may pick another victim.</p>
        </div>
      ) : (
        [report.detail, report.hint].map((text) => text && <p class="aside">{text}</p>)
      )}
    </div>
  );
}
