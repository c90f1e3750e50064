package script

import (
	"fmt"
	"strings"
)

// Error is text that cannot be read. Offset is where the faulty step or command starts.
type Error struct {
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Scan reads the step at the start of text and returns it with the offset of its last line's end.
// The step is unfinished if it reaches a line, outside quotes and comments, that interrupts accepts.
func Scan(text string, interrupts func(line string) bool) (Input, int, *Error) {
	s := scanner{text: text, interrupts: interrupts}
	in, err := s.step()
	return in, s.at, err
}

// Split reads all of text as steps. The last semicolon is optional, and comments alone are no step.
func Split(text string) ([]Input, *Error) { return (&scanner{text: text}).all() }

// SplitStatements is Split with a step for each statement or command, however many share a line.
func SplitStatements(text string) ([]Input, *Error) {
	return (&scanner{text: text, endsAtOnce: true}).all()
}

func (s *scanner) all() ([]Input, *Error) {
	var inputs []Input
	for s.skipToStep() {
		in, err := s.step()
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

type scanner struct {
	text string
	at   int
	// interrupts is nil for typed text, which may end without a semicolon.
	interrupts    func(line string) bool
	endsAtOnce    bool
	actions       []Action
	lastActionEnd int
	isBackground  bool
	stop          Stop
	// The step's \pause stands from pauseStart to pauseEnd.
	pauseStart, pauseEnd int
	// branches has an entry for each \if that began inside a statement and is still open.
	branches []nesting
	statement
}

// statement is the SQL gathered so far.
type statement struct {
	sql, piece   []byte
	start        int
	lastTokenEnd int
	nesting
}

// skipToStep stops at a /* comment before a statement, since psql sends that along.
func (s *scanner) skipToStep() bool {
	firstComment := -1
	for s.at < len(s.text) {
		next := tokenAt(s.text, s.at)
		if next.unclosed != "" || next.kind != space && next.kind != newline && next.kind != comment {
			if firstComment >= 0 && next.unclosed == "" && s.text[s.at] != '\\' {
				s.at = firstComment
			}
			return true
		}
		if firstComment < 0 && s.text[s.at] == '/' {
			firstComment = s.at
		}
		s.at = next.end
	}
	return false
}

func (s *scanner) step() (Input, *Error) {
	start := s.at
	s.actions, s.isBackground, s.stop, s.piece = nil, false, NoStop, nil
	for s.at < len(s.text) && (!s.endsAtOnce || !s.isComplete()) {
		next := tokenAt(s.text, s.at)
		if next.unclosed != "" {
			// One that opens on a later line may only be what is left over after an earlier one went unclosed.
			at := start
			if s.at < lineEnd(s.text, start) {
				at = s.at
			}
			return Input{}, &Error{at, fmt.Sprintf("the %s is never closed; close it", next.unclosed)}
		}
		if next.kind == newline {
			if s.isComplete() {
				break
			}
			if s.interrupts != nil && s.interrupts(s.text[next.end:lineEnd(s.text, next.end)]) {
				return Input{}, &Error{start, s.whatIsMissing()}
			}
		}
		if err := s.take(next); err != nil {
			return Input{}, err
		}
	}
	if err := checkRetryIsAlone(s.actions); err != nil {
		return Input{}, err
	}
	text := strings.TrimSpace(s.text[start:s.at])
	if s.isComplete() {
		return Input{Text: text, Complete: text, Actions: s.actions, IsBackground: s.isBackground, Stop: s.stop}, nil
	}
	if s.interrupts != nil || !s.isTopLevel() || len(s.branches) > 0 {
		return Input{}, &Error{start, s.whatIsMissing()}
	}
	ending := ";"
	if last := len(s.actions) - 1; last >= 0 && s.actions[last].Offset > s.start {
		ending = ` \g` // a semicolon would be read as the command's argument
	}
	complete := strings.TrimSpace(s.text[start:s.lastTokenEnd] + ending + s.text[s.lastTokenEnd:s.at])
	s.send(Query, "")
	return Input{Text: text, Complete: complete, Actions: s.actions, IsBackground: s.isBackground, Stop: s.stop}, checkRetryIsAlone(s.actions)
}

func (s *scanner) isComplete() bool {
	return len(s.sql) == 0 && len(s.actions) > 0 && len(s.branches) == 0
}

func (s *scanner) whatIsMissing() string {
	switch {
	case len(s.branches) > 0:
		return `an \if inside the statement is never closed; add \endif to this step`
	case len(s.sql) == 0:
		return "the step is empty; write a statement after the prompt"
	case s.parentheses > 0:
		return "a parenthesis is never closed; add the )"
	case s.blocks > 0:
		return "BEGIN ATOMIC is never closed; add its END;"
	}
	return "the statement is not finished; end it with a semicolon"
}

func (s *scanner) take(next token) *Error {
	text := s.text[s.at:next.end]
	topLevel := s.isTopLevel()
	switch {
	case next.kind == space || next.kind == newline || next.kind == comment:
		if len(s.sql) > 0 {
			s.sql = append(s.sql, text...)
		}
		if len(s.sql) > 0 || len(s.piece) > 0 || text[0] == '/' {
			s.piece = append(s.piece, text...)
		}
	case strings.HasPrefix(s.text[s.at:], `\;`):
		next.end++
		s.gather(";", next)
	case text == `\` && (topLevel || isLocalCommand(s.text, s.at)):
		return s.command()
	default:
		s.gather(text, next)
		if text == ";" && topLevel {
			s.send(Query, "")
			s.lastActionEnd = next.end
		}
	}
	s.at = next.end
	return nil
}

func (s *scanner) gather(text string, next token) {
	if len(s.sql) == 0 {
		s.start = s.at
	}
	s.sql, s.piece = append(s.sql, text...), append(s.piece, text...)
	s.lastTokenEnd = next.end
	s.follow(text, next.kind)
}

// add gives the action the text that has been gathered for it.
func (s *scanner) add(action Action) {
	if action.IsInBranch = len(s.branches) > 0; len(s.sql) > 0 {
		action.Piece, s.piece = string(s.piece), nil
	}
	s.actions = append(s.actions, action)
}

// branch keeps track of an \if inside a statement. Each of its branches starts in the same parentheses.
func (s *scanner) branch(verb Verb) {
	switch last := len(s.branches) - 1; {
	case verb == If && (len(s.sql) > 0 || last >= 0):
		s.branches = append(s.branches, s.nesting)
	case last < 0:
	case verb == Elif || verb == Else:
		s.nesting = s.branches[last]
	case verb == Endif:
		s.branches = s.branches[:last]
	}
}

func (s *scanner) send(verb Verb, args string) {
	if len(s.sql) == 0 {
		s.start = s.at
	}
	s.add(Action{Verb: verb, SQL: strings.TrimSpace(string(s.sql)), Args: args, Offset: s.start})
	s.statement = statement{}
}

func (s *scanner) command() *Error {
	action, end, err := readCommand(s.text, s.at)
	if err != nil {
		return err
	}
	switch {
	case action.Sends():
		s.send(action.Verb, action.Args)
	case action.Verb != Background && action.Verb != Pause:
		s.add(action)
		s.branch(action.Verb)
		s.lastTokenEnd = end
	case len(s.sql) > 0:
		s.send(Query, "")
	case len(s.actions) == 0:
		return &Error{s.at, strings.Fields(s.text[s.at:end])[0] + " has no statement; put it after one, on the same line"}
	}
	if action.Verb == Pause || action.Verb == Next {
		s.stop, _ = ParseStop(action.Args)
		s.pauseStart, s.pauseEnd = s.at, len(strings.TrimRight(s.text[:end], " \t"))
	}
	s.isBackground = s.isBackground || action.Verb == Background
	s.at, s.lastActionEnd = end, end
	return nil
}
