package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/fatih/color"

	"lockstep/server/check/verify"
	"lockstep/server/format/scenario"
)

const maxShownLines = 200

// These leave text as it is when standard output is no terminal, or NO_COLOR is set.
var (
	red   = color.New(color.FgRed).Sprint
	green = color.New(color.FgGreen).Sprint
	bold  = color.New(color.Bold).Sprint
)

func printResult(out io.Writer, result verify.Result, withVersion bool) {
	switch failure := result.Failure; stateOf(result) {
	case skipped:
		fmt.Fprintf(out, "skip  %s: %s\n", sanitize(result.Name()), result.Skipped)
	case passed:
		fmt.Fprintf(out, "%s    %s\n", green("ok"), sanitize(result.Name()))
		if caveat := result.Caveat(); caveat != "" {
			fmt.Fprintf(out, "      %s\n", sanitize(caveat))
		}
	default:
		if result.Entry.Err != nil {
			PrintFaults(out, result.Entry.Path, result.Entry.Err)
			return
		}
		message := failure.Message
		if withVersion && result.Version != "" {
			message = "on PostgreSQL " + result.Version + ", " + message
		}
		fmt.Fprintf(out, "%s %s\n", bold(fmt.Sprintf("%s:%d:", sanitize(result.Entry.Path), failure.Line)), sanitize(message))
		if failure.Diff != "" {
			fmt.Fprintf(out, "  %s  %s\n", red("- expected"), green("+ happened"))
		}
		for _, line := range shownLines(cmp.Or(failure.Diff, failure.Detail)) {
			if failure.Diff != "" {
				line = colored(line)
			}
			fmt.Fprintln(out, strings.TrimRight("    "+line, " "))
		}
	}
}

// PrintFaults gives each fault of a file a line, in the form that editors read.
func PrintFaults(out io.Writer, path string, faults *scenario.Error) {
	for _, fault := range faults.All() {
		fmt.Fprintf(out, "%s %s\n", bold(sanitize(path)+":"+fault.Position()+":"), sanitize(fault.Message))
	}
}

const passedOver = "passed over "

// printPassedOver gives a list once, however many scenarios share the schema.
func (r *Report) printPassedOver(result verify.Result) {
	list, name := strings.Join(result.PassedOver, "\n"), sanitize(result.Name())
	first, isListed := r.listedFor[list]
	hasOwnLine := !r.HasSeveralServers || result.Failure != nil
	switch {
	case isListed && hasOwnLine:
		fmt.Fprintf(r.Prose(), "      %sthe same as %s\n", passedOver, first)
		return
	case isListed:
		return
	case !hasOwnLine:
		fmt.Fprintf(r.Prose(), "On PostgreSQL %s, the setup of %s\n", result.Version, name)
	}
	if r.listedFor == nil {
		r.listedFor = map[string]string{}
	}
	r.listedFor[list] = name
	for _, line := range result.PassedOver {
		fmt.Fprintf(r.Prose(), "      %s%s\n", passedOver, sanitize(line))
	}
}

func colored(diffLine string) string {
	switch {
	case strings.HasPrefix(diffLine, "-"):
		return red(diffLine)
	case strings.HasPrefix(diffLine, "+"):
		return green(diffLine)
	}
	return diffLine
}

// withShortSetup keeps a whole schema from pushing a counterexample's steps out of the lines that are shown.
func withShortSetup(text string) string {
	lines := strings.Split(text, "\n")
	open := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, "```sql lockstep setup") })
	if open < 0 || len(lines) <= maxShownLines {
		return text
	}
	length := slices.Index(lines[open+1:], strings.TrimSuffix(lines[open], "sql lockstep setup"))
	if length < maxShownLines/2 {
		return text
	}
	note := fmt.Sprintf("(%d lines of setup, which lockstep explore prints)", length)
	return strings.Join(slices.Replace(lines, open+1, open+1+length, note), "\n")
}

func shownLines(text string) (lines []string) {
	text = withShortSetup(text)
	for line := range strings.Lines(text) {
		if len(lines) == maxShownLines {
			return append(lines, fmt.Sprintf("(%d more lines)", strings.Count(text, "\n")+1-maxShownLines))
		}
		lines = append(lines, sanitize(strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// sanitize keeps a scenario's text from steering the terminal, or starting a line of its own.
func sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return ' '
		}
		return r
	}, text)
}

// printVersions writes a row for each scenario, and a column for each server.
func printVersions(out io.Writer, runs [][]verify.Result) error {
	header := []string{"Scenario"}
	var names []string
	cells := map[string][]string{}
	for column, run := range runs {
		header = append(header, "")
		for _, result := range run {
			header[column+1] = cmp.Or(result.Version, header[column+1])
			name := sanitize(result.Name())
			if cells[name] == nil {
				names, cells[name] = append(names, name), slices.Repeat([]string{"-"}, len(runs))
			}
			cells[name][column] = map[string]string{passed: "ok", failed: "FAIL", skipped: "skip"}[stateOf(result)]
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(header, "\t"))
	for _, name := range names {
		fmt.Fprintln(table, name+"\t"+strings.Join(cells[name], "\t"))
	}
	return table.Flush()
}
