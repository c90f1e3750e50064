package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"lockstep/server/live"
	"lockstep/server/scenario"
)

const (
	maxSockets = 500
	// maxFrameBytes leaves room for a whole scenario file, escaped.
	maxFrameBytes = 2 * scenario.MaxFileBytes
	// silenceDeadline is how long a client may leave our pings unanswered.
	silenceDeadline = 3 * pingInterval
)

var errClientLeft = errors.New("the client left")

// conversation takes a socket's ops and sends its frames. The socket closes when it returns.
type conversation func(context.Context, live.Options, <-chan live.Op) error

func (s *Server) socketFor(converse conversation) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.openSocket(w, r, converse) }
}

func (s *Server) openSocket(w http.ResponseWriter, r *http.Request, converse conversation) {
	hasSeat := false
	select {
	case s.seats <- struct{}{}:
		hasSeat = true
		defer func() { <-s.seats }()
	default:
	}
	// The upgrader refuses an Origin other than our Host, and has answered when it fails.
	conn, err := (&websocket.Upgrader{}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	ctx, end := context.WithCancelCause(r.Context())
	out := newOutbox(conn, end)
	ops := make(chan live.Op)
	var tasks sync.WaitGroup
	tasks.Go(out.run)
	tasks.Go(func() { end(readOps(ctx, conn, ops)) })

	options := live.Options{Pool: s.pool, Turnstile: s.turnstile, WatchTables: r.URL.Query().Get("tables") == "1", Send: out.send}
	if options.Scenario, err = s.requestedScenario(r.URL.Query()); err == nil && !hasSeat {
		err = fmt.Errorf("all %d sandboxes are in use; try again in a moment", maxSockets)
	}
	if err == nil {
		err = converse(ctx, options, ops)
	}
	if err != nil {
		refused, _ := errors.AsType[live.Refused](err)
		out.send(live.Refused{Message: err.Error(), Line: refused.Line, Fatal: true})
	}
	out.finish(ctx)
	end(err)
	tasks.Wait()
}

func (s *Server) requestedScenario(query url.Values) (*scenario.Scenario, error) {
	id := query.Get("scenario")
	if id == "" {
		return nil, nil
	}
	entry := s.library.Find(id)
	switch {
	case entry == nil:
		return nil, fmt.Errorf("there is no scenario %.200q", id)
	case entry.Err != nil:
		return nil, live.Refused{Message: entry.Err.Message, Line: entry.Err.Line}
	}
	part, err := strconv.Atoi(cmp.Or(query.Get("part"), "1"))
	if err != nil || part < 1 || part > len(entry.File.Scenarios) {
		return nil, fmt.Errorf("part must be a number from 1 to %d", len(entry.File.Scenarios))
	}
	return entry.File.Scenarios[part-1], nil
}

// readOps is the socket's only reader. It returns when the socket closes or ctx ends.
func readOps(ctx context.Context, conn *websocket.Conn, ops chan<- live.Op) error {
	conn.SetReadLimit(16 * maxFrameBytes)
	stillThere := func(string) error { return conn.SetReadDeadline(time.Now().Add(silenceDeadline)) }
	conn.SetPongHandler(stillThere)
	for stillThere("") == nil {
		_, reader, err := conn.NextReader()
		if err != nil {
			break
		}
		frame, err := io.ReadAll(io.LimitReader(reader, maxFrameBytes+1))
		if err != nil {
			break
		}
		op := live.Op{Fault: fmt.Sprintf("a frame is at most %d MiB", maxFrameBytes>>20)}
		if len(frame) <= maxFrameBytes {
			op = live.DecodeOp(frame)
		}
		select {
		case ops <- op:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return errClientLeft
}
