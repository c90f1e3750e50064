package transcript

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

// ChoicesThatHold returns the indexes of the choices that came true in this step.
// blockers says who a session waits for now.
func (o Output) ChoicesThatHold(p *scenario.Prediction, blockers func(session string) []string) []int {
	var holding []int
	for i, choice := range p.Choices {
		if !slices.ContainsFunc(choice.Outcome, func(fact scenario.Fact) bool { return !o.shows(fact, blockers(fact.Session)) }) {
			holding = append(holding, i)
		}
	}
	return holding
}

func (o Output) shows(fact scenario.Fact, blockers []string) bool {
	var last *protocol.Result
	var codes []string
	var resumed, warned bool
	for _, segment := range o {
		if segment.Session != fact.Session {
			continue
		}
		resumed = resumed || segment.Resumed || segment.Awaited
		for _, event := range segment.Events {
			switch e := event.(type) {
			case protocol.Result:
				last = &e
			case protocol.Error:
				codes = append(codes, e.Code)
			case protocol.Notice:
				warned = warned || e.Severity == "WARNING"
			}
		}
	}
	switch fact.Verb {
	case "waits":
		return blockers != nil && (fact.Object == "" || fact.Object == strings.Join(blockers, ", "))
	case "resumes":
		return resumed && codes == nil
	case "succeeds":
		return last != nil && codes == nil && blockers == nil
	case "fails":
		return codes != nil && (fact.Object == "" || slices.Contains(codes, fact.Object))
	case "warns":
		return warned
	}
	return last != nil && slices.Contains(waysToSay(*last), fact.Object)
}

// Happened reports whether a fact came true at any moment of a run with these events.
func Happened(fact scenario.Fact, events []protocol.Frame) bool {
	hasWoken := map[string]bool{}
	for _, event := range events {
		own, hasOrigin := event.(interface{ From() protocol.Origin })
		if !hasOrigin || fact.Session != scenario.Anyone && fact.Session != own.From().Session {
			continue
		}
		name := own.From().Session
		sofar := Segment{Session: name, Events: []protocol.Frame{event}, Resumed: hasWoken[name]}
		var blockers []string
		if waiting, isWaiting := event.(protocol.Waiting); isWaiting {
			blockers = waiting.Blockers
			// In a claim, "waits for A" is true whoever else is in the way.
			if named := strings.Split(fact.Object, ", "); isAmong(named, blockers) {
				blockers = named
			}
		}
		if (Output{sofar}).shows(scenario.Fact{Session: name, Verb: fact.Verb, Object: fact.Object}, blockers) {
			return true
		}
		// Whether a wait has ended well is known at the event after it.
		hasWoken[name] = is[protocol.Resumed](event)
	}
	return false
}

func isAmong(named, blockers []string) bool {
	return !slices.ContainsFunc(named, func(name string) bool { return name != scenario.Anyone && !slices.Contains(blockers, name) })
}

// waysToSay lists what "gets" may be followed by for this result.
func waysToSay(r protocol.Result) []string {
	if !r.IsTable {
		return []string{r.Tag}
	}
	if len(r.Rows)+r.Omitted == 0 {
		return []string{r.Tag, countRows(0), "no rows"}
	}
	rows := make([]string, len(r.Rows))
	for n, row := range r.Rows {
		cells := make([]string, len(row))
		for i := range row {
			cells[i] = CellText(r, n, i, "NULL")
		}
		rows[n] = strings.Join(cells, ", ")
	}
	all := strings.Join(rows, "; ")
	return []string{r.Tag, countRows(len(r.Rows) + r.Omitted), all, cmp.Or(booleans[all], all)}
}

// Contrast sums up how the stepping session's own outcome differs from the expected one.
// Both are empty if it does not.
func (o Output) Contrast(expected []string) (lesson, yours string) {
	own := expected[:len(splitAtResumes(read(expected))[0])]
	if o[:1].Matches(own) {
		return "", ""
	}
	lesson, yours = summarise(own), summarise(texts(o[0].Lines))
	if lesson == yours {
		yours += ", but not the same"
	}
	return lesson, yours
}

var (
	errorLine    = regexp.MustCompile(`^(?:ERROR|FATAL):\s+([0-9A-Z]{5}\b)?`)
	reportLine   = regexp.MustCompile(`^[A-Z]+:\s`)
	waitLine     = regexp.MustCompile(`^-- (?:\w+ (waits for .*|keeps running|pauses: .*)|(skipped))$`)
	serverLine   = regexp.MustCompile(`^-- \w+ uses server connection `)
	rowCountLine = regexp.MustCompile(`^\((\d+ rows?)\)$`)
	ruleText     = regexp.MustCompile(`^-[-+]*$`)
	booleans     = map[string]string{"t": "true", "f": "false"}
)

// summarise names the last thing that the lines show, in a few words.
func summarise(all []string) string {
	var lines []string
	for _, line := range newMatcher(read(all)).expected {
		if !isComment(line) && line.Role != scenario.Field && !strings.HasPrefix(line.Text, timingLabel) && !serverLine.MatchString(line.Text) {
			lines = append(lines, line.Text)
		}
	}
	summary, afterTable, caveat := "no wait and no error", false, ""
	for i, line := range lines {
		if match := errorLine.FindStringSubmatch(line); match != nil {
			return strings.TrimSpace("error " + match[1])
		}
		if match := waitLine.FindStringSubmatch(line); match != nil {
			return match[1] + match[2]
		}
		switch count := rowCountLine.FindStringSubmatch(line); {
		case count != nil:
			summary, afterTable = summariseRows(count[1], lines[max(i-1, 0)]), true
		case strings.HasPrefix(line, "WARNING:"):
			caveat = ", with a warning"
		case !afterTable && !reportLine.MatchString(line):
			summary = line
		}
	}
	return summary + caveat
}

func summariseRows(count, lastRow string) string {
	switch {
	case count == countRows(0):
		return "no rows"
	case count != countRows(1):
		return count
	case ruleText.MatchString(lastRow):
		return "done"
	}
	cells := strings.Split(lastRow, "|")
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		cells[i] = cmp.Or(booleans[cell], cell)
	}
	return strings.Join(cells, ", ")
}
