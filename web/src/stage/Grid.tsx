import { useState } from "preact/hooks";
import type { Result } from "../generated/protocol";
import type { RowChange } from "../run/tables";
import { cellText, count } from "../run/words";
import { Link } from "../ui/Button";
import { Scroller } from "../ui/Scroller";

interface Props extends Partial<Pick<Result, "columns" | "types" | "pids" | "not_pids" | "omitted">> {
  label: string;
  rows: RowChange[];
  /** How many rows show before "Show all". */
  limit?: number;
}

/** Rows as a real table. */
export function Grid({ label, rows, limit = 8, ...shape }: Props) {
  const [isExpanded, setExpanded] = useState(false);
  const shown = rows.filter((row, index) => isExpanded || index < limit || row.change);
  const hasChanges = rows.some((row) => row.change);
  const align = (column: number) => (shape.types?.[column] === "number" ? "number" : undefined);
  return (
    <>
      <Scroller label={label}>
        <table class="grid">
          <thead>
            <tr>
              {shape.columns?.map((name, column) => (
                <th class={align(column)}>{name}</th>
              ))}
              {hasChanges && (
                <th>
                  <span class="sr">Change</span>
                </th>
              )}
            </tr>
          </thead>
          <tbody>
            {shown.map(({ cells, change, was }) => (
              <tr class={change}>
                {cells.map((value, column) => (
                  <td class={value === null ? "null" : align(column)}>
                    {was && was[column] !== value && <del>{was[column] ?? "NULL"}</del>}
                    {cellText(shape, value, column)}
                  </td>
                ))}
                {hasChanges && <td class="change">{change}</td>}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      {(isExpanded || shown.length < rows.length) && (
        <Link onClick={() => setExpanded(!isExpanded)}>
          {isExpanded ? "Show fewer" : `Show all ${rows.length} rows`}
        </Link>
      )}
      {!!shape.omitted && <p class="aside">{count(shape.omitted, "more row")} left out</p>}
    </>
  );
}
