package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newPool(t *testing.T, spares int) *Pool {
	t.Helper()
	return must(NewPool(t.Context(), Options{Bin: os.Getenv("LOCKSTEP_PG_BIN"), Offline: true, Spares: spares}))
}

func TestLearnerHasNoWayOut(t *testing.T) {
	pool := newPool(t, 0)
	defer pool.Close()
	box := must(pool.Take(t.Context()))
	defer box.Close()
	conn := must(pgconn.ConnectConfig(t.Context(), must(box.SessionConfig(Database, "A"))))
	defer conn.Close(t.Context())
	for _, sql := range []string{
		"SELECT pg_read_file('postgresql.conf')",
		"COPY (SELECT 1) TO PROGRAM 'true'",
		"SET ROLE postgres",
		"SET ROLE lockstep_observer",
		"SET deadlock_timeout = '1s'",
		"CREATE DATABASE other",
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'lockstep_observer'",
	} {
		_, err := conn.Exec(t.Context(), sql).ReadAll()
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != "42501" {
			t.Errorf("%s: got %v, want 42501", sql, err)
		}
	}
	if _, err := pgconn.ConnectConfig(t.Context(), &must(box.connection("postgres", Database)).Config); err == nil || !strings.Contains(err.Error(), "pg_hba.conf") {
		t.Errorf("the superuser's login gave %v", err)
	}
}

func TestPoolsThatStartTogetherShareOneTemplateAndLeaveNothing(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), strings.Repeat("long", 30)))
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			pool := newPool(t, 2)
			must(pool.Take(t.Context())).Close()
			if err := pool.Close(); err != nil || isFolder(pool.workspace.path) {
				t.Errorf("Close gave %v, and the folder stays: %v", err, isFolder(pool.workspace.path))
			}
			if _, err := pool.Take(t.Context()); !errors.Is(err, ErrClosed) {
				t.Errorf("Take after Close gave %v", err)
			}
		})
	}
	group.Wait()
	if cached := must(os.ReadDir(cacheFolder())); len(cached) != 1 {
		t.Errorf("the cache holds %v", cached)
	}
}

func TestOnlyAbandonedWorkspacesAreRemoved(t *testing.T) {
	base := t.TempDir()
	for _, name := range []string{workspacePrefix + "dead", workspacePrefix + "alive", "other"} {
		if err := os.MkdirAll(filepath.Join(base, name, "1"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	defer must(lockFolder(filepath.Join(base, workspacePrefix+"alive"))).Close()
	removeAbandoned(base)
	if left := must(os.ReadDir(base)); len(left) != 2 || left[0].Name() != workspacePrefix+"alive" {
		t.Errorf("left %v", left)
	}
}

func TestNoServerAsksForHugePages(t *testing.T) {
	for _, forSpecs := range []bool{false, true} {
		pool := must(NewPool(t.Context(), Options{Bin: os.Getenv("LOCKSTEP_PG_BIN"), Offline: true, ForSpecs: forSpecs}))
		box := must(pool.Take(t.Context()))
		var setting string
		if err := box.Observer.QueryRow(t.Context(), "SHOW huge_pages").Scan(&setting); setting != "off" {
			t.Errorf("for specs %v: huge_pages is %q (%v)", forSpecs, setting, err)
		}
		box.Close()
		pool.Close()
	}
}
