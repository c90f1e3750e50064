package httpd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"lockstep/server/format/scenario"
	"lockstep/server/live"
	"lockstep/server/protocol"
)

const (
	// maxFrameBytes leaves room for a whole scenario file, escaped.
	maxFrameBytes = 2 * scenario.MaxFileBytes
	// silenceDeadline is how long a client may leave our pings unanswered.
	silenceDeadline = 3 * pingInterval
)

var errClientLeft = errors.New("the client left")

// socket is an open websocket. It closes when its context ends, or its handler returns.
type socket struct {
	*outbox
	request *http.Request
	// ops gives each frame from the client.
	ops <-chan protocol.Op
}

// socketHandler uses a socket. Its error is the socket's last frame.
type socketHandler func(context.Context, socket) error

func (s *Server) socketFor(handle socketHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.openSocket(w, r, handle) }
}

func (s *Server) openSocket(w http.ResponseWriter, r *http.Request, handle socketHandler) {
	select {
	case s.sockets <- struct{}{}:
		defer func() { <-s.sockets }()
	default:
		message := fmt.Sprintf("This server has %d sockets open already. Try again in a moment.", cap(s.sockets))
		http.Error(w, message, http.StatusServiceUnavailable)
		return
	}
	// The upgrader has answered when it fails.
	conn, err := (&websocket.Upgrader{CheckOrigin: s.mayOpenSocket}).Upgrade(batchingWriter{w}, r, nil)
	if err != nil {
		return
	}
	ctx, end := context.WithCancelCause(r.Context())
	out := newOutbox(conn, end)
	// With room for a few, the reader still notices a client that sends an op and leaves while in line.
	ops := make(chan protocol.Op, 4)
	var tasks sync.WaitGroup
	tasks.Go(func() { out.run(r.URL.Query().Get("beat") == "1") })
	tasks.Go(func() { end(readOps(ctx, conn, ops)) })
	err = handle(ctx, socket{out, r, ops})
	if err != nil {
		refused := live.RefusalOf(err)
		refused.Fatal = true
		out.send(refused)
	}
	out.finish(ctx)
	end(err)
	tasks.Wait()
}

// answerProbe lets a page that has lost its run learn that the server is back, without taking a sandbox.
func answerProbe(_ context.Context, on socket) error {
	on.send(protocol.Beat{})
	return nil
}

// readOps is the socket's only reader. It returns when the socket closes or ctx ends.
func readOps(ctx context.Context, conn *websocket.Conn, ops chan<- protocol.Op) error {
	conn.SetReadLimit(16 * maxFrameBytes)
	extendDeadline := func(string) error { return conn.SetReadDeadline(time.Now().Add(silenceDeadline)) }
	conn.SetPongHandler(extendDeadline)
	for extendDeadline("") == nil {
		_, reader, err := conn.NextReader()
		if err != nil {
			break
		}
		frame, err := io.ReadAll(io.LimitReader(reader, maxFrameBytes+1))
		if err != nil {
			break
		}
		op := protocol.Op{Fault: fmt.Sprintf("a frame is at most %d MiB", maxFrameBytes>>20)}
		if len(frame) <= maxFrameBytes {
			op = protocol.DecodeOp(frame)
		}
		select {
		case ops <- op:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return errClientLeft
}
