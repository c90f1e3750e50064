package transcript

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"lockstep/server/protocol"
)

// Verbose is an error as \errverbose prints it.
func Verbose(failure protocol.Report) string {
	source := failure.Source
	text := failure.Headline() + "\n" + Particulars(failure, failure.Query) +
		Field("SCHEMA NAME", source.Schema) + Field("TABLE NAME", source.Table) + Field("COLUMN NAME", source.Column) +
		Field("DATATYPE NAME", source.DataType) + Field("CONSTRAINT NAME", source.Constraint)
	if source.File != "" {
		text += Field("LOCATION", fmt.Sprintf("%s, %s:%d", source.Routine, source.File, source.Line))
	}
	return strings.TrimSuffix(text, "\n")
}

// Particulars are the lines that libpq prints under an error's first, for the query that caused it.
func Particulars(failure protocol.Report, query string) string {
	pointer := pointAt(query, failure.Position)
	if failure.Position == 0 {
		pointer = pointAt(failure.InternalQuery, failure.InternalPosition)
	}
	return pointer + Field("DETAIL", failure.Detail) + Field("HINT", failure.Hint) +
		Field("QUERY", failure.InternalQuery) + Field("CONTEXT", failure.Context)
}

// Field is one labelled line of a report, or nothing if it has no text.
func Field(label, text string) string {
	if text == "" {
		return ""
	}
	return label + ":  " + text + "\n"
}

// A long line is cut to shownColumns, on the right first, but no closer than keptAfter to the position.
const (
	shownColumns = 60
	keptAfter    = 10
)

// pointAt shows the line that holds a position, counted in characters from 1, with a caret under it.
func pointAt(query string, position int) string {
	text := []rune(strings.ReplaceAll(query, "\t", " "))
	at := position - 1
	if at < 0 || at > len(text) || query == "" {
		return ""
	}
	// columns[i] is the width of text[:i].
	columns := make([]int, len(text)+1)
	for i, character := range text {
		columns[i+1] = columns[i] + max(1, (&runewidth.Condition{}).RuneWidth(character))
	}
	start, end := at, at
	for start > 0 && text[start-1] != '\n' {
		start--
	}
	for end < len(text) && text[end] != '\n' {
		end++
	}
	prefix, suffix := fmt.Sprintf("LINE %d: ", 1+strings.Count(string(text[:at]), "\n")), ""
	from, to := start, end
	for columns[to] > max(columns[start]+shownColumns, columns[at]+keptAfter) {
		to, suffix = to-1, "..."
	}
	for columns[to]-columns[from] > shownColumns {
		from++
	}
	if from > start {
		prefix += "..."
	}
	return prefix + string(text[from:to]) + suffix + "\n" + strings.Repeat(" ", len(prefix)+columns[at]-columns[from]) + "^\n"
}
