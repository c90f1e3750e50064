package run

import (
	"strings"
	"testing"

	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/protocol"
)

func startWatched(t *testing.T, steps string, connectsAhead bool) *Run {
	t.Helper()
	file, fault := scenario.Parse([]byte(scenario.Fenced("lockstep", steps)))
	if fault != nil {
		t.Fatal(fault)
	}
	r, err := Start(t.Context(), file.Scenarios[0], Options{Pool: sandboxtest.Pool, Use: Live, Options: stage.Options{WatchLocks: true}})
	must(t, err)
	t.Cleanup(r.Close)
	if connectsAhead {
		r.ConnectAhead(t.Context())
	}
	return r
}

// backends names the sessions that have one, in the order of their start.
func backends(t *testing.T, r *Run) (names string) {
	t.Helper()
	const sql = "SELECT coalesce(string_agg(application_name || pid, ' ' ORDER BY backend_start), '') " +
		"FROM pg_stat_activity WHERE length(application_name) = 1"
	must(t, r.box.Observer.QueryRow(t.Context(), sql).Scan(&names))
	return names
}

const threeSessions = "B> SELECT 1;\nA> SELECT 1;\nC> SELECT 1;"

func TestSessionsConnectAheadUnlessTheScenarioCouldTell(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]string{
		threeSessions: "BAC",
		"A> \\set n 1\nB> SELECT 1;\nA> SELECT 1;":                "BA",
		"A> SELECT 1;\nA> \\quit\nB> SELECT 1;":                   "A",
		"A> SELECT 1;\nB> SELECT count(*) FROM PG_STAT_ACTIVITY;": "",
		"A> ALTER ROLE learner SET work_mem = 64;\nB> SELECT 1;":  "",
		"A> ALTER DATABASE lockstep CONNECTION LIMIT 1;\nB> END;": "",
	} {
		r := startWatched(t, steps, true)
		ahead := backends(t, r)
		if names := strings.Join(strings.FieldsFunc(ahead, func(r rune) bool { return r < 'A' }), ""); names != want {
			t.Errorf("%q are connected ahead of\n%s", names, steps)
		}
		if steps == threeSessions {
			for range 3 {
				_, err := r.PlayNext(t.Context())
				must(t, err)
			}
			if used := backends(t, r); used != ahead {
				t.Errorf("%s were connected ahead, and %s took the steps", ahead, used)
			}
		}
	}
}

func TestTypedSQLCannotTellThatSessionsAreConnectedAhead(t *testing.T) {
	const fillLockTable = "DO $$ BEGIN FOR i IN 1..1000000 LOOP PERFORM pg_advisory_lock(i); END LOOP; " +
		"EXCEPTION WHEN out_of_memory THEN NULL; END $$;"
	const rank = "SELECT pg_advisory_lock_shared(1), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid < pg_backend_pid());"
	for name, c := range map[string]struct{ typed, want string }{
		"who is there":        {"B SELECT count(*) AS n FROM pg_stat_activity WHERE usename = 'learner';", " 1\n"},
		"a setting at login":  {"B ALTER ROLE learner SET work_mem = 77;\nA SHOW work_mem;", "77kB"},
		"a limit on logins":   {"B ALTER DATABASE lockstep CONNECTION LIMIT 0;\nA SELECT 1;", "too many connections"},
		"the right to log in": {"B REVOKE CONNECT ON DATABASE lockstep FROM PUBLIC, learner;\nA SELECT 1;", "permission denied"},
		"another order":       {"C " + rank + "\nB " + rank + "\nA " + rank, "2\n"},
		"a full lock table":   {"B " + fillLockTable + "\nA SELECT 1;", "out of shared memory"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play := func(connectsAhead bool) string {
				r := startWatched(t, threeSessions, connectsAhead)
				for line := range strings.SplitSeq(c.typed, "\n") {
					must(t, r.Play(t.Context(), protocol.Move{Session: line[:1], SQL: line[2:]}))
				}
				return transcriptOf(r)
			}
			if got, usual := play(true), play(false); got != usual || !strings.Contains(got, c.want) {
				t.Errorf("want %q, and the same twice:\n%s\n%s", c.want, got, usual)
			}
		})
	}
}
