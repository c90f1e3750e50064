package run

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/format/transcript"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/protocol"
)

// playStalled plays the steps. Once the one that starts with stallAt is sent, it does nothing until the query is true,
// as on a machine that is busy. It gives each step's output, and the waits.
func playStalled(t *testing.T, steps, stallAt, query string) (outputs []string, waits []protocol.Wait) {
	t.Helper()
	setup := scenario.Fenced("lockstep setup", "CREATE TABLE t AS SELECT 1 AS n;")
	file, fault := scenario.Parse([]byte(setup + scenario.Fenced("lockstep", steps)))
	if fault != nil {
		t.Fatal(fault)
	}
	options := Options{Pool: sandboxtest.Pool, Use: Live, Patience: time.Minute}
	options.OnStep = func(_, _ int, output transcript.Output) { outputs = append(outputs, output.String()) }
	options.Options = stage.Options{WatchLocks: true, Emit: func(event protocol.Frame) {
		if waiting, isWaiting := event.(protocol.Waiting); isWaiting {
			waiting.Since = time.Time{}
			waits = append(waits, waiting.Wait)
		}
	}}
	r, err := Start(t.Context(), file.Scenarios[0], options)
	must(t, err)
	defer r.Close()
	for _, step := range r.Scenario.Steps {
		must(t, r.Begin(t.Context(), protocol.Move{Session: step.Session}))
		deadline := time.Now().Add(time.Minute)
		for isOver := stallAt == "" || !strings.HasPrefix(step.Text, stallAt); !isOver; {
			must(t, r.box.Observer.QueryRow(t.Context(), query, r.Lane(step.Session).PID(), step.Text).Scan(&isOver))
			if time.Now().After(deadline) {
				t.Fatal("the stall never ended")
			}
		}
		must(t, r.Settle(t.Context()))
	}
	return outputs, waits
}

const (
	hasEnded = "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1 AND query = $2 AND state = 'idle')"
	hasGone  = "SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1) AND $2 <> ''"
	timeout  = "B> SET lock_timeout = '200ms';\n"
)

func TestAWaitThatTimesOutUnseenIsStillShown(t *testing.T) {
	for _, c := range []struct{ before, waiter, blockers, label string }{
		{"A> SELECT pg_advisory_lock(-7, 3);\n" + timeout, "SELECT pg_advisory_lock(-7, 3);", "A", "advisory lock (-7, 3)"},
		{"A> BEGIN; UPDATE t SET n = 2;\nB> SET statement_timeout = '200ms';\n", "DELETE FROM t;", "A", "A's transaction"},
		{"A> BEGIN; UPDATE t SET n = 2;\nC> UPDATE t SET n = 3;\n" + timeout, "DELETE FROM t;", "C", "a row of t"},
		{"A> BEGIN; TABLE t;\nC> BEGIN; TABLE t;\nD> DROP TABLE t;\n" + timeout, "TRUNCATE t;", "A, C, D", "table t"},
	} {
		t.Run(c.label, func(t *testing.T) {
			t.Parallel()
			steps := c.before + "B> " + c.waiter + "\nB> \\wait"
			want, _ := playStalled(t, steps, "", "")
			got, waits := playStalled(t, steps, c.waiter, hasEnded)
			if !slices.Equal(got, want) || got[len(got)-2] != "-- B waits for "+c.blockers || waits[len(waits)-1].Lock.Label != c.label {
				t.Errorf("got %q and %+v, want %q", got, waits, want)
			}
		})
	}
}

func TestNoWaitIsMadeUpFromTheLog(t *testing.T) {
	for name, c := range map[string]struct{ before, last string }{
		"a slow statement after an earlier wait": {"A> BEGIN; LOCK t;\nB> SET statement_timeout = '200ms'; TABLE t;\nB> \\wait\n", "SELECT pg_sleep(60);"},
		"NOWAIT":                                 {"A> BEGIN; DELETE FROM t;\nB> SELECT 1;\n", "SELECT FROM t FOR UPDATE NOWAIT;"},
		// Only C's mode conflicts, which the log does not say.
		"holders in several modes": {"A> BEGIN; TABLE t;\nC> BEGIN; LOCK t IN SHARE MODE;\n" + timeout, "DELETE FROM t;"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got, _ := playStalled(t, c.before+"B> "+c.last, c.last, hasEnded); !strings.HasPrefix(got[len(got)-1], "ERROR:  5") {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestAnIdleTimeoutIsShownInTheNextStepHoweverEarlyItComes(t *testing.T) {
	const set = "SET idle_in_transaction_session_timeout = '50ms';"
	got, _ := playStalled(t, "A> BEGIN;\nA> "+set+"\nA> COMMIT;", set, hasGone)
	want := []string{"BEGIN", "SET", "FATAL:  25P03: terminating connection due to idle-in-transaction timeout"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
