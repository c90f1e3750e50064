package transcript

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"lockstep/server/protocol"
)

// pidWidth is the room that a masked process id takes, so that tables do not depend on its digits.
const pidWidth = 5

// maxTableBytes bounds the padding: one wide cell would widen thousands of rows.
const maxTableBytes = 8 << 20

var (
	// terminal measures text the same in every locale.
	terminal = &runewidth.Condition{StrictEmojiNeutral: true}
	number   = regexp.MustCompile(`\d+`)
)

type alignment int

const (
	left alignment = iota
	right
	centre
)

// table prints a result in psql's aligned format, with a blank line after it.
func table(r protocol.Result) []Line {
	if r.Display.IsExpanded {
		return expanded(r)
	}
	header := make([][]string, len(r.Columns))
	widths := make([]int, len(r.Columns))
	measure := func(column int, text string) []string {
		lines, width := cellLines(text)
		widths[column] = max(widths[column], width)
		return lines
	}
	centred, aligned := make([]alignment, len(r.Columns)), make([]alignment, len(r.Columns))
	for i, name := range r.Columns {
		header[i], centred[i] = measure(i, name), centre
		if r.Types[i] == protocol.Number {
			aligned[i] = right
		}
	}
	rows := make([][][]string, len(r.Rows))
	for n, row := range r.Rows {
		for i := range row {
			text := CellText(r, n, i, r.Display.Null)
			if aligned[i] == right && row[i] != nil && strings.HasPrefix(text, "<") {
				widths[i] = max(widths[i], pidWidth)
			}
			rows[n] = append(rows[n], measure(i, text))
		}
	}
	if printedSize(widths, append(rows, header)) > maxTableBytes {
		return tooLarge(r)
	}
	border := ruleLine(widths)
	lines := slices.Concat(title(r, len(border.Text)), tableRow(header, widths, centred), []Line{border})
	for _, row := range rows {
		lines = append(lines, tableRow(row, widths, aligned)...)
	}
	if lines = append(lines, omitted(r)...); r.Display.HasOwnFooter {
		return lines
	}
	return append(lines, rowCount(r), Line{})
}

// cellLines gives the lines of a value as they are printed, and the width of the widest.
func cellLines(text string) (lines []string, width int) {
	lines = strings.Split(text, "\n")
	for i := range lines {
		lines[i] = visible(lines[i])
		width = max(width, terminal.StringWidth(lines[i]))
	}
	return lines, width
}

// title is centred over a table of this width.
func title(r protocol.Result, width int) []Line {
	if r.Display.Title == "" {
		return nil
	}
	text := visible(r.Display.Title)
	return []Line{{Text: strings.Repeat(" ", max(0, width-terminal.StringWidth(text))/2) + text}}
}

func omitted(r protocol.Result) []Line {
	if r.Omitted == 0 {
		return nil
	}
	return []Line{{Text: fmt.Sprintf("-- %d more rows are not shown", r.Omitted)}}
}

func rowCount(r protocol.Result) Line {
	return Line{Text: "(" + countRows(len(r.Rows)+r.Omitted) + ")"}
}

func tooLarge(r protocol.Result) []Line {
	return []Line{{Text: "-- the rows are too large to print as a table"}, rowCount(r), {}}
}

func printedSize(widths []int, rows [][][]string) int {
	width, height := 0, 0
	for _, column := range widths {
		width += column + len(" | ")
	}
	for _, row := range rows {
		height += heightOf(row)
	}
	return width * height
}

func heightOf(cells [][]string) (height int) {
	for _, cell := range cells {
		height = max(height, len(cell))
	}
	return height
}

func countRows(count int) string {
	if count == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", count)
}

// CellText is a value with sessions' process ids written as <A>.
func CellText(r protocol.Result, row, column int, null string) string {
	value := r.Rows[row][column]
	if value == nil {
		return null
	}
	if len(r.PIDs) == 0 || slices.Contains(r.NotPIDs, column) {
		return *value
	}
	return number.ReplaceAllStringFunc(*value, func(digits string) string {
		if name := r.PIDs[digits]; name != "" {
			return "<" + name + ">"
		}
		return digits
	})
}

// withPossiblePIDs lets a file write <A> for a stored id whose column has a name such as holderpid.
func withPossiblePIDs(lines []Line, r protocol.Result) []Line {
	if r.PossiblePIDs == nil {
		return lines
	}
	all := maps.Clone(r.PossiblePIDs)
	maps.Copy(all, r.PIDs)
	r.PIDs, r.NotPIDs = all, nil
	if named := table(r); len(named) == len(lines) {
		for i := range lines {
			lines[i].named = &named[i]
		}
	}
	return lines
}

func ruleLine(widths []int) Line {
	dashes := make([]string, max(len(widths), 1))
	dashes[0] = "--"
	for i, width := range widths {
		dashes[i] = strings.Repeat("-", width+2)
	}
	return Line{Text: strings.Join(dashes, "+"), kind: rule}
}

// tableRow takes as many lines as its tallest cell. A plus sign marks a cell that goes on.
func tableRow(cells [][]string, widths []int, alignments []alignment) []Line {
	lines := make([]Line, heightOf(cells))
	for n := range lines {
		padded := make([]string, len(cells))
		for i, cell := range cells {
			text, mark := "", " "
			if n < len(cell) {
				text = cell[n]
			}
			if n+1 < len(cell) {
				mark = "+"
			}
			room := widths[i] - terminal.StringWidth(text)
			before := [...]int{left: 0, right: room, centre: room / 2}[alignments[i]]
			padded[i] = " " + strings.Repeat(" ", before) + text + strings.Repeat(" ", room-before) + mark
			lines[n].cells = append(lines[n].cells, strings.TrimSpace(text))
		}
		lines[n].Text = strings.TrimRight(strings.Join(padded, "|"), " ")
	}
	return lines
}

// visible expands tabs and spells out control characters, as psql does.
func visible(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var out strings.Builder
	width := 0
	for _, r := range text {
		piece := string(r)
		switch {
		case r == '\t':
			piece = strings.Repeat(" ", 8-width%8)
		case r == '\r':
			piece = `\r`
		case unicode.IsControl(r) && r < 0x80:
			piece = fmt.Sprintf(`\x%02X`, r)
		case unicode.IsControl(r):
			piece = fmt.Sprintf(`\u%04X`, r)
		}
		out.WriteString(piece)
		width += terminal.StringWidth(piece)
	}
	return out.String()
}
