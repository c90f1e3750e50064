package picture

import (
	"reflect"
	"slices"
	"strings"

	"lockstep/server/format/transcript"
	"lockstep/server/protocol"
)

// table is the start of a result. Each row has a cell for each column.
type table struct {
	columns []string
	rows    [][]string
	// moreRows and moreColumns count what is left out.
	moreRows, moreColumns int
}

// tableOf spells out booleans and names process ids. It has a row if the result has one.
func tableOf(r protocol.Result, written *transcript.Written) *table {
	t := &table{moreRows: r.Omitted + max(0, len(r.Rows)-maxTableRows), moreColumns: max(0, len(r.Columns)-maxColumns)}
	for _, name := range r.Columns[:len(r.Columns)-t.moreColumns] {
		t.columns = append(t.columns, clean(name))
	}
	for n, values := range r.Rows[:min(len(r.Rows), maxTableRows)] {
		printed := make([]string, len(r.Columns))
		for i := range min(len(values), len(printed)) {
			printed[i] = transcript.CellText(r, n, i, "")
		}
		inFile, isWritten := written.Row(printed)
		cells := make([]string, len(t.columns))
		for i := range cells {
			switch {
			case !isWritten:
				cells[i] = ellipsis
			case inFile[i] != printed[i]:
				cells[i] = clean(inFile[i])
			case i >= len(values) || values[i] == nil:
				cells[i] = "NULL"
			case i < len(r.Types) && r.Types[i] == protocol.Bool:
				cells[i] = map[bool]string{true: "true", false: "false"}[printed[i] == "t"]
			default:
				cells[i] = clean(printed[i])
			}
		}
		t.rows = append(t.rows, cells)
		if !isWritten && !written.HasMoreRows() {
			t.moreRows = 0 // the file does not say how many there are
			break
		}
	}
	return t
}

// footnote says what is left out, with this many columns shown. It may be empty.
func (t *table) footnote(shownColumns int) string {
	var more []string
	if t.moreRows > 0 {
		more = append(more, count(t.moreRows, "more row"))
	}
	if hidden := t.moreColumns + len(t.columns) - shownColumns; hidden > 0 {
		more = append(more, count(hidden, "more column"))
	}
	if more == nil {
		return ""
	}
	return "and " + list(more)
}

func (t *table) lines() []string {
	lines := []string{strings.Join(t.columns, " | ")}
	for _, cells := range t.rows {
		lines = append(lines, strings.Join(cells, " | "))
	}
	if note := t.footnote(len(t.columns)); note != "" {
		lines = append(lines, note)
	}
	return lines
}

// changedTables are those whose committed rows are other ones at the end.
func changedTables(start, end []protocol.Table) (changed []namedTable) {
	before := map[string][][]*string{}
	for _, t := range start {
		before[t.Name] = t.Rows
	}
	for _, t := range end {
		if t.Stale != "" || len(t.Columns) == 0 || len(changed) == maxTables || reflect.DeepEqual(before[t.Name], t.Rows) {
			continue
		}
		t.Rows = slices.Clone(t.Rows)
		t.Sort()
		rows := protocol.Result{Columns: t.Columns, Rows: t.Rows, Omitted: t.Omitted}
		changed = append(changed, namedTable{clean(t.Name), tableOf(rows, transcript.NewWritten(nil))})
	}
	return changed
}
