package psql

import (
	"context"
	"strconv"
	"strings"

	"lockstep/server/format/script"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

const undefinedParameter = "42P02"

// BindAdvice follows the error of a statement that has $1 and no values.
const BindAdvice = `give $1, $2 and so on their values with \bind in place of the semicolon, as in SELECT $1 \bind 42 \g`

// Receive reports what the backend said, and keeps the variables up with it.
func (l *Lane) Receive(ctx context.Context, message wire.Message) error {
	switch m := message.(type) {
	case protocol.Result:
		l.receiveResult(m)
	case protocol.Error:
		l.receiveError(m)
	case protocol.Notice:
		if m.Limit == protocol.LimitRunningTime {
			l.dropStatements()
		}
		l.stage.Emit(m)
	case protocol.Frame:
		l.stage.Emit(m)
	case wire.Ready:
		if l.signals {
			l.HoldForSignals()
		}
		l.endQuery()
		l.current, l.signals = nil, false
	case wire.Closed:
		interrupted := l.current
		l.current, l.signals, l.sending = nil, false, sending{}
		if isLeaving(interrupted) {
			return l.afterLeaving(ctx, *interrupted)
		}
		// The step that shows the FATAL sends nothing more: this one, or else the next.
		l.isLost = interrupted == nil || l.HasMore()
	}
	return nil
}

func (l *Lane) receiveResult(result protocol.Result) {
	q := l.sent
	if q == nil || q.kind == preparation || q.kind == closing {
		return
	}
	result.Display = l.display
	switch {
	case q.kind == catalog:
		q.results = append(q.results, result)
		return
	case q.kind == rollback:
		l.stage.Emit(result)
		return
	case q.Verb == script.QueryExpanded:
		result.Display.IsExpanded = true
	}
	l.noteResult(result)
	l.noteSavepointUse(result.Tag)
	if q.Verb == script.Execute {
		// Of several results, \gexec takes the last.
		if l.showHeldResult(); result.IsTable && l.execution != nil {
			l.execution.result = &result
			return
		}
	}
	result.Stored = q.Verb == script.Store && result.IsTable
	if !result.Stored || l.store(result, strings.Join(l.variables.Arguments(q.Args), "")) {
		l.stage.Emit(result)
	}
}

func (l *Lane) receiveError(failure protocol.Error) {
	l.lastError = new(failure.Report)
	if q := l.sent; q != nil {
		q.hasFailed = true
		if q.Verb == script.Execute {
			l.showHeldResult()
		}
		if q.kind == preparation && len(l.outbox) > 0 {
			l.outbox = l.outbox[1:] // the statement that it was for
		}
	}
	if l.execution != nil {
		l.execution.hasFailed = true
	}
	l.noteError(failure)
	l.stage.Emit(failure)
	// As a notice it is printed, and a file need not have it.
	if l.LacksParameters(failure) {
		l.stage.Emit(protocol.Notice{Report: protocol.Report{Origin: l.Origin(), Severity: "NOTICE", Message: BindAdvice}})
	}
	l.afterError(failure)
}

// LacksParameters reports whether the error that is being emitted is for want of \bind.
func (l *Lane) LacksParameters(failure protocol.Error) bool {
	q := l.sent
	return failure.Code == undefinedParameter && q != nil && q.parameters == nil && script.WordsOf(q.sql).TakeParameters()
}

func (l *Lane) noteResult(result protocol.Result) {
	count := result.Tag[strings.LastIndexByte(result.Tag, ' ')+1:]
	if _, err := strconv.ParseUint(count, 10, 64); err != nil {
		count = "0"
	}
	l.variables["ERROR"], l.variables["SQLSTATE"], l.variables["ROW_COUNT"] = "false", "00000", count
	if result.Tag != "" && (!result.IsTable || !strings.HasPrefix(result.Tag, "SELECT")) {
		l.variables["LASTOID"] = "0" // no table has had oids since PostgreSQL 12
	}
}

func (l *Lane) warn(message string) {
	l.stage.Emit(protocol.Notice{Report: protocol.Report{Origin: l.Origin(), Severity: "WARNING", Message: message}})
}

func (l *Lane) noteError(failure protocol.Error) {
	l.variables["ERROR"], l.variables["SQLSTATE"], l.variables["ROW_COUNT"] = "true", failure.Code, "0"
	l.variables["LAST_ERROR_SQLSTATE"], l.variables["LAST_ERROR_MESSAGE"] = failure.Code, failure.Message
}

// store does the work of \gset.
func (l *Lane) store(result protocol.Result, prefix string) bool {
	switch count := len(result.Rows) + result.Omitted; {
	case count == 0:
		l.noteError(l.fail(`no rows returned for \gset`))
		return false
	case count > 1:
		l.noteError(l.fail(`more than one row returned for \gset`))
		return false
	case result.Omitted > 0:
		l.noteError(l.fail(`the row is too large for \gset`))
		return false
	}
	for i, value := range result.Rows[0] {
		switch name := prefix + result.Columns[i]; {
		case script.IsSpecial(name):
			l.warn(`attempt to \gset into specially treated variable "` + name + `" ignored`)
		case value == nil:
			delete(l.variables, name)
		case !l.setVariable(name, *value):
			return false
		}
	}
	return true
}
