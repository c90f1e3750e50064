package report

import (
	"errors"
	"fmt"
	"html"
	"os"
	"slices"
	"strings"

	"lockstep/server/check/verify"
)

const (
	// maxSummaryBytes is what GitHub takes of one step. Past it, it shows nothing.
	maxSummaryBytes = 1 << 20
	// closingRoom is kept for the line that counts the diagrams that are left out.
	closingRoom = 200
)

// AppendSummary adds the diagram of each counterexample to the Markdown file of a GitHub job's summary, as far as that has room.
func (r *Report) AppendSummary(path string) error {
	broken := slices.DeleteFunc(slices.Concat(r.runs...), func(result verify.Result) bool {
		return result.Failure == nil || result.Failure.Counterexample == nil
	})
	if len(broken) == 0 {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		_, err = file.WriteString(summaryOf(broken, maxSummaryBytes-int(info.Size())))
	}
	return errors.Join(err, file.Close())
}

func summaryOf(broken []verify.Result, room int) string {
	var summary strings.Builder
	leftOut := 0
	for _, result := range broken {
		// Inside an HTML block, nothing is read as Markdown.
		place := fmt.Sprintf("%s:%d", result.Entry.Path, result.Failure.Line)
		section := fmt.Sprintf("\n<h3><code>%s</code></h3>\n<p>On PostgreSQL %s, %s</p>\n\n```mermaid\n%s```\n",
			asHTML(place), asHTML(result.Version), asHTML(result.Failure.Message), result.Failure.Counterexample.Titled(result.Title()).Mermaid())
		if summary.Len()+len(section) > room-closingRoom {
			leftOut++
			continue
		}
		summary.WriteString(section)
	}
	if leftOut > 0 && room >= closingRoom {
		fmt.Fprintf(&summary, "\nThe summary has no room for %d of Lockstep's %d counterexamples. The log has them all.\n", leftOut, len(broken))
	}
	return summary.String()
}

func asHTML(text string) string { return html.EscapeString(strings.Join(strings.Fields(text), " ")) }
