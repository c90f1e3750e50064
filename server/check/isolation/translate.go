package isolation

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/format/spec"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

// shortestTimeout is what a scenario needs for a wait to be seen before it times out.
const shortestTimeout = 200 * time.Millisecond

var notInSessionName = regexp.MustCompile(`\W`)

// move is a block as a step of a scenario.
type move struct {
	protocol.Move
	task
}

func setsDeadlockTimeout(statement string) bool {
	return script.WordsOf(statement).StartWith("set deadlock_timeout", "set * deadlock_timeout", "reset deadlock_timeout")
}

func givesRows(statement string) bool {
	return script.WordsOf(statement).StartWith("select", "table", "values", "with", "show")
}

// translation is one permutation in a scenario's terms, before it has run.
type translation struct {
	// outline has the sessions and the setup, whose lines are the spec's.
	outline            scenario.Scenario
	moves, endingMoves []move
	// last is the latest move of each session, while it runs.
	last map[string]move
	// notes say where the scenario departs from the spec.
	notes []string
	// fault is the first; what is translated after it is of no use.
	fault *spec.Fault
}

func (t *translation) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(t.notes, text) {
		t.notes = append(t.notes, text)
	}
}

func (t *translation) refuse(line int, format string, args ...any) {
	if t.fault == nil {
		t.fault = spec.FaultAt(line, format, args...)
	}
}

func translate(s *spec.Spec, permutation spec.Permutation) *translation {
	t := &translation{}
	for _, block := range s.Setups {
		for _, statement := range t.statements(task{"the setup", block}) {
			t.outline.Setup = append(t.outline.Setup, scenario.Query{Line: block.Line, SQL: statement})
		}
	}
	lanes := map[*spec.Session]string{}
	add := func(moves *[]move, session *spec.Session, label string, source task) {
		statements := t.statements(source)
		if len(statements) == 0 {
			return
		}
		if lanes[session] == "" {
			lanes[session] = t.addLane(session)
		}
		// As one query, the statements share a transaction and end at the first error, as in the spec.
		for i, statement := range statements[:len(statements)-1] {
			statements[i] = strings.TrimSuffix(statement, ";") + ` \;`
		}
		sql := strings.Join(statements, "\n") + " -- " + printable(label)
		*moves = append(*moves, move{protocol.Move{Session: lanes[session], SQL: sql}, source})
	}
	for _, session := range s.Sessions {
		if slices.ContainsFunc(permutation, func(turn spec.Turn) bool { return turn.Session == session }) {
			lanes[session] = t.addLane(session)
		}
		add(&t.moves, session, "setup", task{"the setup of session " + session.Name, session.Setup})
	}
	for _, turn := range permutation {
		add(&t.moves, turn.Session, turn.Name, task{"step " + turn.Name, turn.Block})
		if turn.IsMarked() {
			t.note("Markers are left out: a scenario reports a wait when PostgreSQL does, " +
				"and lets a step that is not blocked end before the next.")
		}
	}
	for _, session := range s.Sessions {
		add(&t.endingMoves, session, "teardown", task{"the teardown of session " + session.Name, session.Teardown})
	}
	// The server is thrown away, so the last teardown matters only for what it shows.
	if last := (task{"the teardown", s.Teardown}); slices.ContainsFunc(t.statements(last), givesRows) {
		if len(t.outline.Sessions) < scenario.MaxSessions {
			add(&t.endingMoves, &spec.Session{Name: "control"}, "teardown", last)
		} else {
			t.note("The last teardown is left out, since it would need a ninth session.")
		}
	}
	if len(t.moves) == 0 {
		t.refuse(permutation[0].Line, "this permutation has no SQL that a scenario could run")
	}
	return t
}

func (t *translation) addLane(session *spec.Session) string {
	if len(t.outline.Sessions) == scenario.MaxSessions {
		t.refuse(session.Line, "session %s cannot be carried over: a scenario has at most %d sessions", session.Name, scenario.MaxSessions)
	}
	base := notInSessionName.ReplaceAllString(session.Name, "_")
	if !scenario.IsSessionName(base) || strings.Trim(base, "_") == "" {
		base = "session"
	}
	lane := scenario.Session{Name: base}
	for n := 2; slices.ContainsFunc(t.outline.Sessions, func(other scenario.Session) bool { return other.Name == lane.Name }); n++ {
		lane.Name = fmt.Sprintf("%.60s_%d", base, n)
	}
	if lane.Name != session.Name {
		lane.Label = printable(session.Name)
	}
	t.outline.Sessions = append(t.outline.Sessions, lane)
	return lane.Name
}

// statements gives those of a block, which may be nil, each with its semicolon.
func (t *translation) statements(source task) (statements []string) {
	if source.Block == nil {
		return nil
	}
	if !utf8.ValidString(source.SQL) {
		t.refuse(source.Line, "%s is not UTF-8 text; save the file as UTF-8", source.what)
	}
	inputs, fault := script.SplitStatements(scenario.WithUnixLineEnds(source.SQL))
	if fault != nil {
		t.refuse(source.Line, "%s cannot be carried over: %s", source.what, fault.Message)
	}
	for _, input := range inputs {
		switch {
		case !input.Is(script.Query) || !strings.HasSuffix(input.Text, input.Actions[0].SQL):
			t.refuse(source.Line, "%s cannot be carried over: a scenario would read its backslash as a command", source.what)
		case input.Actions[0].SQL == ";":
		case setsDeadlockTimeout(input.Text):
			t.note("Statements that set deadlock_timeout are left out: in a scenario, the session that closes a cycle is always the victim.")
		default:
			statements = append(statements, dedent(t.lengthenTimeouts(input.Complete)))
		}
	}
	if script.WordsOf(source.SQL).Mention(sandbox.SpecDatabase, "isolation/*") {
		t.note("The spec counts on the test driver's names. "+
			"In a scenario the database is %s, and a session's application_name is its name alone.", sandbox.Database)
	}
	return statements
}

func (t *translation) lengthenTimeouts(statement string) string {
	for _, timeout := range slices.Backward(script.WordsOf(statement).Timeouts()) {
		if value := timeout.Value; 0 < timeout.Length && timeout.Length < shortestTimeout && value.End > 0 {
			t.note("Timeouts shorter than %s are raised to that, so that the wait is seen before it ends.", shortestTimeout)
			statement = fmt.Sprintf("%s'%s'%s", statement[:value.Start], shortestTimeout, statement[value.End:])
		}
	}
	return statement
}

// dedent takes away the margin that a statement's later lines share. Lines inside quotes stay as they are.
func dedent(statement string) string {
	// Indent knows which lines are outside quotes. It acts only if one starts in the first column, so one is added.
	const mark, added = "\x00", "\n;"
	pieces := strings.Split(script.Indent(statement+added, mark), mark)
	pieces = pieces[:len(pieces)-1]
	margin := len(statement)
	for _, piece := range pieces[1:] {
		if code := strings.TrimLeft(piece, " \t"); !strings.HasPrefix(code, "\n") {
			margin = min(margin, len(piece)-len(code))
		}
	}
	for i, piece := range pieces[1:] {
		code := strings.TrimLeft(piece, " \t")
		indent := piece[:len(piece)-len(code)]
		pieces[i+1] = strings.ReplaceAll(indent[min(margin, len(indent)):], "\t", "  ") + code
	}
	return strings.TrimSuffix(strings.Join(pieces, ""), "\n")
}

func printable(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, name)
}
