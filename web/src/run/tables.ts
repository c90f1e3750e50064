import type { Table } from "../generated/protocol";

type Cells = Table["rows"][number];

export interface RowChange {
  cells: Cells;
  change?: "added" | "changed" | "removed";
  /** What a changed row held before. */
  was?: Cells;
}

/**
 * A table's rows, marked by how they differ from before. Only a key can tell that a row is an earlier one changed,
 * so without one an update shows as a row removed and a row added.
 */
export function rowChanges(table: Table, before: Table | undefined): RowChange[] {
  const { rows, columns, key } = table;
  // Rows of other columns, or that could not be read, cannot be compared.
  if (before && (String(before.columns) !== String(columns) || (before.stale ?? "locked") !== "locked")) {
    return rows.map((cells) => ({ cells }));
  }
  const gone = [...(before?.rows ?? [])];
  const take = (matches: (cells: Cells) => boolean) => {
    const index = gone.findIndex(matches);
    return index < 0 ? undefined : gone.splice(index, 1)[0];
  };
  const isSame = rows.map((cells) => take((old) => JSON.stringify(old) === JSON.stringify(cells)));
  // Past the limit on rows, one that comes into sight may not be new, and one that is out of sight may not have gone.
  const present = rows.map((cells, index): RowChange => {
    if (isSame[index]) return { cells };
    const was = key && take((old) => key.every((column) => old[column] !== null && old[column] === cells[column]));
    return was ? { cells, was, change: "changed" } : { cells, change: before?.omitted ? undefined : "added" };
  });
  return table.omitted ? present : [...present, ...gone.map((cells): RowChange => ({ cells, change: "removed" }))];
}
