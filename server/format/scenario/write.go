package scenario

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// Fenced writes a block whose fence is longer than any run of backticks in it.
func Fenced(info, body string) string {
	marker := "```"
	for strings.Contains(body, marker) {
		marker += "`"
	}
	return marker + info + "\n" + strings.TrimLeft(body+"\n", "\n") + marker + "\n"
}

// Complete is the statement with its semicolon, which the last one of a block may lack.
// The rows of a COPY follow it.
func (q Query) Complete() string {
	if q.Rows != nil {
		return q.SQL + "\n" + q.Rows.Text + `\.`
	}
	if inputs, _ := script.Split(q.SQL); len(inputs) == 1 {
		return inputs[0].Complete
	}
	return q.SQL
}

// SetupText writes statements so that they are read back as the same, with no other file: a dump stays a dump.
func SetupText(queries []Query) string {
	var lines []string
	var previous Query
	for _, query := range queries {
		if previous.IsDumped && !query.IsDumped {
			lines = append(lines, dumpClosing)
		}
		if query.File != previous.File && query.File != "" {
			lines = append(lines, "-- From "+strings.Join(strings.Fields(query.File), " "))
		}
		if query.IsDumped && !previous.IsDumped {
			lines = append(lines, dumpOpening)
		}
		lines, previous = append(lines, query.Complete()), query
	}
	if previous.IsDumped {
		lines = append(lines, dumpClosing)
	}
	return strings.Join(lines, "\n")
}

// FrontMatter writes the scenario's front matter, if it needs any.
func (s *Scenario) FrontMatter() string {
	labels := map[string]string{}
	for _, session := range s.Sessions {
		if session.Label != "" {
			labels[session.Name] = session.Label
		}
	}
	text, _ := yaml.Marshal(map[string]any{"lockstep": struct { // strings and numbers always marshal
		Sessions  map[string]string `yaml:"sessions,omitempty"`
		Databases []string          `yaml:"databases,omitempty,flow"`
		Pooler    *protocol.Pooler  `yaml:"pooler,omitempty,flow"`
		Standby   []string          `yaml:"standby,omitempty,flow"`
		Requires  int               `yaml:"requires,omitempty"`
		Workers   []string          `yaml:"workers,omitempty,flow"`
		MayCrash  []string          `yaml:"may_crash,omitempty,flow"`
		MaxOrders int               `yaml:"max_orders,omitempty"`
	}{labels, s.Databases, s.Pooler, s.Standby, s.Requires, s.Limited, s.MayCrash, s.MaxOrders}})
	if string(text) == "lockstep: {}\n" {
		return ""
	}
	return "---\n" + string(text) + "---\n\n"
}

// SetupBlock writes the scenario's setup, followed by more statements.
func (s *Scenario) SetupBlock(more ...string) string {
	return Fenced("sql lockstep setup", strings.Join(append([]string{SetupText(s.Setup)}, more...), "\n"))
}

// StepText writes a step with its prompt.
func StepText(session, text string) string {
	return session + "> " + script.Indent(text, strings.Repeat(" ", len(session)+2))
}
