package verify

import (
	"fmt"
	"io"
	"strings"
)

// Tally counts scenarios. A file that cannot be read is one that failed, and is Invalid as well.
type Tally struct {
	Passed, Failed, Skipped, Invalid int
}

// Add counts a result.
func (t *Tally) Add(r Result) {
	switch {
	case r.Skipped != "":
		t.Skipped++
	case r.Failure == nil:
		t.Passed++
	case r.Scenario == nil:
		t.Invalid++
		t.Failed++
	default:
		t.Failed++
	}
}

func (t Tally) String() string {
	summary := fmt.Sprintf("%d passed, %d failed", t.Passed, t.Failed)
	if t.Skipped > 0 {
		summary += fmt.Sprintf(", %d skipped", t.Skipped)
	}
	return summary
}

// Name is the file's path, with the scenario's number if the file holds several.
func (r Result) Name() string {
	if r.Scenario != nil && len(r.Entry.File.Scenarios) > 1 {
		for i, s := range r.Entry.File.Scenarios {
			if s == r.Scenario {
				return fmt.Sprintf("%s (scenario %d)", r.Entry.Path, i+1)
			}
		}
	}
	return r.Entry.Path
}

// Print writes a result for a person to read.
func (r Result) Print(out io.Writer) {
	switch {
	case r.Skipped != "":
		fmt.Fprintf(out, "skip  %s: %s\n", r.Name(), r.Skipped)
	case r.Failure == nil:
		fmt.Fprintf(out, "ok    %s\n", r.Name())
	default:
		r.Failure.Print(out, r.Entry.Path)
	}
}

// Print writes FILE:LINE: and the message, then what was expected and what happened.
func (f *Failure) Print(out io.Writer, path string) {
	fmt.Fprintf(out, "%s:%d: %s\n", path, f.Line, f.Message)
	if f.Expected != "" || f.Actual != "" {
		fmt.Fprintf(out, "  expected:\n%s  happened:\n%s", indented(f.Expected), indented(f.Actual))
	}
	if f.Detail != "" {
		fmt.Fprint(out, indented(f.Detail))
	}
}

const maxShownLines = 200

func indented(text string) string {
	if text == "" {
		text = "(nothing)"
	}
	lines := strings.Split(text, "\n")
	if extra := len(lines) - maxShownLines; extra > 0 {
		lines = append(lines[:maxShownLines], fmt.Sprintf("(%d more lines)", extra))
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight("    "+line, " ") + "\n")
	}
	return out.String()
}
