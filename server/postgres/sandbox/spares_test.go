package sandbox

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func awaitSpares(t *testing.T, pool *Pool, count int) {
	t.Helper()
	deadline := time.After(time.Minute)
	for tick := time.Tick(time.Millisecond); pool.Spares() != count; {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("there are %d spares, and not %d", pool.Spares(), count)
		}
	}
}

func TestSparesFollowWhoIsExpected(t *testing.T) {
	pool := newPool(t, 1)
	defer pool.Close()
	pool.Expect(3)
	awaitSpares(t, pool, 4)
	for range 2 {
		defer must(pool.Take(t.Context())).Close()
	}
	if pool.spares.lack() != 0 || pool.Started() != 4 {
		t.Errorf("two who were expected came: %d spares lack, and %d servers were started", pool.spares.lack(), pool.Started())
	}
	pool.Expect(0)
	awaitSpares(t, pool, 1)
}

func TestASpareThatHasLostAFileIsNotHandedOut(t *testing.T) {
	pool := must(NewPool(t.Context(), Options{Bin: os.Getenv("LOCKSTEP_PG_BIN"), Offline: true, Spares: 1}))
	defer pool.Close()
	for pattern, isWhole := range map[string]bool{"no such file": true, "base/*/1259": false, ".s.PGSQL.5432": false, ".": false} {
		awaitSpares(t, pool, 1)
		next := pool.spares.ready[0]
		for _, path := range must(filepath.Glob(filepath.Join(next.folder, pattern))) {
			must(0, os.RemoveAll(path))
		}
		box := must(pool.Take(t.Context()))
		if (box == next.Sandbox) != isWhole {
			t.Errorf("without %s, it was handed out: %t", pattern, !isWhole)
		}
		box.Close()
	}
}
