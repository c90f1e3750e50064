package capture

import (
	"cmp"
	"regexp"
	"strings"

	"lockstep/server/format/script"
)

// unlabelled runs the statements that have no label, or that any session may run.
const unlabelled = "other"

var (
	label = regexp.MustCompile(
		`(?i)^--[-=\s]*(?:((?:t|tx|txn|s)\d{1,2})|(?:session|transaction|terminal|window|connection) ?(\d{1,2}|[a-h]))\b[-=.,:;\s]*(.*)$`)
	saysItWaits = regexp.MustCompile(`(?i)^\(?(this )?(blocks|blocked|waits|hangs|(has to|must|will) (wait|block))\b`)
)

// IsScript reports whether the text is SQL with the labels of two sessions or more.
func IsScript(text string) bool {
	first, isWord := "", map[string]bool{}
	for _, word := range script.WordsOf(text).Outer() {
		isWord[word.Text] = true
	}
	for _, comment := range commentsIn(text) {
		// A comment about the table t1 is no label.
		if name := strings.ToLower(comment.session); isWord[name] && strings.Contains(text[comment.start:comment.end], name) {
			continue
		}
		if first = cmp.Or(first, comment.session); comment.session != first {
			return true
		}
	}
	return false
}

// labelComment is a comment that names a session, and may go on with a remark.
type labelComment struct {
	start, end      int
	session, remark string
}

// commentsIn finds the labels in the gaps between words, where no quote can hold them.
func commentsIn(text string) (labels []labelComment) {
	at := 0
	for _, word := range append(script.WordsOf(text).Outer(), script.Word{Start: len(text)}) {
		for line := range strings.Lines(text[at:word.Start]) {
			comment := strings.TrimLeft(line, " \t")
			start := at + len(line) - len(comment)
			comment = strings.TrimRight(comment, " \t\n")
			if match := label.FindStringSubmatch(comment); match != nil {
				labels = append(labels, labelComment{start, start + len(comment), sessionOf(match[1] + match[2]), match[3]})
			}
			at += len(line)
		}
		at = word.End
	}
	return labels
}

// sessionOf gives a bare number a letter.
func sessionOf(name string) string {
	if strings.Trim(name, "0123456789") == "" {
		return "S" + name
	}
	return strings.ToUpper(name)
}

// ReadScript reads SQL in which a label follows each statement, or stands on a line above some.
func ReadScript(text string) (*Capture, *Fault) {
	c := &Capture{Kind: Script}
	labels := commentsIn(text)
	inputs, fault := script.Split(text)
	if fault != nil {
		return nil, FaultAt(Place{Line: 1 + strings.Count(text[:fault.Offset], "\n")}, "%s", fault.Message)
	}
	heading, line, counted := "", 1, 0
	for _, input := range inputs {
		start := max(counted, strings.LastIndex(text[:min(len(text), input.Actions[0].Offset+len(input.Text))], input.Text))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		step := Step{Place: Place{Line: line}, SQL: input.Complete}
		for ; len(labels) > 0 && labels[0].start < start+len(input.Text); labels = labels[1:] {
			found := labels[0]
			if found.start < start {
				heading = found.session
				continue
			}
			if step.Session != "" && step.Session != found.session {
				return nil, FaultAt(step.Place, "this statement is labelled both %s and %s; end each with a semicolon", step.Session, found.session)
			}
			if step.Session == "" {
				step.SQL = withoutLabel(step.SQL, text[found.start:found.end], found.remark)
			}
			step.Session, step.Waits = found.session, saysItWaits.MatchString(found.remark)
		}
		step.Session = cmp.Or(step.Session, heading)
		if step.Session == "" && len(c.Steps) == 0 {
			c.Setup = text[:min(len(text), start+len(input.Text))]
			continue
		}
		if step.Session == "" {
			step.Session = unlabelled
			c.Note("Statements that name no session run in one of their own, %s.", unlabelled)
		}
		if fault := c.Add(step); fault != nil {
			return nil, fault
		}
	}
	if len(c.Steps) == 0 {
		return nil, FaultAt(Place{Line: 1}, "no statement has a label; write one after each, as in COMMIT; -- T1")
	}
	return c, nil
}

func withoutLabel(sql, comment, remark string) string {
	at := strings.LastIndex(sql, comment)
	switch {
	case at < 0:
		return sql
	case remark == "":
		return strings.TrimRight(sql[:at], " \t") + sql[at+len(comment):]
	}
	return sql[:at] + "-- " + remark + sql[at+len(comment):]
}
