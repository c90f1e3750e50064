package live

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"
)

// Turns lets half of the cores work on visitors' texts, so that the others are left for steps. It is safe for concurrent use.
type Turns struct{ places *semaphore.Weighted }

// NewTurns has at least one place.
func NewTurns() *Turns { return &Turns{semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2)))} }

// Take does the work in its turn, unless ctx has ended by then. On nil it does so at once.
func (t *Turns) Take(ctx context.Context, work func()) error {
	if t != nil {
		if t.places.Acquire(ctx, 1) != nil {
			return context.Cause(ctx)
		}
		defer t.places.Release(1)
	}
	work()
	return nil
}
