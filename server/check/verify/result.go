package verify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lockstep/server/check/explore"
	"lockstep/server/engine/run"
	"lockstep/server/format/picture"
	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
	"lockstep/server/site/library"
)

// Result is the verdict on one scenario, or on a file that cannot be read.
type Result struct {
	Entry *library.Entry
	// Scenario is nil for a file that cannot be read.
	Scenario *scenario.Scenario
	// Version is that of the PostgreSQL that it was checked against.
	Version string
	// Skipped says why the scenario was not run.
	Skipped  string
	Failure  *Failure
	Duration time.Duration
	// PassedOver has a line for each kind of thing that the setup did not run.
	PassedOver []string
	// Coverage is what the search for its claims left out.
	protocol.Coverage
}

// Caveat says what a pass does not prove. It is empty for a failure.
func (r Result) Caveat() string {
	if r.Failure != nil {
		return ""
	}
	return explore.Caveat(r.Coverage)
}

// Part is the scenario's number in its file, from 1. It is 0 for a file that cannot be read.
func (r Result) Part() int {
	if r.Scenario == nil {
		return 0
	}
	return slices.Index(r.Entry.File.Scenarios, r.Scenario) + 1
}

// Name is the file's path, with the scenario's number if the file holds several.
func (r Result) Name() string {
	if r.Scenario != nil && len(r.Entry.File.Scenarios) > 1 {
		return fmt.Sprintf("%s (scenario %d)", r.Entry.Path, r.Part())
	}
	return r.Entry.Path
}

// Failure is a scenario that does not hold, at the line that says otherwise.
type Failure struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Expected, Actual and Diff are empty unless the output differs.
	Expected string `json:"expected,omitempty"`
	Actual   string `json:"actual,omitempty"`
	Diff     string `json:"diff,omitempty"`
	// Detail is more to read, printed as it is.
	Detail string `json:"detail,omitempty"`
	// Counterexample is the picture of an order that breaks a claim. It has no title yet.
	Counterexample *picture.Picture `json:"-"`
}

func (f *Failure) Error() string { return fmt.Sprintf("%d: %s", f.Line, f.Message) }

// PostgreSQL reads a no-break space as a letter, so its error quotes words that look right.
var errorWithNoBreakSpace = regexp.MustCompile(`\b42\w{3}: .*\x{a0}`)

func (f *Failure) nameHiddenCause() {
	if errorWithNoBreakSpace.MatchString(f.Message + "\n" + f.Actual) {
		f.Message += "; the SQL has a no-break space, so type an ordinary one in its place"
	}
}

// errorOfRank finds what no GRANT by a setup could allow.
var errorOfRank = regexp.MustCompile(`\b42501: ((must be( a)?|only) superuser|permission denied (to|for language|for function pg_))`)

func (f *Failure) suggestSuperuser() {
	isNew := errorOfRank.MatchString(f.Message+"\n"+f.Actual) && !strings.Contains(f.Expected, "42501")
	if isNew && !strings.Contains(f.Message, "--superuser") {
		f.Message += "; " + run.SuperuserAdvice
	}
}
