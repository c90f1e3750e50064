package transcript

import (
	"fmt"
	"slices"
	"strings"

	"lockstep/server/protocol"
)

// expanded prints a result as psql does after \x: a record for each row, with a line for each column.
func expanded(r protocol.Result) []Line {
	if len(r.Rows) == 0 || len(r.Columns) == 0 {
		return append(omitted(r), rowCount(r), Line{})
	}
	// widths are those of the names and of the values.
	widths, fields := []int{0, 0}, [][][]string{}
	for n, row := range r.Rows {
		for i := range row {
			name, nameWidth := cellLines(r.Columns[i])
			value, valueWidth := cellLines(CellText(r, n, i, r.Display.Null))
			widths[0], widths[1] = max(widths[0], nameWidth), max(widths[1], valueWidth)
			fields = append(fields, [][]string{name, value})
		}
	}
	if printedSize(widths, fields) > maxTableBytes {
		return tooLarge(r)
	}
	lines := title(r, 0)
	for i, field := range fields {
		if i%len(r.Columns) == 0 {
			lines = append(lines, recordLine(i/len(r.Columns)+1, widths))
		}
		for _, line := range tableRow(field, widths, []alignment{left, left}) {
			line.Text = line.Text[1:] // a record has no margin
			lines = append(lines, line)
		}
	}
	return slices.Concat(lines, omitted(r), []Line{{}})
}

// recordLine is a rule with the record's number written over its start.
func recordLine(number int, widths []int) Line {
	label := fmt.Sprintf("-[ RECORD %d ]", number)
	border := strings.Repeat("-", widths[0]+1) + "+" + strings.Repeat("-", widths[1]+1)
	return Line{Text: label + border[min(len(label), len(border)):], kind: rule}
}
