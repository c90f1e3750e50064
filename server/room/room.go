package room

import (
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"sync"
	"time"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
	"lockstep/server/site/lesson"
)

// The least time between two rounds of room frames, and between two saves that nobody waits for.
const (
	announceInterval = 50 * time.Millisecond
	saveInterval     = 100 * time.Millisecond
)

var errClosed = Refusal("this room is closed")

// Peer is the far end of a socket. Neither function may block.
type Peer struct {
	Address netip.Addr
	Send    func(frame []byte)
	// Dismiss closes the socket, and says why.
	Dismiss func(reason string)
}

// Visitor is someone who has shown a secret of this room.
type Visitor struct {
	// member is nil for the trainer.
	member *member
	// IsProjector marks a trainer's window that the whole room can see.
	IsProjector bool
	isTrainer   bool
}

// Room is safe for concurrent use. One mutex guards it and its runs, and is held across I/O only while an op is written.
type Room struct {
	registry *Registry
	life     context.Context
	end      context.CancelFunc
	// unannounced and unsaved each wake a goroutine after a change.
	unannounced, unsaved chan struct{}

	mu sync.Mutex
	state
	shared    map[string]*sharedRun
	listeners map[*listener]bool
	subjects  map[protocol.Subject]*material
	revision  int
	isClosed  bool

	// queueing guards edits, so that an op can join the next write while this one holds mu.
	queueing sync.Mutex
	edits    []*edit

	// saving is taken before mu.
	saving      sync.Mutex
	saved       int
	isDiscarded bool
}

// material is a scenario as the room first met it.
type material struct {
	scenario *scenario.Scenario
	lesson   *lesson.Lesson
}

func newRoom(g *Registry, s state) *Room {
	r := &Room{
		registry: g, state: s, unannounced: make(chan struct{}, 1), unsaved: make(chan struct{}, 1),
		shared: map[string]*sharedRun{}, listeners: map[*listener]bool{}, subjects: map[protocol.Subject]*material{},
	}
	r.life, r.end = context.WithCancel(g.life)
	g.tasks.Go(func() { r.afterChanges(r.unannounced, announceInterval, r.announce) })
	g.tasks.Go(func() {
		r.afterChanges(r.unsaved, saveInterval, func() {
			if err := r.save(); err != nil {
				slog.Error("a room could not be saved", "error", err)
			}
		})
	})
	return r
}

// afterChanges does work at once after a change, but only once in an interval, and once more at the end.
func (r *Room) afterChanges(changed <-chan struct{}, interval time.Duration, work func()) {
	for r.life.Err() == nil {
		select {
		case <-changed:
		case <-r.life.Done():
		}
		work()
		select {
		case <-time.After(interval):
		case <-r.life.Done():
			work()
		}
	}
}

func wake(sleeper chan<- struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}

// touch notes a change of the state.
func (r *Room) touch() {
	r.revision++
	wake(r.unannounced)
	wake(r.unsaved)
}

// delete is the trainer's op. It leaves the room as it is if its file stays.
func (r *Room) delete() error {
	r.registry.mu.Lock()
	defer r.registry.mu.Unlock()
	if r.registry.rooms[r.Code] != r {
		return errClosed
	}
	if err := os.Remove(r.registry.pathOf(r.Code)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return notStored(err)
	}
	delete(r.registry.rooms, r.Code)
	// A save may have been under way.
	if err := r.discard("the trainer has deleted this room"); err != nil {
		return notStored(err)
	}
	return nil
}

// discard ends the room for good.
func (r *Room) discard(reason string) error {
	r.saving.Lock()
	defer r.saving.Unlock()
	r.isDiscarded = true
	err := os.Remove(r.registry.pathOf(r.Code))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isClosed = true
	r.dismiss(reason, func(Visitor) bool { return true })
	r.end()
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func (r *Room) dismiss(reason string, isMeant func(Visitor) bool) {
	for l := range r.listeners {
		if isMeant(l.Visitor) {
			delete(r.listeners, l)
			l.Dismiss(reason)
		}
	}
	for _, s := range r.shared {
		s.dismiss(reason, isMeant)
	}
}

// AsTrainer checks the trainer's secret.
func (r *Room) AsTrainer(secret string) (Visitor, bool) {
	isRight := subtle.ConstantTimeCompare([]byte(hashOf(secret)), []byte(r.TrainerHash)) == 1
	return Visitor{isTrainer: isRight}, isRight
}

// IsInvite checks the key in the room's link.
func (r *Room) IsInvite(key string) bool {
	return subtle.ConstantTimeCompare([]byte(key), []byte(r.Invite)) == 1
}

// materialOf has no scenario and no lesson for a playground, and is nil for a scenario that has gone.
func (r *Room) materialOf(subject protocol.Subject) *material {
	if subject == (protocol.Subject{}) {
		return &material{scenario: &scenario.Scenario{}}
	}
	if r.subjects[subject] == nil {
		if s, l := r.registry.Lookup(subject); s != nil {
			r.subjects[subject] = &material{s, l}
		}
	}
	return r.subjects[subject]
}

func (r *Room) subject() protocol.Subject { return r.Runs[r.Stage].Subject }
