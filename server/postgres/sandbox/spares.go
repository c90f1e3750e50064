package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
)

// spare is a server that was started ahead, and the number of files that it had then.
type spare struct {
	*Sandbox
	files int
}

// keepSpare holds one started server until somebody takes it, then starts the next.
func (p *Pool) keepSpare() {
	for p.life.Err() == nil {
		var next spare
		// Take will meet the same fault and report it. An empty spare tells us when it is worth another try.
		if box, err := p.start(p.life, Needs{}); err == nil {
			next = spare{box, countFiles(box.folder)}
		}
		select {
		case p.spares <- next:
		case <-p.life.Done():
			if next.Sandbox != nil {
				next.Close()
			}
		}
	}
}

// takeSpare is nil unless one is ready and whole. A cleaner of temporary folders may have been at it.
func (p *Pool) takeSpare(spares <-chan spare) *Sandbox {
	var taken spare
	select {
	case taken = <-spares:
	default:
	}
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
