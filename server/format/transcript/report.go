package transcript

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

const (
	lineLabel    = "LINE"
	caret        = "^"
	deadlockCode = "40P01"
)

// report is what a file may write of an error or a notice, beyond the line that Print gives.
type report struct {
	// withoutCode is that line as psql prints it by default, with one space after the severity.
	withoutCode string
	// fields are the lines of its DETAIL, HINT and the like. Each is compared only where it is written.
	fields []Line
}

var (
	lineStart = regexp.MustCompile(`^LINE \d+:\s*`)
	// serverNumber is in the DETAIL of a deadlock, and is another one in each run.
	serverNumber = regexp.MustCompile(`\b([Pp]rocess |transaction |relation |database |advisory lock \[)\d+(?:/\d+)?`)
)

func newReport(r protocol.Report) *report {
	made := &report{withoutCode: r.Severity + ": " + strings.TrimSpace(visible(oneLine.Replace(r.Message)))}
	query, position := r.Query, r.Position
	if position == 0 {
		query, position = r.InternalQuery, r.InternalPosition
	}
	made.fields = pointerLines(pointAt(query, position))
	if r.Code == deadlockCode {
		r.Detail = serverNumber.ReplaceAllString(r.Detail, "${1}"+ellipsis)
	}
	for _, field := range [][2]string{{"DETAIL", r.Detail}, {"HINT", r.Hint}, {"QUERY", r.InternalQuery}, {"CONTEXT", r.Context}} {
		if field[1] == "" {
			continue
		}
		for text := range strings.SplitSeq(scenario.WithUnixLineEnds(field[0]+":  "+field[1]), "\n") {
			if text = strings.TrimRight(visible(text), " "); text != "" {
				made.fields = append(made.fields, Line{Text: text, kind: warning, label: field[0]})
			}
		}
	}
	return made
}

// pointerLines makes fields of a LINE and the caret under it.
func pointerLines(both string) []Line {
	text, under, found := strings.Cut(strings.TrimSuffix(both, "\n"), "\n")
	if !found {
		return nil
	}
	text = strings.TrimRight(visible(text), " ")
	return []Line{
		{Text: text, kind: warning, label: lineLabel},
		{Text: under, kind: warning, label: lineLabel, caret: caretUnder(text, len(under)-len(caret))},
	}
}

// caretUnder is a caret as it is compared: by its distance from the start of the SQL, whatever that is indented by.
func caretUnder(line string, column int) string {
	return fmt.Sprint(caret, column-len(lineStart.FindString(line)))
}

func (l Line) fields() []Line {
	if l.report == nil {
		return nil
	}
	return l.report.fields
}

// isField compares a line of a report's field.
func (l Line) isField(expected written) bool {
	switch {
	case l.caret != "":
		return expected.Text == caret || expected.Text == l.caret
	case l.label == lineLabel:
		tidy := func(text string) string { return lineStart.ReplaceAllStringFunc(text, strings.TrimSpace) }
		return matchesPattern(tidy(expected.Text), tidy(l.Text))
	case strings.HasPrefix(strings.TrimPrefix(l.Text, "DETAIL:  "), "Process "+ellipsis):
		return l.matches(serverNumber.ReplaceAllString(expected.Text, "${1}"+ellipsis))
	}
	return l.matches(visible(expected.Text))
}

// withWrittenFields puts after each report those of its fields that the file has after the report in its place.
func withWrittenFields(lines []Line, expected []written) (all []Line) {
	for _, line := range lines {
		all = append(all, line)
		if line.report == nil {
			continue
		}
		at := slices.IndexFunc(expected, func(shown written) bool { return shown.Role == scenario.Report && line.is(shown) })
		if at < 0 {
			severity, _, _ := strings.Cut(line.Text, ":")
			at = slices.IndexFunc(expected, func(shown written) bool { return shown.Role == scenario.Report && shown.Label == severity })
		}
		if at < 0 {
			continue
		}
		var labels []string
		for expected = expected[at+1:]; len(expected) > 0 && expected[0].Role != scenario.Report; expected = expected[1:] {
			labels = append(labels, expected[0].Label)
		}
		for _, field := range line.fields() {
			if slices.Contains(labels, field.label) {
				all = append(all, field)
			}
		}
	}
	return all
}

// steady puts three dots for each field that a second run gave differently.
func (r *report) steady(again *report) *report {
	if r == nil || again == nil {
		return r
	}
	steady := &report{withoutCode: r.withoutCode}
	if r.withoutCode != again.withoutCode {
		steady.withoutCode = ""
	}
	for i, field := range r.fields {
		switch isFirst := i == 0 || r.fields[i-1].label != field.label; {
		case slices.Equal(r.textOf(field.label), again.textOf(field.label)):
			steady.fields = append(steady.fields, field)
		case isFirst && field.label == lineLabel:
			steady.fields = append(steady.fields, Line{Text: lineLabel + " " + ellipsis, kind: field.kind, label: field.label})
		case isFirst:
			steady.fields = append(steady.fields, Line{Text: field.label + ":  " + ellipsis, kind: field.kind, label: field.label})
		}
	}
	return steady
}

func (r *report) textOf(label string) []string {
	return texts(slices.DeleteFunc(slices.Clone(r.fields), func(field Line) bool { return field.label != label }))
}

// withValuesOf is later, but for the fields that quote its SQL, which was altered.
func (r *report) withValuesOf(later *report) *report {
	if r == nil || later == nil {
		return later
	}
	quotesSQL := func(field Line) bool { return field.label != "DETAIL" && field.label != "HINT" }
	own := slices.DeleteFunc(slices.Clone(r.fields), func(field Line) bool { return !quotesSQL(field) })
	return &report{withoutCode: later.withoutCode, fields: append(own, slices.DeleteFunc(slices.Clone(later.fields), quotesSQL)...)}
}
