package run

import (
	"context"
	"time"

	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// sideConnection is a learner's connection that is no session. It runs the setup and the claims.
type sideConnection struct {
	conn        *wire.Conn
	inbox       *wire.Inbox
	transaction wire.Ready
	// passedOver is what the last setup could not do of a dump.
	passedOver scenario.Omissions
}

func (c *sideConnection) close() {
	if c.conn != nil {
		c.conn.Close()
	}
	c.conn = nil
}

// quit returns once the backend has gone.
func (c *sideConnection) quit(ctx context.Context) {
	if c.conn != nil {
		c.conn.Leave(ctx)
	}
	c.conn = nil
}

// Query sends SQL outside the sessions and returns its last result. An error of PostgreSQL's is a *wire.Error.
// EndQueries follows the last one.
func (r *Run) Query(ctx context.Context, sql string) (protocol.Result, error) {
	return r.send(ctx, scenario.Query{SQL: sql})
}

func (r *Run) send(ctx context.Context, query scenario.Query) (result protocol.Result, err error) {
	c := &r.side
	if c.conn == nil {
		config, err := r.box.Newest().SessionConfig(sandbox.Database, "lockstep setup")
		if err != nil {
			return result, err
		}
		c.inbox = wire.NewInbox()
		if c.conn, err = wire.Dial(ctx, config, c.inbox, false); err != nil {
			return result, err
		}
	}
	if query.Rows == nil {
		c.conn.Query(query.SQL, nil)
		return r.awaitAnswer(ctx)
	}
	sent := c.conn.CopyFrom(query.SQL, query.Rows.Text)
	defer sent()
	if result, err = r.awaitAnswer(ctx); err != nil {
		c.close() // the server may no longer be reading
	}
	return result, err
}

func (r *Run) awaitAnswer(ctx context.Context) (result protocol.Result, err error) {
	c := &r.side
	var meter stage.Meter
	for tick := time.Tick(sandbox.MeasureEvery); ; {
		start := time.Now()
		select {
		case <-c.inbox.News():
		case <-tick:
		case <-ctx.Done():
			return result, context.Cause(ctx)
		}
		if overrun := r.stage.ChargeOutside(&meter, c.conn.PID, time.Since(start)); overrun != nil {
			return result, overrun
		}
		for _, delivery := range c.inbox.Take() {
			switch message := delivery.Message.(type) {
			case protocol.Result:
				result = message
			case protocol.Error:
				err = &wire.Error{Report: message.Report}
			case wire.Ready:
				c.transaction = message
				return result, err
			case wire.Closed:
				c.close()
				if message.Fatal == nil {
					return result, stage.ErrServerStopped
				}
				return result, &wire.Error{Report: message.Fatal.Report}
			}
		}
	}
}

// EndQueries leaves nothing of them but what they committed: no lock, no setting and, if a session could tell, no backend.
func (r *Run) EndQueries(ctx context.Context) {
	if r.side.conn != nil && r.Use >= Repeated && !r.needs.Connections {
		if _, err := r.Query(ctx, "DISCARD ALL"); err == nil {
			return
		}
	}
	r.side.quit(ctx)
}
