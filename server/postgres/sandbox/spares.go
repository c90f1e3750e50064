package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
)

// spare is a server that was started ahead, and the number of files that it had then.
type spare struct {
	*Sandbox
	files int
}

// spares are safe for concurrent use.
type spares struct {
	// always is how many are kept when nobody is expected.
	always  int
	changed chan struct{}

	mu       sync.Mutex
	ready    []spare
	expected int
}

func (s *spares) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *spares) add(box *Sandbox) {
	next := spare{box, countFiles(box.folder)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ready = append(s.ready, next)
}

// pop gives the oldest, or an empty one. One fewer is expected from then on, if isForTaker.
func (s *spares) pop(isForTaker bool) (oldest spare) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isForTaker {
		s.expected = max(0, s.expected-1)
	}
	if len(s.ready) > 0 {
		oldest = s.ready[0]
		s.ready = slices.Delete(s.ready, 0, 1)
	}
	return oldest
}

// lack is negative if there are too many.
func (s *spares) lack() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.always + s.expected - len(s.ready)
}

// Expect has a pool that keeps spares keep this many more, for takers who may all come at once.
func (p *Pool) Expect(takers int) {
	p.spares.mu.Lock()
	defer p.spares.mu.Unlock()
	if takers != p.spares.expected {
		p.spares.expected = takers
		p.spares.wake()
	}
}

// Spares counts the servers that are started and wait for a taker.
func (p *Pool) Spares() int {
	p.spares.mu.Lock()
	defer p.spares.mu.Unlock()
	return len(p.spares.ready)
}

// keepSpares starts one server at a time, which leaves the other cores to the runs.
func (p *Pool) keepSpares() {
	for p.life.Err() == nil {
		if p.adjustSpares() {
			continue
		}
		select {
		case <-p.spares.changed:
		case <-p.life.Done():
		}
	}
	for p.closeSpare() {
	}
}

// adjustSpares starts or closes one, and is false if it did neither.
func (p *Pool) adjustSpares() bool {
	lack := p.spares.lack()
	if lack <= 0 {
		return lack < 0 && p.closeSpare()
	}
	box, err := p.start(p.life, Needs{})
	if err != nil {
		return false // the next taker will meet the same fault and report it, and then it is worth another try
	}
	p.spares.add(box)
	return true
}

// closeSpare is false if there is none.
func (p *Pool) closeSpare() bool {
	oldest := p.spares.pop(false)
	if oldest.Sandbox != nil {
		oldest.Close()
	}
	return oldest.Sandbox != nil
}

// takeSpare is nil unless one is ready and whole. A cleaner of temporary folders may have been at it.
func (p *Pool) takeSpare() *Sandbox {
	taken := p.spares.pop(true)
	p.spares.wake()
	if taken.Sandbox == nil {
		return nil
	}
	select {
	case <-taken.stopped:
	default:
		if files := countFiles(taken.folder); files > 0 && files >= taken.files {
			return taken.Sandbox
		}
	}
	p.open.Go(taken.Close)
	return nil
}

func countFiles(folder string) (count int) {
	_ = filepath.WalkDir(folder, func(_ string, _ fs.DirEntry, err error) error {
		if err == nil {
			count++
		}
		return nil
	})
	return count
}

// noteStart remembers whether servers can be started. A shortage only makes visitors wait.
func (p *Pool) noteStart(ctx context.Context, err error) {
	if !errors.Is(ctx.Err(), context.Canceled) && !errors.Is(err, errNoSegment) {
		p.isFailing.Store(err != nil)
	}
}

// CanStart is false while no sandbox can be made. After a failure it tries one itself, since no visitor may be sent to try.
func (p *Pool) CanStart(ctx context.Context) bool {
	if p.IsBorrowed {
		return true
	}
	if _, err := p.folder(); err != nil {
		return false
	}
	if p.isFailing.Load() && p.retrying.TryLock() {
		defer p.retrying.Unlock()
		if box, err := p.TakeNew(ctx); err == nil {
			box.Close()
		}
	}
	return !p.isFailing.Load()
}
