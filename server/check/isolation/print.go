package isolation

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"lockstep/server/format/transcript"
	"lockstep/server/protocol"
)

// What libpq says of a connection that the server has ended, and of a query for one that it knows to be closed.
const (
	connectionClosed = "server closed the connection unexpectedly\n" +
		"\tThis probably means the server terminated abnormally\n" +
		"\tbefore or while processing the request.\n"
	noConnection = "no connection to the server\n"
)

func printTable(out io.Writer, result protocol.Result) {
	if len(result.Columns) == 0 {
		return
	}
	widths, isLeft := make([]int, len(result.Columns)), make([]bool, len(result.Columns))
	header, rule := make([]*string, len(widths)), make([]string, len(widths))
	for i, name := range result.Columns {
		header[i], widths[i] = &name, len(name)
		for _, row := range result.Rows {
			value := textOf(row[i])
			widths[i], isLeft[i] = max(widths[i], len(value)), isLeft[i] || value != "" && !looksNumeric(value)
		}
		rule[i] = strings.Repeat("-", widths[i])
	}
	cells := make([]string, len(widths))
	printRow := func(row []*string) {
		for i, value := range row {
			padding := strings.Repeat(" ", widths[i]-len(textOf(value)))
			if isLeft[i] {
				cells[i] = textOf(value) + padding
			} else {
				cells[i] = padding + textOf(value)
			}
		}
		fmt.Fprintln(out, strings.Join(cells, "|"))
	}
	printRow(header)
	fmt.Fprintln(out, strings.Join(rule, "+"))
	for _, row := range result.Rows {
		printRow(row)
	}
	if len(result.Rows) == 1 {
		fmt.Fprint(out, "(1 row)\n\n")
	} else {
		fmt.Fprintf(out, "(%d rows)\n\n", len(result.Rows))
	}
}

func textOf(value *string) string {
	if value == nil {
		return ""
	}
	return *value
}

func looksNumeric(value string) bool {
	return strings.Trim(value, "0123456789.eE- ") == "" && value[0] != 'e' && value[0] != 'E' && unicode.IsDigit(rune(value[len(value)-1]))
}

func headline(report protocol.Report) string { return report.Severity + ":  " + report.Message + "\n" }

func noticeText(notice protocol.Notice) string {
	return headline(notice.Report) + transcript.Field("DETAIL", notice.Detail) + transcript.Field("HINT", notice.Hint)
}

// fullText is an error as libpq words it for the query that caused it.
func fullText(failure protocol.Error, query string) string {
	return headline(failure.Report) + transcript.Particulars(failure.Report, query)
}
