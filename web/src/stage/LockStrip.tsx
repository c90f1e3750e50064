import { useState } from "preact/hooks";
import type { Lock, Request } from "../generated/protocol";
import { inferScope, isNotable, isStranded, locksIn, waitEdges } from "../run/locks";
import { type Run, snapshotOf } from "../run/state";
import { rowChanges } from "../run/tables";
import { count, modeName, serverNames } from "../run/words";
import { Link } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { Scroller } from "../ui/Scroller";
import { Grid } from "./Grid";
import { type Lane, laneClass, Named } from "./lanes";
import { WaitGraph } from "./WaitGraph";

interface Props {
  run: Run;
  lanes: Lane[];
  /** Called with the id of the lock that has focus or the pointer, and with none when it leaves. */
  onFocusLock(id?: string): void;
}

/** Past so many, a lock is listed only if someone waits for it. */
const mostListed = 8;

/** Who holds what, beside the committed rows. */
export function LockStrip(props: Props) {
  const { run, lanes } = props;
  const [dialog, setDialog] = useState<"folded" | "raw">();
  const snapshot = snapshotOf(run);
  const notable = locksIn(snapshot)
    .filter(isNotable)
    .filter((lock, index) => index < mostListed || lock.waiters.length > 0);
  const folded = locksIn(snapshot).filter((lock) => !notable.includes(lock));
  const edges = waitEdges(snapshot);
  const listOf = (locks: Lock[]) => (
    <ul class="lock-lines">
      {locks.map((lock) => (
        <LockEntry key={lock.id} {...props} lock={lock} />
      ))}
    </ul>
  );
  const close = () => setDialog(undefined);
  return (
    <div class="strip">
      <section class="locks" aria-label="Who holds what" tabIndex={-1}>
        <header class="cluster minor">
          <h3 class="cap">Who holds what</h3>
          {folded.length > 0 && (
            <Link onClick={() => setDialog("folded")}>{count(folded.length, "uncontested lock")}</Link>
          )}
          {run.ready && <Link onClick={() => setDialog("raw")}>See pg_locks</Link>}
        </header>
        <div class="lock-body">
          {notable.length > 0 ? listOf(notable) : <p class="no-locks">Nobody is waiting for a lock.</p>}
          {new Set(edges.flat()).size > 2 && <WaitGraph lanes={lanes} edges={edges} />}
        </div>
      </section>
      {snapshot.tables.length > 0 && <Tables run={run} />}
      {dialog === "folded" && (
        <Dialog title="Uncontested locks" onClose={close}>
          {listOf(folded)}
        </Dialog>
      )}
      {dialog === "raw" && (
        <Dialog title={snapshot.standby ? "pg_locks on the primary" : "pg_locks"} onClose={close}>
          {snapshot.locks?.query && <pre>{snapshot.locks.query}</pre>}
          {snapshot.locks?.rows.length ? (
            <Grid
              label="Rows of pg_locks"
              columns={snapshot.locks.columns}
              rows={snapshot.locks.rows.map((cells) => ({ cells }))}
              limit={50}
            />
          ) : (
            <p>No session has a row in pg_locks.</p>
          )}
          {snapshot.locks?.truncated && <p class="aside">There are more rows than these.</p>}
          <p class="aside">
            pg_locks gives no advisory lock’s scope, and shows a locked row only while someone waits for it.
          </p>
        </Dialog>
      )}
    </div>
  );
}

const places = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"];

function LockEntry({ run, lanes, lock, onFocusLock }: Props & { lock: Lock }) {
  const modesOf = (requests: Request[]) => [...new Set(requests.map(({ mode }) => modeName(mode)))].join(", ");
  const hasModes = lock.kind !== "transaction";
  const snapshot = snapshotOf(run);
  const holders = [...new Map(lock.holders.map((holder) => [holder.session, holder])).values()];
  const table = snapshot.sessions.find((session) => session.lock?.id === lock.id && session.lock.row)?.lock?.row;
  const scope = inferScope(run, lock);
  const focus = () => onFocusLock(lock.id);
  const blur = () => onFocusLock();
  return (
    <li class="cluster">
      <button
        type="button"
        class="lock-name"
        onFocus={focus}
        onClick={focus}
        onBlur={blur}
        onPointerEnter={focus}
        onPointerLeave={blur}
      >
        <Icon name="lock" />
        <span>
          {lock.kind === "advisory"
            ? `Advisory ${lock.name}`
            : lock.label.replace(/^(a row|table|index) /, (word) => word.charAt(0).toUpperCase() + word.slice(1))}
          {lock.database && ` in ${lock.database}`}
          {lock.standby ? lock.kind === "advisory" && " on the standby" : snapshot.standby && " on the primary"}
        </span>
      </button>{" "}
      {table && <span>has a row of {table} </span>}
      {hasModes && <span>{modesOf(lock.holders)} </span>}
      {holders.map((holder) => (
        <span class={`claim holds ${laneClass(lanes, holder.session)}`}>
          {holder.server ? (
            <span>
              {serverNames([holder.server])} holds it,{" "}
              {isStranded(snapshot, holder) ? (
                <b class="server stranded">stranded with no client</b>
              ) : (
                `now serving ${holder.session}`
              )}{" "}
            </span>
          ) : (
            <Named lanes={lanes} name={holder.session}>
              holds it
            </Named>
          )}
        </span>
      ))}
      {lock.waiters.map((waiter, place) => (
        <span class={`claim waits ${laneClass(lanes, waiter.session)}`}>
          <Named lanes={lanes} name={waiter.session}>
            is {places[place]} in line
            {hasModes && modeName(waiter.mode) !== modesOf(lock.holders) && `, for ${modeName(waiter.mode)}`}
          </Named>
        </span>
      ))}
      {scope && <span class="aside">{scope} lock, going by the SQL</span>}
    </li>
  );
}

const staleWords = {
  locked: "the table is locked",
  large: "the table is too large",
  unreadable: "the table cannot be read",
};

function Tables({ run }: { run: Run }) {
  const before = snapshotOf(run, Math.max(0, run.rows.length - 1)).tables;
  const { tables, standby } = snapshotOf(run);
  return (
    <Scroller label="Committed rows" class="tables">
      {tables.map((table) => {
        const old = before.find((other) => other.name === table.name);
        const rows = rowChanges(table, old);
        return (
          <section key={table.name} data-table={table.name}>
            <h3 class="cap">
              Committed in <code>{table.name}</code>
              {standby && ` on the ${standby.state === "promoted" ? "promoted standby" : "primary"}`}
            </h3>
            {table.stale && <p class="stale">Stale: {staleWords[table.stale]}</p>}
            {rows.length > 0 ? (
              <Grid label={`Rows of ${table.name}`} columns={table.columns} rows={rows} omitted={table.omitted} />
            ) : (
              <p class="no-locks">No rows</p>
            )}
          </section>
        );
      })}
    </Scroller>
  );
}
