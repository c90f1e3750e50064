package psql

import (
	"time"

	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

const maxMadeStatements = 5000

// execution is a \gexec that is under way.
type execution struct {
	began time.Time
	// result is that of its query.
	result    *protocol.Result
	hasFailed bool
}

// showHeldResult shows a table that has turned out not to be the query's last result.
func (l *Lane) showHeldResult() {
	if e := l.execution; e != nil && e.result != nil {
		l.stage.Emit(*e.result)
		e.result = nil
	}
}

// queueMadeStatements takes the values row by row. They are sent as they are, with no variables or commands.
func (l *Lane) queueMadeStatements() {
	e := l.execution
	if e == nil || e.result == nil || e.hasFailed {
		return
	}
	var queries []query
	for _, row := range e.result.Rows {
		for _, value := range row {
			if value != nil {
				queries = append(queries, query{sql: *value, kind: made})
			}
		}
	}
	if e.result.Omitted > 0 || len(queries) > maxMadeStatements {
		e.hasFailed = true
		l.noteError(l.fail(`\gexec runs at most %d statements and 2 MiB of them, so none was run; return fewer`, maxMadeStatements))
		return
	}
	l.outbox = queries
}

func (l *Lane) endsExecution() bool { return l.execution != nil && len(l.outbox) == 0 }

// endExecution finishes the query of \gexec, after the statements that it made.
func (l *Lane) endExecution() {
	e := l.execution
	if l.execution = nil; e.result != nil {
		if e.hasFailed {
			l.variables["ERROR"] = "true"
		} else {
			l.noteResult(*e.result)
		}
		if script.WordsOf(e.result.Tag).StartWith("insert", "update", "delete", "merge") {
			l.stage.Emit(protocol.Result{
				Origin: l.Origin(), Columns: []string{}, Types: []protocol.ValueType{}, Rows: [][]*string{}, Tag: e.result.Tag,
			})
		}
	}
	l.showTime(e.began)
}
