package transcript

import (
	"fmt"
	"slices"
	"strings"

	"lockstep/server/protocol"
)

// Line is one line of output. A blank one is only there for the eye.
type Line struct {
	Text string
	kind kind
	// cells is a table's header or row, without padding.
	cells []string
	// named is another way to write a row, with its possible process ids as sessions.
	named *Line
	// report is set for an error or a notice.
	report *report
	// label names the field of a report that the line is part of, such as DETAIL.
	label string
	// caret is set for the line under a LINE, as caretUnder gives it.
	caret string
}

// kind says how strictly a line has to be written.
type kind int

const (
	// result lines may be left out, all of a segment's together.
	result kind = iota
	rule
	// chatter is a notice below WARNING, or the name of a server connection. Each may be left out.
	chatter
	// timing is what \timing prints. It may be left out, and its number does not count.
	timing
	// notification may be left out with the results.
	notification
	warning
	// landmark is an error, a wait, a pause or a resume. Three dots never stand for one.
	landmark
)

var oneLine = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ")

// Print writes events as psql would.
func Print(events []protocol.Frame) []Line {
	var lines []Line
	add := func(kind kind, text string) {
		lines = append(lines, Line{Text: strings.TrimRight(visible(oneLine.Replace(text)), " "), kind: kind})
	}
	for _, event := range events {
		switch e := event.(type) {
		case protocol.Result:
			isTable := e.IsTable && !e.Stored
			if isTable {
				lines = append(lines, withPossiblePIDs(table(e), e)...)
			}
			if e.Tag != "" && (!e.IsTable || changesRows(e.Tag)) {
				add(result, e.Tag)
			}
		case protocol.Echo:
			if e.IsTiming {
				add(timing, e.Text)
				continue
			}
			for text := range strings.SplitSeq(e.Text, "\n") {
				add(result, text)
			}
		case protocol.Skipped:
			if e.Reason != protocol.ConnectionLost {
				add(result, "-- skipped")
			} else if !slices.ContainsFunc(events, is[protocol.Error]) {
				add(result, "-- not sent: the connection was lost")
			}
		case protocol.Notice:
			if e.Severity == "WARNING" {
				add(warning, e.Severity+":  "+e.Message)
			} else {
				add(chatter, e.Severity+":  "+e.Message)
			}
			lines[len(lines)-1].report = newReport(e.Report)
		case protocol.Notification:
			add(notification, fmt.Sprintf(`NOTIFY:  %s "%s" from %s`, e.Channel, e.Payload, e.Sender))
		case protocol.Error:
			add(landmark, e.Headline())
			lines[len(lines)-1].report = newReport(e.Report)
		case protocol.Waiting:
			add(landmark, fmt.Sprintf("-- %s waits for %s", e.Session, strings.Join(e.Blockers, ", ")))
		case protocol.Served:
			if !e.IsKept {
				add(chatter, fmt.Sprintf("-- %s uses %s", e.Session, protocol.ServerName(e.Server)))
			}
		case protocol.Running:
			add(landmark, fmt.Sprintf("-- %s keeps running", e.Session))
		case protocol.Paused:
			add(landmark, fmt.Sprintf("-- %s pauses: %s", e.Session, e.Text))
		case protocol.Resumed:
			add(landmark, fmt.Sprintf("-- %s resumes", e.Session))
		}
	}
	for len(lines) > 0 && lines[len(lines)-1].Text == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func changesRows(tag string) bool {
	verb, _, _ := strings.Cut(tag, " ")
	return verb == "INSERT" || verb == "UPDATE" || verb == "DELETE" || verb == "MERGE"
}

// Text joins lines.
func Text(lines []Line) string { return strings.Join(texts(lines), "\n") }

func texts(lines []Line) []string {
	all := make([]string, len(lines))
	for i, line := range lines {
		all[i] = line.Text
	}
	return all
}

// String is the output as it would stand in a file.
func (o Output) String() string {
	var parts []string
	for _, segment := range o {
		if len(segment.Lines) > 0 {
			parts = append(parts, Text(segment.Lines))
		}
	}
	return strings.Join(parts, "\n\n")
}
