package script

import (
	"slices"
	"strings"
)

// MaxSessions is how many sessions can take part in one run.
const MaxSessions = 8

// Input is one step: the text up to the end of the first line on which its SQL is complete.
type Input struct {
	// Text is the step as it was written.
	Text string
	// Complete is Text with the last semicolon put in, if it was left out.
	Complete string
	Actions  []Action
	// IsBackground is true if the step ends while what it set off still runs.
	IsBackground bool
	// Stop is that of its \pause or \next.
	Stop Stop
}

// Action is one statement or command. Variables are still to be filled in.
type Action struct {
	Verb Verb
	// SQL is for an action that sends: its statement, with the text of every branch and no leading comment.
	// If it is empty, the session's last statement is sent again.
	SQL string
	// Piece is the part of a statement that stands between the action before and this one.
	// What is sent is made of the pieces in the branches that are taken.
	Piece string
	// IsInBranch is true from after an \if inside a statement up to its \endif.
	IsInBranch bool
	// Args is the rest of a command.
	Args string
	// Offset is where the action starts in the scanned text.
	Offset int
}

// Sends reports whether the action is a statement for the server.
func (a Action) Sends() bool {
	return a.Verb == Query || a.Verb == Store || a.Verb == QueryExpanded || a.Verb == Execute
}

// Is reports whether the step is one of these commands and nothing else.
func (in Input) Is(verbs ...Verb) bool {
	return len(in.Actions) == 1 && slices.Contains(verbs, in.Actions[0].Verb)
}

// Has reports whether one of these commands is in the step.
func (in Input) Has(verbs ...Verb) bool {
	return slices.ContainsFunc(in.Actions, func(action Action) bool { return slices.Contains(verbs, action.Verb) })
}

// IsAboutEarlier reports whether the step acts on what its session sent before, so that a busy session can take it.
func (in Input) IsAboutEarlier() bool { return in.Is(Wait, Cancel, Crash) }

// CountStatements gives the number that the step sends.
func (in Input) CountStatements() (count int) {
	for _, action := range in.Actions {
		if action.Sends() {
			count++
		}
	}
	return count
}

// AwaitsDisconnect reports whether the step is \wait disconnect.
func (in Input) AwaitsDisconnect() bool { return in.Is(Wait) && in.Actions[0].Args != "" }

// InBackground is the step's complete text with \background, which goes before a comment.
func (in Input) InBackground() string {
	s := scanner{text: in.Complete}
	if _, fault := s.step(); fault != nil || in.IsBackground {
		return in.Complete
	}
	return strings.TrimRight(s.text[:s.lastActionEnd], " \t") + ` \background` + s.text[s.lastActionEnd:]
}
