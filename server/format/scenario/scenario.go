// Package scenario turns Markdown into steps. It does no I/O of its own; docs/format.md is its grammar.
package scenario

import (
	"slices"
	"strings"

	"lockstep/server/format/script"
)

// Limits of one file.
const (
	MaxFileBytes = 1 << 20
	MaxSessions  = script.MaxSessions
)

// File is one Markdown file. It has no scenarios if it has no lockstep block.
type File struct {
	// Source is the decoded text, with LF line ends.
	Source string
	// Title is the first level-one heading, else the front matter's title.
	Title     string
	Scenarios []*Scenario
	// Included names the files that its setups read, by their paths in the Folder's Reach.
	Included []string

	including   []includingBlock
	includedSum string
}

// Scenario is what runs on one fresh server.
type Scenario struct {
	Line      int
	Requires  int
	Databases []string
	Cluster
	// Setup has the statements of an included file in place of its \i.
	Setup []Query
	// PassedOver is what was left out of Setup as it was read. A run may pass over more of a dump.
	PassedOver Omissions
	// Sessions are those that the front matter labels, in its order, then the others as they appear.
	Sessions []Session
	Steps    []Step
	// Blocks divide Steps as the file does.
	Blocks []Block
	// Closing is the Markdown after the last block of steps.
	Closing string
	Claims  []Claim
	// Challenge is nil for an ordinary scenario.
	Challenge *Challenge
	// Variants are a challenge's further sets of data. Variant is the one that InVariant has put in, from 1.
	Variants []Variant
	Variant  int
	// HasWorker is true for a challenge that WithWorker has completed, and workerAt is then the index of the worker's first step.
	HasWorker bool
	workerAt  int
	// lacksBlock and lacksStep say that one could not be read. What spans them is not checked, since it would be blamed wrongly.
	lacksBlock, lacksStep bool
	// Limited are the sessions that connect as WorkerRole.
	Limited []string
	// WholeStatements keeps a search from stopping inside a step.
	WholeStatements bool
	// MayCrash are the sessions of which a search cuts one's connection, after any of its turns.
	MayCrash []string
	// MaxOrders is the budget of a search, or 0 for the default.
	MaxOrders int
	// openingComments wait here until the sessions are known.
	openingComments []openingComment
}

// Session is one named connection.
type Session struct {
	Name  string
	Label string
}

// Query is one statement of plain SQL and the line that it starts on.
type Query struct {
	// Line is that of the \i for a statement from another file, which File and FileLine then name.
	Line     int
	SQL      string
	File     string
	FileLine int
	// Rows is nil unless the statement is COPY ... FROM stdin.
	Rows *Rows
	// IsDumped is true if pg_dump wrote the statement.
	IsDumped bool
}

// Fault is an error this many lines below the statement's first.
func (q Query) Fault(below int, message string) *Error {
	if q.File == "" {
		return &Error{Line: q.Line + below, Message: message}
	}
	return errorAt(q.Line, "%s:%d: %s", q.File, q.FileLine+below, message)
}

// Block is one fence of steps and the story before it.
type Block struct {
	// Story is the Markdown since the previous block, less the title, the setup and the prediction.
	Story string
	// Prediction is about the block's first step. It may be nil.
	Prediction *Prediction
	// Steps[First:End] of the scenario are in this block.
	First, End int
	Fence      Fence
	// IsWorker is true if each worker runs the block. It holds no output, and its Story ends with its code.
	IsWorker bool
}

// Fence says where a block stands in the file.
type Fence struct {
	// Open and Close are the lines of the two fence markers.
	Open, Close int
	// Marker is the opening run of backticks or tildes.
	Marker string
	// Indent is what stands before each line of a block in a list or a quote.
	Indent string
}

// Step is what one session is given at one turn.
type Step struct {
	Session string
	script.Input
	// Line and LastLine span the step's own text.
	Line, LastLine int
	// Expected holds every line, blank ones too, from LastLine to the next step.
	Expected []string
	// IsUnwritten is true if any output will do: for a worker's step, and a later one that shows none.
	IsUnwritten bool
}

// Written is the expected output without the blank lines around it.
func (s Step) Written() string {
	return strings.Trim(strings.TrimRight(strings.Join(s.Expected, "\n"), " \t\n"), "\n")
}

// Headline is the prompt and the start of the step, for a message.
func (s Step) Headline() string { return s.Session + "> " + Abridged(s.Text) }

// Abridged is the start of some SQL, on one line.
func Abridged(sql string) string {
	text := []rune(strings.Join(strings.Fields(sql), " "))
	if len(text) > 60 {
		text = append(text[:59], '…')
	}
	return string(text)
}

// NextStepOf returns the index of the session's first step at or after from, or -1.
func (s *Scenario) NextStepOf(session string, from int) int {
	for i := from; i < len(s.Steps); i++ {
		if s.Steps[i].Session == session {
			return i
		}
	}
	return -1
}

// SQL gives the text of the setup, the steps and the claims.
func (s *Scenario) SQL() (all []string) {
	for _, query := range s.Setup {
		all = append(all, query.searchable())
	}
	for _, step := range s.Steps {
		all = append(all, step.Text)
	}
	for _, claim := range s.Claims {
		all = append(all, claim.SQL)
	}
	for _, variant := range s.Variants {
		all = append(all, (&Scenario{Setup: variant.Setup, Steps: variant.Steps}).SQL()...)
	}
	return all
}

// NeedsGates reports whether only a server with gates can run the steps as they are written.
func (s *Scenario) NeedsGates() bool {
	return len(s.Limited) > 0 || slices.ContainsFunc(s.Steps, Step.NeedsGates)
}
