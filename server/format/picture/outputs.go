package picture

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/protocol"
)

// part is one paragraph of a card, or else a table.
type part struct {
	spans []span
	table *table
}

// caption is what happened, in the session's colour, and then its details.
func caption(what, details string) part {
	return paragraph(span{what, strong}, span{details, plain})
}

func aside(text string) part { return paragraph(span{text, muted}) }

// paragraph puts a space between the spans, and leaves out those that are empty.
func paragraph(spans ...span) (p part) {
	for _, s := range spans {
		if s.text == "" {
			continue
		}
		if len(p.spans) > 0 {
			p.spans = append(p.spans, span{" ", code})
		}
		p.spans = append(p.spans, span{clean(s.text), s.style})
	}
	return p
}

// lines gives the part as plain text, in which punctuation does the work of the styles.
func (p part) lines() []string {
	if p.table != nil {
		return p.table.lines()
	}
	text := ""
	for i, s := range p.spans {
		if i%2 == 1 { // the space between two spans
			text += map[*style]string{plain: ",", value: ":", message: ":"}[p.spans[i+1].style]
		}
		text += s.text
	}
	return []string{text}
}

var skipReasons = map[string]string{
	protocol.BranchNotTaken: "this branch is not taken",
	protocol.ConnectionLost: "the connection was lost",
	protocol.AttemptFailed:  "this attempt has failed",
	protocol.ScriptStopped:  "an error ended the script",
}

// partsOf puts an event into words, and notes on the card what its rail and its frame need.
func (m *rowMaker) partsOf(c *card, event protocol.Frame) []part {
	switch e := event.(type) {
	case protocol.Result:
		return m.resultParts(e)
	case protocol.Error:
		c.fails, c.cycle = true, e.Cycle[:min(len(e.Cycle), len(m.lanes))]
		return m.errorParts(e.Report, c.cycle)
	case protocol.Notice:
		return m.reportParts(e.Report, span{e.Severity, keyword})
	case protocol.Echo:
		return m.echoParts(e)
	case protocol.Skipped:
		c.isSkipped = e.Reason != protocol.ConnectionLost
		if c.fails && !c.isSkipped {
			return nil // the FATAL may come just before the step is sent or just after, and says enough
		}
		return []part{aside("Skipped: " + skipReasons[e.Reason])}
	case protocol.Notification:
		payload := m.written.Text(e.Payload)
		return []part{paragraph(span{"Notified on " + e.Channel, strong}, span{payload, value}, span{"from " + e.Sender, plain})}
	case protocol.Served:
		if !slices.Contains(c.servers, e.Server) && len(c.servers) < maxParts {
			c.servers = append(c.servers, e.Server)
		}
	case protocol.Waiting:
		c.wait = &e.Wait
		c.wait.Blockers = e.Blockers[:min(len(e.Blockers), maxParts)]
	case protocol.Paused:
		c.pauses = true
		return []part{caption("Paused", e.Text)}
	case protocol.Running:
		return []part{caption("Left running", "while the other sessions go on")}
	}
	return nil
}

var (
	writeTag = regexp.MustCompile(`^(INSERT|UPDATE|DELETE|MERGE) .*[1-9]\d*$`)
	tryLock  = regexp.MustCompile(`(?i)^select\s+pg_try_advisory_\w+\([^;]*\)[\w\s\\]*;?\s*(--.*)?$`)
)

func (m *rowMaker) resultParts(r protocol.Result) (parts []part) {
	sql := clip(m.origins[r.Session].SQL)
	hasValue := func(t protocol.ValueType) bool { return t != protocol.Void }
	isVoid := len(r.Rows) == 1 && len(r.Types) > 0 && !slices.ContainsFunc(r.Types, hasValue)
	switch {
	case len(r.Columns) == 0 || isVoid:
	case len(r.Rows) == 0 && r.Stored:
		parts = append(parts, aside("Stored in variables"))
	case len(r.Rows) == 0:
		parts = append(parts, paragraph(span{"No rows", plain}))
	case len(r.Rows) == 1 && len(r.Columns) == 1:
		name, cell, remark := r.Columns[0], tableOf(r, m.written).rows[0][0], ""
		if cell == "false" && tryLock.MatchString(sql) {
			remark = "already taken, no waiting"
		}
		if r.Stored {
			remark = "stored in :" + name
		}
		if strings.HasPrefix(name, "pg_") || name == "?column?" {
			name = ""
		}
		parts = append(parts, paragraph(span{name, label}, span{cell, value}, span{remark, plain}))
	default:
		parts = append(parts, part{table: tableOf(r, m.written)})
	}
	// A tag that only repeats the statement says nothing. The ROLLBACK that answers a COMMIT does.
	hasCount := strings.TrimRight(r.Tag, "0123456789") != r.Tag
	if strings.HasPrefix(r.Tag, "SELECT") || strings.HasPrefix(strings.ToUpper(sql), r.Tag) || len(r.Columns) > 0 && !hasCount {
		return parts
	}
	remark := ""
	if writeTag.MatchString(r.Tag) && m.step.after.session(r.Session).Transaction == "open" {
		remark = "not committed yet"
	}
	return append(parts, paragraph(span{m.written.Text(r.Tag), code}, span{remark, plain}))
}

func (m *rowMaker) errorParts(r protocol.Report, cycle []string) []part {
	if r.Code == "" && r.Message == protocol.Crashed {
		details := protocol.Crashed
		if m.before.isInTransaction(r.Session) {
			details += ", and its transaction rolled back"
		}
		return []part{caption("Crashed", details)}
	}
	head := span{strings.TrimSpace(r.Severity + " " + r.Code), alarm}
	if len(cycle) == 0 {
		return m.reportParts(r, head)
	}
	var links []string
	for i, waiter := range cycle {
		links = append(links, waiter+" waited for "+cycle[(i+1)%len(cycle)])
	}
	return []part{
		paragraph(head, span{r.Message, message}),
		paragraph(span{list(links) + ".", plain}, span{cycle[0] + " is the victim.", bold}),
	}
}

func (m *rowMaker) reportParts(r protocol.Report, head span) []part {
	parts := []part{paragraph(head, span{m.written.Text(r.Message), message})}
	for _, field := range []string{r.Detail, r.Hint} {
		if field != "" {
			parts = append(parts, paragraph(span{m.written.Text(field), detail}))
		}
	}
	return parts
}

var serverCommand = regexp.MustCompile(`^\\(advance|replication|promote|restart)\b`)

func (m *rowMaker) echoParts(e protocol.Echo) (parts []part) {
	if serverCommand.MatchString(m.step.statement.SQL) {
		return []part{caption(strings.TrimSuffix(e.Text, "."), "")}
	}
	lines := strings.Split(e.Text, "\n")
	for _, line := range lines[:min(len(lines), maxTextLines)] {
		if strings.HasPrefix(line, "Time: ") {
			line = "Time: " + ellipsis + " ms"
		}
		if strings.TrimSpace(line) != "" {
			parts = append(parts, paragraph(span{m.written.Text(line), code}))
		}
	}
	if len(lines) > maxTextLines {
		parts = append(parts, aside(fmt.Sprintf("… %s", count(len(lines)-maxTextLines, "more line"))))
	}
	return parts
}
