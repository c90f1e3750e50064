package httpd

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"lockstep/server/protocol"
)

const (
	pingInterval = 20 * time.Second
	// beatInterval is for a page, which cannot see pings.
	beatInterval  = 2 * time.Second
	writeDeadline = 20 * time.Second
	// closeDeadline bounds the frames that are still to go when a run ends.
	closeDeadline  = time.Second
	maxUnsentBytes = 32 << 20
)

var errSlowClient = errors.New("the client does not read its frames")

// outbox is the socket's only writer. It never blocks a sender: a client that falls too far behind is dropped.
type outbox struct {
	conn      *websocket.Conn
	end       func(error)
	hasFrames chan struct{}
	finished  chan struct{}
	closed    chan struct{}

	mu     sync.Mutex
	frames [][]byte
	unsent int
}

func newOutbox(conn *websocket.Conn, end func(error)) *outbox {
	return &outbox{conn: conn, end: end, hasFrames: make(chan struct{}, 1), finished: make(chan struct{}), closed: make(chan struct{})}
}

func (o *outbox) send(event protocol.Frame) {
	o.sendFrame(protocol.Encode(event))
}

func (o *outbox) sendFrame(frame []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unsent += len(frame)
	if o.unsent > maxUnsentBytes {
		o.end(errSlowClient)
		return
	}
	o.frames = append(o.frames, frame)
	select {
	case o.hasFrames <- struct{}{}:
	default:
	}
}

// finish sends what is left, and closes the socket. Once ctx has ended, it waits for no more than closeDeadline.
func (o *outbox) finish(ctx context.Context) {
	close(o.finished)
	select {
	case <-o.closed:
	case <-ctx.Done():
	}
	select {
	case <-o.closed:
	case <-time.After(closeDeadline):
	}
	_ = o.conn.Close() // which also ends a write that is stuck
}

func (o *outbox) run(hasBeats bool) {
	defer close(o.closed)
	ping := time.NewTicker(pingInterval)
	defer ping.Stop()
	var beats <-chan time.Time
	if hasBeats {
		beats = time.Tick(beatInterval)
	}
	for {
		var err error
		select {
		case <-o.hasFrames:
			err = o.flush()
		case <-beats:
			o.send(protocol.Beat{})
		case <-ping.C:
			err = o.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(writeDeadline))
		case <-o.finished:
			if o.flush() == nil {
				_ = o.conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""))
			}
			return
		}
		if err != nil {
			o.end(errSlowClient)
			return
		}
	}
}

func (o *outbox) flush() error {
	o.mu.Lock()
	frames := o.frames
	o.frames, o.unsent = nil, 0
	o.mu.Unlock()
	return o.conn.NetConn().(*batchingConn).batch(func() error {
		for _, frame := range frames {
			_ = o.conn.SetWriteDeadline(time.Now().Add(writeDeadline)) // this only notes the time
			if err := o.conn.WriteMessage(websocket.TextMessage, frame); err != nil {
				return err
			}
		}
		return nil
	})
}
