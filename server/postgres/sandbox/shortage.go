package sandbox

import (
	"context"
	"errors"
	"time"
)

const (
	// shortagePatience is well under a scenario's time, so that the error names the shortage and does not blame the file.
	shortagePatience = 15 * time.Second
	// shortagePoll is needed because nothing tells us when another program frees a segment.
	shortagePoll = 100 * time.Millisecond
)

var errNoSegment = errors.New("each sandbox needs one System V shared memory segment, and this system has none free; " +
	"stop other PostgreSQL servers (ipcs -m lists the segments), or raise kern.sysv.shmmni (macOS) or kernel.shmmni (Linux)")

// shortage is the line of starts that found no free shared memory segment. It is safe for concurrent use.
type shortage struct {
	// first is held by the one that may try again. Otherwise two that need a standby could each take one of the last two.
	first chan struct{}
	// makeRoom closes a server that nobody uses, and is false if there is none.
	makeRoom func() bool
}

func newShortage(makeRoom func() bool) *shortage {
	return &shortage{first: make(chan struct{}, 1), makeRoom: makeRoom}
}

// outlast calls start, and again for as long as it lacks a segment and may yet get one.
func (s *shortage) outlast(ctx context.Context, start func() error) error {
	err := start()
	if !errors.Is(err, errNoSegment) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, shortagePatience)
	defer cancel()
	select {
	case s.first <- struct{}{}:
		defer func() { <-s.first }()
	case <-ctx.Done():
		return err
	}
	for {
		madeRoom := s.makeRoom()
		if err = start(); !errors.Is(err, errNoSegment) {
			return err
		}
		if madeRoom {
			continue
		}
		select {
		case <-time.After(shortagePoll):
		case <-ctx.Done():
			return err
		}
	}
}
