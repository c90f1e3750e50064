package sandbox

import (
	"os"
	"path/filepath"
	"testing"
)

func TestASpareThatHasLostAFileIsNotHandedOut(t *testing.T) {
	pool := must(NewPool(t.Context(), Options{Bin: os.Getenv("LOCKSTEP_PG_BIN"), Offline: true, Spares: 1}))
	defer pool.Close()
	for pattern, isWhole := range map[string]bool{"no such file": true, "base/*/1259": false, ".s.PGSQL.5432": false, ".": false} {
		offered := make(chan spare, 1)
		next := <-pool.spares
		offered <- next
		for _, path := range must(filepath.Glob(filepath.Join(next.folder, pattern))) {
			must(0, os.RemoveAll(path))
		}
		box := must(pool.take(t.Context(), offered, Needs{}))
		if (box == next.Sandbox) != isWhole {
			t.Errorf("without %s, it was handed out: %t", pattern, !isWhole)
		}
		box.Close()
	}
}
