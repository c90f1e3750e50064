package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

const password = "hunter2secret"

func written(t *testing.T, name, steps string) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(scenario.Fenced("sql lockstep", steps)), 0o600))
	return path
}

// authorsServer is a running server whose role has only CREATEDB, and a superuser's view of it.
func authorsServer(t *testing.T) (url string, ask func(sql string) string) {
	pool := must(sandbox.NewPool(t.Context(), sandbox.Options{Bin: os.Getenv("LOCKSTEP_PG_BIN"), Offline: true, Superuser: true}))
	box := must(pool.Take(t.Context()))
	t.Cleanup(func() {
		box.Close()
		must(0, pool.Close())
	})
	for _, sql := range []string{
		"CREATE DATABASE template0 TEMPLATE lockstep IS_TEMPLATE true",
		"ALTER ROLE learner NOSUPERUSER CREATEDB",
		"ALTER ROLE learner SET deadlock_timeout = '300ms'",
		"CREATE DATABASE neighbour TEMPLATE template0",
		"GRANT CREATE ON DATABASE neighbour TO learner",
	} {
		must(box.Observer.Exec(t.Context(), sql))
	}
	url = fmt.Sprintf("postgres://learner:%s@/lockstep?host=%s", password, must(box.SessionConfig(sandbox.Database, "")).Host)
	return url, func(sql string) (answer string) {
		if err := box.Observer.QueryRow(t.Context(), sql).Scan(&answer); !errors.Is(err, pgx.ErrNoRows) {
			must(0, err)
		}
		return answer
	}
}

const databasesSQL = "SELECT string_agg(concat(datname, datacl), ' ' ORDER BY datname) FROM pg_database"

func TestARoleWithOnlyCreatedbVerifiesAndLeavesItsServerAsItWas(t *testing.T) {
	url, ask := authorsServer(t)
	before := ask(databasesSQL)
	messy := written(t, "messy.md", "A> BEGIN; CREATE TABLE t (); PREPARE TRANSACTION 'left';\nB> \\connect neighbour\nFATAL:  3D000: ...")
	expect(
		t,
		command(t, "verify", "--database-url", url, cases+"pass", cases+"orders/check-then-act.md", cases+"fail/wrong-blocker.md", messy),
		1,
		"databases.md: it needs more databases",
		"+ -- B waits for A\n",
		"\n12 passed, 1 failed, 1 skipped\n",
	)
	if after := ask(databasesSQL); after != before {
		t.Errorf("the databases were %s, and are %s", before, after)
	}
}

func TestCtrlCDropsTheScratchDatabase(t *testing.T) {
	url, ask := authorsServer(t)
	before := ask(databasesSQL)
	cmd := command(t, "verify", "--database-url", url, written(t, "slow.md", "A> SELECT pg_sleep(600);"))
	must(0, cmd.Start())
	sandboxtest.Eventually(t, "the step runs", func() bool {
		return ask("SELECT count(*)::text FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "1"
	})
	must(0, cmd.Process.Signal(os.Interrupt))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != interrupted || ask(databasesSQL) != before {
		t.Errorf("%v, with the databases %s", cmd.ProcessState, ask(databasesSQL))
	}
}

func TestThePasswordIsNeverPrinted(t *testing.T) {
	nowhere := "postgres://ci:" + password + "@/db?host=" + t.TempDir()
	for _, args := range [][]string{
		{"verify", "--database-url", nowhere},
		{"verify", "--database-url", "postgres://ci:" + password + "%zz@host:port/db"},
		{"verify", "--database-url", "host='open password=" + password},
		{"verify", "--superuser", "--database-url", nowhere},
		{"serve", "--database-url=" + nowhere},
	} {
		if status, output := outcome(command(t, args...)); status != badInput || strings.Contains(output, password) {
			t.Errorf("%v gave status %d: %s", args, status, output)
		}
	}
}

func TestOnlyVerifyAndExploreCanHaveASuperuser(t *testing.T) {
	trusted := written(t, "trusted.md", "A> CREATE EXTENSION pageinspect; CREATE ROLE clerk;\nB> SET ROLE clerk;")
	expect(t, command(t, "verify", trusted), 1, "42501")
	expect(t, command(t, "verify", "--superuser", trusted), 0, "1 passed")
	expect(t, command(t, "explore", "--superuser", "--whole-statements", trusted), 0, "2 orders")
	expect(t, command(t, "explore", "--superuser", trusted), 0, "5 orders")
	expect(t, command(t, "serve", "--superuser"), 2, "unknown flag --superuser")
}

func TestSeveralServersGiveATable(t *testing.T) {
	pool := must(sandbox.NewPool(t.Context(), sandbox.Options{Bin: os.Getenv("LOCKSTEP_PG_BIN"), Offline: true}))
	must(0, pool.Close())
	status, output := outcome(
		command(t, "verify", "--pg-bin", pool.Bin, "--pg-bin", pool.Bin, cases+"pass/terse.md", cases+"fail/wrong-value.md"),
	)
	want := fmt.Sprintf(
		"Scenario %s %[1]s %spass/terse.md ok ok %[2]sfail/wrong-value.md FAIL FAIL 2 passed, 2 failed",
		pool.Version,
		cases,
	)
	if status != 1 || !strings.HasSuffix(strings.Join(strings.Fields(output), " "), want) {
		t.Errorf("status %d:\n%s", status, output)
	}
}
