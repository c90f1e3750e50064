package psql

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// One action can be several queries: those that psql puts around a statement, those that a variable holds,
// and those that \gexec makes.

const savepointName = "pg_psql_temporary_savepoint"

// query is one message to the server, with the action that says what becomes of its result.
type query struct {
	script.Action
	sql        string
	parameters []string
	kind       queryKind
	sentAt     time.Time
	hasFailed  bool
	description
}

type queryKind int

const (
	// statement is the script's own, and made one that \gexec got from the server.
	statement queryKind = iota
	made
	// preparation is the BEGIN or SAVEPOINT before one of those, and closing what ends the savepoint. Neither shows a result.
	preparation
	closing
	catalog
	// rollback is that of \endretry.
	rollback
)

// sending is what is left to do for the action under way.
type sending struct {
	// sent is the query that the backend has, or nil.
	sent      *query
	outbox    []query
	savepoint savepointState
	execution *execution
	// hasJustBegun is true from the BEGIN of AUTOCOMMIT off to the next query.
	hasJustBegun bool
}

// savepointState is that of ON_ERROR_ROLLBACK's.
type savepointState int

const (
	noSavepoint savepointState = iota
	savepointMade
	savepointUsed
	// savepointGone is after a statement that may have destroyed it, or made one that RELEASE would destroy.
	savepointGone
)

func (s *sending) isSending() bool {
	return len(s.outbox) > 0 || s.savepoint != noSavepoint || s.execution != nil
}

func (s *sending) mustCloseSavepoint() bool {
	return s.savepoint > savepointMade || s.savepoint == savepointMade && len(s.outbox) == 0
}

func (s *sending) noteSavepointUse(tag string) {
	if s.savepoint == savepointUsed && slices.Contains([]string{"COMMIT", "SAVEPOINT", "RELEASE", "ROLLBACK"}, tag) {
		s.savepoint = savepointGone
	}
}

// MakesSavepoints reports whether ON_ERROR_ROLLBACK is on.
func (l *Lane) MakesSavepoints() bool { return l.variables.IsOn(script.OnErrorRollback) }

// beginStatement puts what the action sends in the outbox.
func (l *Lane) beginStatement(ctx context.Context, action script.Action, args []string) error {
	parameters := l.parameters
	l.parameters = nil
	var filled script.Filled
	if action.Sends() {
		filled = l.buffer.Take()
	}
	switch {
	case filled.Problem != "":
		l.fail("%s", filled.Problem)
		return nil
	case l.isLost:
		l.skip(protocol.ConnectionLost)
		return nil
	}
	for _, warning := range filled.Warnings {
		l.warn(warning)
	}
	if !l.IsConnected() {
		if err := l.connect(ctx, l.Database); err != nil || !l.IsConnected() {
			return err
		}
	}
	if !action.Sends() {
		return l.send(ctx, l.catalogQuery(action, args))
	}
	for _, sql := range filled.Statements {
		l.lastSQL = cmp.Or(sql, l.lastSQL)
		l.outbox, parameters = append(l.outbox, query{sql: l.lastSQL, parameters: parameters}), nil
	}
	l.outbox[len(l.outbox)-1].Action = action
	return nil
}

// pausesBeforeQuery is the place between two queries of one action. There is none around a savepoint,
// since no other session can tell when it is made or ended: an error frees the statement's locks by itself.
func (l *Lane) pausesBeforeQuery() bool {
	if !l.hasJustSent || len(l.outbox) == 0 || l.mustCloseSavepoint() || l.endsExecution() {
		return false
	}
	if l.hasJustSent = false; l.hasJustBegun {
		return l.PausesBeforeStep("has sent BEGIN, about to send its statement", false)
	}
	return l.PausesBetween()
}

// sendNext does the next thing that isSending has left.
func (l *Lane) sendNext(ctx context.Context) error {
	switch {
	case l.mustCloseSavepoint():
		return l.closeSavepoint(ctx)
	case l.endsExecution():
		l.endExecution()
		return nil
	}
	next := l.outbox[0]
	switch {
	case !l.InTransaction() && !l.variables.IsOn(script.Autocommit) && script.NeedsBegin(next.sql):
		return l.send(ctx, query{sql: "BEGIN", kind: preparation})
	case l.InTransaction() && !l.IsAborted() && l.savepoint == noSavepoint && l.MakesSavepoints():
		l.savepoint = savepointMade
		return l.send(ctx, query{sql: "SAVEPOINT " + savepointName, kind: preparation})
	case l.savepoint == savepointMade:
		l.savepoint = savepointUsed
	}
	if l.outbox = l.outbox[1:]; next.Verb == script.Execute {
		l.execution = &execution{began: time.Now()}
	}
	return l.send(ctx, next)
}

func (l *Lane) closeSavepoint(ctx context.Context) error {
	state := l.savepoint
	switch l.savepoint = noSavepoint; {
	case l.IsAborted():
		return l.send(ctx, query{sql: "ROLLBACK TO " + savepointName, kind: closing})
	case l.InTransaction() && state != savepointGone:
		return l.send(ctx, query{sql: "RELEASE " + savepointName, kind: closing})
	}
	return nil
}

func (l *Lane) send(ctx context.Context, q query) error {
	words := script.WordsOf(q.sql)
	q.sentAt = time.Now()
	l.sent, l.current, l.signals = &q, &q.Action, words.Signal()
	// To a search, a savepoint is part of its statement.
	if isOwn := q.kind == preparation || q.kind == closing; !isOwn || !strings.HasSuffix(q.sql, savepointName) {
		l.hasJustSent, l.hasJustBegun = true, isOwn
		l.onSQL(q.sql, words)
	}
	return l.Query(ctx, q.sql, q.parameters)
}

// endQuery is called once the backend is ready again.
func (l *Lane) endQuery() {
	q := l.sent
	if l.sent = nil; q == nil {
		return
	}
	if l.hasLogin && l.encoding != l.Encoding() {
		l.encoding, l.variables["ENCODING"] = l.Encoding(), l.Encoding()
	}
	switch {
	case q.kind == preparation && q.hasFailed:
		l.savepoint = noSavepoint
	case q.kind == catalog:
		l.showCatalog(q)
	case q.Verb == script.Execute:
		l.queueMadeStatements()
	case q.kind == statement || q.kind == made:
		l.showTime(q.sentAt)
	}
}
