// Package capture reads what people keep of their sessions: psql transcripts, and scripts whose statements are labelled.
// A server log is read into the same form. It does no I/O; docs/import.md says what it takes.
package capture

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
)

// Kind is what a text is. It is empty for one that cannot be imported.
type Kind string

// The kinds.
const (
	Spec       Kind = "spec"
	Transcript Kind = "transcript"
	Script     Kind = "script"
	Log        Kind = "log"
)

// MaxSteps is how many one capture may have.
const MaxSteps = 2000

// Capture is what some sessions sent, and what is known of how it went.
type Capture struct {
	Kind     Kind
	Sessions []scenario.Session
	// Setup is the SQL that stands before a script's first label, on the lines that it has there.
	Setup string
	Steps []Step
	// IsOrderOpen is true if each session's steps stand together, so that their order says nothing.
	IsOrderOpen bool
	// Summary says in words what happened, and Notes what was left out or assumed.
	Summary, Notes []string
	// Missing is what keeps the steps from being run. They are then only a draft.
	Missing []string
	// Advice says how to get a fuller record next time.
	Advice string
}

// Step is one step of a scenario, and what the source shows of it.
type Step struct {
	Place
	Session, SQL string
	// Shown is the output in a transcript. SharesOutput is true if it stands under the session's next step.
	Shown        []string
	SharesOutput bool
	// Error is the message with which a log says that it failed.
	Error string
	// Waits is true if the source says that it did.
	Waits bool
	// GivesUp marks the moment at which the session's wait was cancelled or timed out. It has no SQL.
	GivesUp bool
	// Expected is what a draft writes under the step.
	Expected string
}

// Place is a line of the source. File is empty if there is only one.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.File == "" {
		return fmt.Sprintf("line %d", p.Line)
	}
	return fmt.Sprintf("line %d of %s", p.Line, p.File)
}

// Fault is why a text cannot be imported. Its message says what is wrong, then what to do.
type Fault struct {
	Place
	Message string
}

func (f *Fault) Error() string { return fmt.Sprintf("%s: %s", f.Place, f.Message) }

// FaultAt makes a Fault.
func FaultAt(place Place, format string, args ...any) *Fault {
	return &Fault{place, fmt.Sprintf(format, args...)}
}

// Note adds a note, once.
func (c *Capture) Note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

// Add puts a step at the end, and adds its session if that is new.
func (c *Capture) Add(step Step) *Fault {
	if !c.has(step.Session) {
		if len(c.Sessions) == scenario.MaxSessions {
			return FaultAt(step.Place, "%s is a ninth session; a scenario has at most %d", step.Session, scenario.MaxSessions)
		}
		c.Sessions = append(c.Sessions, scenario.Session{Name: step.Session})
	}
	if len(c.Steps) == MaxSteps {
		return FaultAt(step.Place, "an import has at most %d steps; keep only those that matter", MaxSteps)
	}
	c.Steps = append(c.Steps, step)
	return nil
}

func (c *Capture) has(name string) bool {
	return slices.ContainsFunc(c.Sessions, func(session scenario.Session) bool { return session.Name == name })
}

var givingUp = regexp.MustCompile(`canceling statement due to (user request|lock timeout|statement timeout)`)

// IsGivingUp reports whether an error's message is that of a cancel or a timeout.
func IsGivingUp(message string) bool { return givingUp.MatchString(message) }

// InTransactionAfter reports whether a session is in a transaction block after one statement.
func InTransactionAfter(was bool, statement script.Words) bool {
	switch {
	case statement.StartWith("begin", "start transaction"):
		return true
	case statement.StartWith("rollback to", "rollback * to", "commit prepared", "rollback prepared"):
		return was
	case statement.StartWith("commit", "end", "rollback", "abort", "prepare transaction"):
		return statement.Mention("and chain")
	}
	return was
}

var colourCode = regexp.MustCompile(`\x1b\[[?\d;]*[a-zA-Z]`)

// Plain takes out what comes with text from a terminal or a web page: colour codes, and no-break spaces outside a line's quotes.
func Plain(text string) string {
	if !strings.ContainsAny(text, "\x1b\u00a0") {
		return text
	}
	var plain strings.Builder
	isQuoted := false
	for _, r := range colourCode.ReplaceAllString(text, "") {
		isQuoted = r != '\n' && isQuoted != (r == '\'')
		if r == '\u00a0' && !isQuoted {
			r = ' '
		}
		plain.WriteRune(r)
	}
	return plain.String()
}
