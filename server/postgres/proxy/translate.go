package proxy

import (
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"lockstep/server/format/script"
	"lockstep/server/postgres/wire"
)

// Step is the next thing that a client does, with the text that does the same in a scenario.
type Step struct {
	Kind Kind
	// Input is what a Statement is shown as, and what a Preparation is if it waits or fails. Others have none.
	Input script.Input
	// At is when the client sent it.
	At time.Time

	request wire.Request
	// uses counts the messages of its piece that it disposes of.
	uses int
	// bound is the portal that it makes, if any.
	bound *portal
}

// Kind says what a step can do to others.
type Kind int

// The kinds of step.
const (
	Statement Kind = iota
	// Preparation is a Parse, a Bind or a Describe. It takes table locks, and may take the transaction's snapshot.
	Preparation
	// Housekeeping touches nothing but its own connection.
	Housekeeping
	// Unwritable does work that no step of a scenario can, such as a call on a large object.
	Unwritable
	Quit
)

// HasCopiedIn reports, once the step has ended, whether the client sent rows that its text does not have.
func (s *Step) HasCopiedIn() bool { return s.request.HasCopiedIn }

// translator follows what a connection has prepared, and whether it is in a pipeline's transaction.
type translator struct {
	// Application is the application_name. JDBC sets it after its login, among other settings that are no steps.
	Application string
	// hasBegun is true from the first statement that is none of those.
	hasBegun bool
	catalog
	// settings are those of the login that are yet to be shown.
	settings []string
	// sent is the step whose outcome is yet to be taken in. runsMessages is false if it was only for show.
	sent         *Step
	runsMessages bool
	// isImplicit is true between the BEGIN and the COMMIT that stand for a pipeline's transaction.
	isImplicit bool
	// isSkipping is true from an error to the client's Sync.
	isSkipping bool
	// names counts the cursors and statements that have been given one.
	names int
}

func newTranslator(settings map[string]string) translator {
	return translator{Application: settings["application_name"], catalog: newCatalog(), settings: settingSteps(settings)}
}

// settle takes in how the last step went.
func (t *translator) settle(isInTransaction bool) {
	if step := t.sent; step != nil {
		t.sent, t.isImplicit, t.isSkipping = nil, step.request.IsImplicit, step.request.SkipsToSync
		t.learn(step, isInTransaction)
	}
}

func shownAs(sql, tag string) *Step {
	return &Step{Input: script.StepOf(sql), request: wire.Request{Tag: tag}}
}

// sending gives the step these messages.
func (s *Step) sending(messages piece) *Step {
	s.request.Messages, s.uses = messages, len(messages)
	return s
}

// translate gives the step that the piece starts with.
func (t *translator) translate(p piece, isInTransaction bool) *Step {
	last := p[len(p)-1]
	switch {
	case len(t.settings) > 0:
		step := shownAs(t.settings[0], "SET")
		t.settings = t.settings[1:]
		return step
	case t.isSkipping:
		step := &Step{Kind: Housekeeping}
		if t.isImplicit {
			step = shownAs("ROLLBACK", "ROLLBACK")
		}
		step.request.Messages, step.uses = piece{last}, len(p)
		return step
	case t.isImplicit && p[0].Type() == wire.SyncMessage:
		return shownAs("COMMIT", "COMMIT").sending(p)
	case t.isImplicit && p[0].EndsWithReady():
		// A simple query would commit the pipeline's work with its own.
		return (&Step{Kind: Unwritable}).sending(p)
	case last.Type() == wire.FunctionMessage:
		return (&Step{Kind: Unwritable}).sending(p)
	case last.Type() == wire.QueryMessage:
		return t.statement(last.Decoded.(*pgproto3.Query).String, "").sending(p)
	case t.isImplicit && p.isSynced():
		p = p[:len(p)-1]
	}
	return t.translateExtended(p, isInTransaction)
}

func (t *translator) translateExtended(p piece, isInTransaction bool) *Step {
	target, execute := t.portalOf(p), find[*pgproto3.Execute](p)
	if target == nil {
		step := t.preparation(p).sending(p)
		step.request.IsImplicit = t.isImplicit
		return step
	}
	words := target.opening
	isCopy := words.StartWith("copy")
	if !isInTransaction && !p.isSynced() && !isCopy && len(words) > 0 && script.NeedsBegin(target.sql) {
		step := shownAs("BEGIN", "BEGIN")
		step.request.IsImplicit = true
		return step
	}
	isBinding := find[*pgproto3.Bind](p) != nil
	controlsTransaction := words.StartWith("begin", "start", "commit", "end", "rollback", "abort", "prepare transaction")
	var step *Step
	switch {
	case isBinding && isInTransaction && target.canBeCursor() && (execute == nil || execute.MaxRows > 0):
		t.names++
		target.cursor = fmt.Sprint("cursor_", t.names)
		step = shownAs("DECLARE "+target.cursor+" CURSOR FOR "+target.sql, "DECLARE CURSOR")
		if execute != nil {
			p = p[:slices.IndexFunc(p, func(m *wire.ClientMessage) bool { return m.Type() == wire.ExecuteMessage })]
		}
	case execute == nil:
		step = t.preparation(p)
	case target.cursor != "":
		step = shownAs(fetch(target.cursor, execute.MaxRows), "")
		step.request.IsFetch = true
	case target.hasRun, t.isImplicit && words.StartWith("begin", "start"):
		// A statement that writes has done so at its first Execute, and a pipeline's BEGIN has been shown.
		step = &Step{Kind: Housekeeping}
		if words.StartWith("select", "with", "(", "fetch", "execute") {
			step.Kind = Unwritable
		}
	default:
		step = t.statement(target.sql, target.source)
	}
	target.hasRun = target.hasRun || execute != nil
	step.request.SQL, step.request.IsCopy = target.source, isCopy
	step.request.IsImplicit = t.isImplicit && (!controlsTransaction || execute == nil)
	if isBinding {
		step.bound = target
	}
	return step.sending(p)
}

func fetch(cursor string, rows uint32) string {
	if int32(rows) <= 0 {
		return "FETCH ALL FROM " + cursor
	}
	return fmt.Sprint("FETCH ", rows, " FROM ", cursor)
}

// statement takes the text that was sent, if that is not the one to show.
func (t *translator) statement(sql, source string) *Step {
	step := shownAs(sql, "")
	if step.request.SQL = source; source == "" {
		step.request.SQL = sql
	}
	var setting, value string
	if !t.hasBegun {
		setting, value = HarmlessSet(sql)
	}
	if setting == "application_name" {
		t.Application = value
	}
	if setting != "" || len(step.Input.Actions) == 0 || t.isDeallocation(sql) {
		step.Kind, step.Input = Housekeeping, script.Input{}
	} else {
		t.hasBegun = true
	}
	return step
}

// preparation is a piece that runs no statement.
func (t *translator) preparation(p piece) *Step {
	parse := find[*pgproto3.Parse](p)
	switch {
	case parse != nil:
		t.names++
		step := shownAs(t.prepareSQL(fmt.Sprint("statement_", t.names), parse), "PREPARE")
		step.Kind, step.request.SQL = Preparation, parse.Query
		return step
	case find[*pgproto3.Bind](p) != nil, find[*pgproto3.Describe](p) != nil:
		return &Step{Kind: Preparation}
	}
	return &Step{Kind: Housekeeping}
}
