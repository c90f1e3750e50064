package wire

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"lockstep/server/protocol"
)

// MaxMessageBytes is the limit of one message.
const MaxMessageBytes = 16 << 20

// Limits of the answer to one query.
const (
	maxRows          = 5000
	maxResultBytes   = 2 << 20
	maxNotices       = 1000
	maxVerbatimBytes = 256 << 20
	// cellBytes is roughly what holding a value or a notice costs, besides its text.
	cellBytes = 32
)

const (
	voidOID  = 2278
	moneyOID = 790
)

var noCopyIn = &pgproto3.CopyFail{Message: "Lockstep has no standard input; use INSERT"}

// reader turns a backend's messages into whole results.
type reader struct {
	conn       *Conn
	inbox      *Inbox
	isVerbatim bool
	result     protocol.Result
	copied     *strings.Builder
	fatal      *protocol.Error
	// These count since the last ReadyForQuery.
	bytes, notices, gates int
	// isInPieces is true once a query has been suspended.
	isInPieces bool
	// textOf, if set, reads a value. sql, if set, is the text that an error's position refers to.
	textOf func(column int, value []byte) string
	sql    string
}

func (r *reader) post(message Message) { r.inbox.post(r.conn, message) }

func (r *reader) run() {
	r.receiveAll(r.conn.stream, MaxMessageBytes, r.read)
	r.post(Closed{r.fatal})
}

// receiveAll returns once the connection is closed. A limit of 0 is none.
func (r *reader) receiveAll(from io.Reader, limit int, read func(pgproto3.BackendMessage)) {
	frontend := pgproto3.NewFrontend(from, nil)
	frontend.SetMaxBodyLen(limit)
	var err error
	for err == nil {
		var message pgproto3.BackendMessage
		if message, err = frontend.Receive(); err == nil {
			read(message)
		}
	}
	if _, isTooLarge := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); isTooLarge {
		r.giveUp("a row or message", limit)
	}
	_ = r.conn.stream.Close()
}

func (r *reader) giveUp(what string, limit int) {
	message := fmt.Sprintf("%s is larger than %d MiB, so the connection was closed", what, limit>>20)
	r.fatal = &protocol.Error{Report: protocol.Report{Severity: "FATAL", Message: message, Limit: protocol.LimitOutput}}
	_ = r.conn.stream.Close()
}

func (r *reader) read(message pgproto3.BackendMessage) {
	switch m := message.(type) {
	case *pgproto3.RowDescription:
		r.result = protocol.Result{IsTable: true}
		for _, field := range m.Fields {
			r.result.Columns = append(r.result.Columns, string(field.Name))
			r.result.Types = append(r.result.Types, valueType(field.DataTypeOID))
		}
		if r.isVerbatim {
			r.post(RowsBegin{})
		}
	case *pgproto3.DataRow:
		r.addRow(m.Values)
	case *pgproto3.CopyInResponse:
		r.beginCopy(true)
	case *pgproto3.CopyOutResponse:
		r.beginCopy(false)
	case *pgproto3.CopyData:
		if r.copied != nil && r.admit(len(m.Data), 0) {
			r.copied.Write(m.Data)
		}
	case *pgproto3.CommandComplete:
		r.complete(string(m.CommandTag))
	case *pgproto3.EmptyQueryResponse:
		r.complete("")
	case *pgproto3.ErrorResponse:
		r.dropRows()
		failure := protocol.Error{Report: report(m)}
		if failure.Position > 0 {
			failure.Query = r.sql
		}
		if failure.Severity == "ERROR" {
			r.post(failure)
		} else {
			r.fatal = cmp.Or(r.fatal, &failure) // a pooler adds one of its own
		}
	case *pgproto3.NoticeResponse:
		if !r.readGate(m) && !r.readTap(m) {
			r.postNotice(protocol.Notice{Report: report((*pgproto3.ErrorResponse)(m))}, len(m.Message)+len(m.Detail)+len(m.Hint)+len(m.Where))
		}
	case *pgproto3.ParameterStatus:
		if m.Name == "client_encoding" {
			r.conn.encoding.Store(m.Value)
		}
	case *pgproto3.PortalSuspended:
		r.isInPieces = true
	case *pgproto3.CloseComplete:
		r.post(Flushed{})
	case *pgproto3.NotificationResponse:
		r.postNotice(protocol.Notification{Channel: m.Channel, Payload: m.Payload, SenderPID: m.PID}, len(m.Payload))
	case *pgproto3.ReadyForQuery:
		r.bytes, r.notices, r.gates, r.isInPieces = 0, 0, 0, false
		r.post(Ready(m.TxStatus))
	}
}

func (r *reader) beginCopy(isInward bool) {
	switch {
	case r.isVerbatim:
		r.post(CopyBegins{isInward})
	case isInward && r.conn.sendsRows.Load():
	case isInward && r.conn.isExtended.Load():
		r.conn.write(noCopyIn, &pgproto3.Sync{}) // the COPY has swallowed the first Sync
	case isInward:
		r.conn.write(noCopyIn)
	default:
		r.copied = &strings.Builder{}
	}
}

// admit reports whether one more row fits. If not, it counts as omitted, or ends a verbatim connection.
func (r *reader) admit(size, cells int) bool {
	r.bytes += size + cells
	if r.isVerbatim {
		r.bytes += cells * cellBytes
		if r.bytes > maxVerbatimBytes {
			r.giveUp("the answer", maxVerbatimBytes)
		}
		return r.bytes <= maxVerbatimBytes
	}
	if r.bytes > maxResultBytes || len(r.result.Rows) == maxRows {
		r.result.Omitted++
		return false
	}
	return true
}

func (r *reader) addRow(values [][]byte) {
	size := 0
	for _, value := range values {
		size += len(value)
	}
	if !r.admit(size, len(values)) {
		return
	}
	row := make([]*string, len(values))
	for i, value := range values {
		switch {
		case value == nil:
		case r.textOf != nil:
			row[i] = new(r.textOf(i, value))
		default:
			row[i] = new(string(value))
		}
	}
	r.result.Rows = append(r.result.Rows, row)
}

func (r *reader) complete(tag string) {
	result := r.result
	if r.copied != nil {
		if result.Omitted > 0 {
			fmt.Fprintf(r.copied, "-- %d more rows are not shown\n", result.Omitted)
		}
		r.post(protocol.Echo{Text: strings.TrimSuffix(r.copied.String(), "\n")})
	} else {
		result.Tag = tag
		if r.isInPieces {
			result.Tag = fmt.Sprint("SELECT ", len(result.Rows)+result.Omitted) // the server counts only the last piece
		}
		// Frames carry empty lists, never null.
		result.Columns, result.Types, result.Rows = orEmpty(result.Columns), orEmpty(result.Types), orEmpty(result.Rows)
		r.post(result)
	}
	r.dropRows()
}

func (r *reader) dropRows() { r.result, r.copied = protocol.Result{}, nil }

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func (r *reader) postNotice(notice Message, size int) {
	if r.isVerbatim {
		if r.admit(size, 1) {
			r.post(notice)
		}
		return
	}
	if r.notices > maxNotices {
		return
	}
	r.notices++
	r.bytes += size
	if r.notices > maxNotices || r.bytes > maxResultBytes {
		r.notices = maxNotices + 1
		const format = "Lockstep shows at most %d notices and %d MiB for one statement; the rest are dropped"
		message := fmt.Sprintf(format, maxNotices, maxResultBytes>>20)
		notice = protocol.Notice{Report: protocol.Report{Severity: "WARNING", Message: message, Limit: protocol.LimitNotices}}
	}
	r.post(notice)
}

func report(m *pgproto3.ErrorResponse) protocol.Report {
	r := protocol.Report{
		Severity: cmp.Or(m.SeverityUnlocalized, m.Severity), Code: m.Code, Message: m.Message, Detail: m.Detail, Hint: m.Hint,
		Context:  withoutGates(m.Where),
		Position: int(m.Position), InternalQuery: m.InternalQuery, InternalPosition: int(m.InternalPosition),
		Source: protocol.Source{
			Schema: m.SchemaName, Table: m.TableName, Column: m.ColumnName, DataType: m.DataTypeName, Constraint: m.ConstraintName,
			Routine: m.Routine, File: m.File, Line: int(m.Line),
		},
	}
	switch {
	case m.Code == "53200":
		r.Limit = protocol.LimitMemory
	// A file that is too large has no code of its own, but comes from the storage manager.
	case m.Code == "53100", m.Code == "53400", m.Code == "XX000" && m.File == "md.c":
		r.Limit = protocol.LimitDisk
	}
	return r
}

// valueType calls a number whatever psql aligns to the right.
func valueType(oid uint32) protocol.ValueType {
	switch oid {
	case pgtype.BoolOID:
		return protocol.Bool
	case voidOID:
		return protocol.Void
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID,
		pgtype.OIDOID, pgtype.XIDOID, pgtype.XID8OID, pgtype.CIDOID, moneyOID:
		return protocol.Number
	}
	return protocol.Text
}
