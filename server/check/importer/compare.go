package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/capture"
	"lockstep/server/format/scenario"
	"lockstep/server/format/transcript"
	"lockstep/server/protocol"
)

const (
	deadlockMessage = "deadlock detected"
	// maxDifferences is how many are told one by one.
	maxDifferences = 10
)

var (
	// aside is a line of a transcript that is not compared: a notice, a timing, a comment, or the shell's.
	aside = regexp.MustCompile(
		`^(-- |--$|# |Time: \d|\^C|Cancel request sent|psql \(|Type "help"|SSL connection|Password|Asynchronous notification|\S*[$%] |\S*\$$)`)
	// report starts lines that go on until the next blank line or tag.
	report    = regexp.MustCompile(`^(DETAIL|HINT|CONTEXT|QUERY|LOCATION|LINE \d+|[A-Z]+ NAME|NOTICE|WARNING|INFO):`)
	errorLine = regexp.MustCompile(`^((?:ERROR|FATAL): +)(?:[0-9A-Z]{5}: )?(.*)`)
	tagLine   = regexp.MustCompile(`^[A-Z]+( [A-Z]+)*( \d+)*\s*$`)
	// remark is a line such as (blocks), or a sentence that leads to the next prompt.
	remark   = regexp.MustCompile(`(?i)^[(\[<.][^|]*(wait|block|hang)|^\pL+,? [^|]*:$`)
	ruleLine = regexp.MustCompile(`^-+(\+-+)*\s*$`)
)

// resultsIn keeps of a transcript's output what is compared: results, and errors without their codes.
func resultsIn(shown []string) (lines []string) {
	isInReport := false
	for i, line := range shown {
		isHeader := i+1 < len(shown) && ruleLine.MatchString(shown[i+1])
		switch {
		case errorLine.MatchString(line):
			lines, isInReport = append(lines, errorLine.ReplaceAllString(line, "$1$2")), true
		case report.MatchString(line):
			isInReport = true
		case strings.TrimSpace(line) == "":
			isInReport = false
		case aside.MatchString(line), remark.MatchString(line) && !hasBodyAfter(shown, i), isInReport && !isHeader && !tagLine.MatchString(line):
		default:
			lines, isInReport = append(lines, line), false
		}
	}
	return lines
}

// hasBodyAfter tells a heading of \d, such as "Check constraints:", from a remark.
func hasBodyAfter(lines []string, at int) bool {
	return at+1 < len(lines) && strings.HasPrefix(lines[at+1], "    ")
}

func (o *outcome) failure() protocol.Error {
	for _, event := range o.events {
		if failure, isError := event.(protocol.Error); isError {
			return failure
		}
	}
	return protocol.Error{}
}

// printed is what psql would show of the events, by default.
func printed(parts ...[]protocol.Frame) transcript.Output {
	events := slices.Concat(parts...)
	for i, event := range events {
		if failure, isError := event.(protocol.Error); isError {
			events[i] = protocol.Error{Report: protocol.Report{Severity: failure.Severity, Message: failure.Message}}
		}
	}
	return transcript.Output{{Lines: transcript.Print(events)}}
}

// difference says how the step went otherwise than in its source, or nothing.
func (o *outcome) difference(kind capture.Kind) string {
	here := o.failure().Message
	switch {
	case kind == capture.Transcript && !o.SharesOutput:
		shown := resultsIn(o.Shown)
		if !printed(o.events).Matches(shown) && (o.File != "" || !printed(o.events, o.woken).Matches(shown)) {
			there, here := contrast(shown, strings.Split(printed(o.events).String(), "\n"))
			return fmt.Sprintf("gives %s here, and %s in the transcript", here, there)
		}
	case kind == capture.Log && here != "" && o.Error == "":
		return fmt.Sprintf("fails here (%s), and has no error in the log", here)
	case kind == capture.Log && here == "" && o.Error != "":
		return fmt.Sprintf("does not fail here, as it does in the log (%s)", o.Error)
	case kind == capture.Log && !strings.HasPrefix(here, o.Error):
		return fmt.Sprintf("fails otherwise here (%s) than in the log (%s)", here, o.Error)
	}
	if o.Waits && !o.hasWaited {
		return fmt.Sprintf("does not wait here, as it does in the %s", kind)
	}
	return ""
}

// contrast quotes the first lines that differ in more than their spacing.
func contrast(one, other []string) (string, string) {
	squeezed := func(lines []string) (kept []string) {
		for _, line := range lines {
			if line = strings.Join(strings.Fields(line), " "); line != "" && !ruleLine.MatchString(line) {
				kept = append(kept, fmt.Sprintf("“%.100s”", line))
			}
		}
		return append(kept, "nothing more")
	}
	one, other = squeezed(one), squeezed(other)
	for len(one) > 1 && len(other) > 1 && one[0] == other[0] {
		one, other = one[1:], other[1:]
	}
	return one[0], other[0]
}

func (p *player) differing() []*outcome {
	return slices.DeleteFunc(slices.Clone(p.played), func(o *outcome) bool { return o.difference(p.kind) == "" })
}

// verdict says where the run differs from its source.
func (p *player) verdict(advice string) (notes []string) {
	differing := p.differing()
	switch {
	case differing == nil || len(differing) == 0 && p.kind == capture.Script:
		return nil
	case len(differing) == 0 && p.kind == capture.Log:
		return []string{"The waits and errors that the log shows happen here too. A log has no results, so those are not compared."}
	case len(differing) == 0:
		return []string{"Each result and error that the transcript shows is the same here."}
	}
	var there, here string
	for _, o := range p.played {
		if o.Error == deadlockMessage || strings.Contains(strings.Join(o.Shown, "\n"), deadlockMessage) {
			there = cmp.Or(there, o.Session)
		}
		if len(o.failure().Cycle) > 0 {
			here = cmp.Or(here, o.Session)
		}
	}
	switch {
	case there != "" && here == "":
		notes = append(notes, "The deadlock does not happen here. The setup may lack the rows that the statements touch, "+
			"a statement may be missing, or the race may be inside a statement, which lockstep explore can find.", advice)
	case there != "" && here != there:
		notes = append(notes, fmt.Sprintf("The victim differs: it is %s in the %s, and %s here. In a scenario it is the session that "+
			"closes the cycle, and on a server the first whose deadlock_timeout runs out once the cycle is closed.", there, p.kind, here))
	}
	for _, o := range differing[:min(len(differing), maxDifferences)] {
		notes = append(notes, fmt.Sprintf("The result differs at %s: %s %s.", o.Place, o.headline(), o.difference(p.kind)))
	}
	if more := len(differing) - maxDifferences; more > 0 {
		notes = append(notes, fmt.Sprintf("It differs in %d more of the steps.", more))
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

func (o *outcome) headline() string {
	return fmt.Sprintf("%s's “%s”", o.Session, scenario.Abridged(strings.TrimSuffix(o.SQL, ";")))
}

// firstUndefined tells of a table, function or schema that the source had and the run has not.
func (p *player) firstUndefined() string {
	for _, o := range p.played {
		failure := o.failure()
		if slices.Contains([]string{"42P01", "42883", "3F000"}, failure.Code) && (p.kind == capture.Script || o.difference(p.kind) != "") {
			return fmt.Sprintf("What the statement at %s needs: %s.", o.Place, failure.Message)
		}
	}
	return ""
}
