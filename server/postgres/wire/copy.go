package wire

import "github.com/jackc/pgx/v5/pgproto3"

// CopyFrom sends a COPY ... FROM STDIN with its rows, which the server drops if it refuses the statement.
// A slow server may hold the rows up, so they go from a goroutine. Call sent after the answer, or after Close.
func (c *Conn) CopyFrom(sql, rows string) (sent func()) {
	c.sendsRows.Store(true)
	done := make(chan struct{})
	go func() {
		defer close(done)
		c.write(&pgproto3.Query{String: sql}, &pgproto3.CopyData{Data: []byte(rows)}, &pgproto3.CopyDone{})
	}()
	return func() {
		<-done
		c.sendsRows.Store(false)
	}
}
