package explore

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(scriptVariable); path != "" {
		actAsProgram(path)
		return
	}
	sandboxtest.MainWith(m, sandbox.Options{KeepsUsed: true})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(tb testing.TB, text string) *scenario.Scenario {
	tb.Helper()
	file, fault := scenario.Parse([]byte(text))
	if fault != nil {
		tb.Fatal(fault)
	}
	return file.Scenarios[0]
}

func counted(name string) string {
	return string(must(os.ReadFile("../../testdata/cases/orders/" + name + ".md")))
}

func file(setup, steps, always string) string {
	return scenario.Fenced("lockstep setup", setup) + scenario.Fenced("lockstep", steps) + scenario.Fenced("lockstep always", always)
}

func unbounded(servers int) Options {
	return Options{Pool: sandboxtest.Pool, MaxOrders: math.MaxInt, Timeout: 5 * time.Minute, Servers: servers}
}

func whole(servers int) Options {
	options := unbounded(servers)
	options.WholeStatements = true
	return options
}

func summary(r *Report) string {
	return fmt.Sprintf("%d orders, true in %d, %d stuck, %d raced, complete %t", r.Orders, r.Claims[0].TrueIn, r.Stuck, r.Raced, r.Complete)
}

const counter = "CREATE TABLE counter (n int); INSERT INTO counter VALUES (0);"

func increments(sessions ...string) (steps string) {
	for _, name := range sessions {
		steps += name + "> SELECT n FROM counter \\gset\n" + name + "> UPDATE counter SET n = :n + 1;\n"
	}
	return steps
}

func TestCountsOfWholeStatementsAreRightOnAnyNumberOfServers(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"check-then-act":     {counted("check-then-act"), "16 orders, true in 12, 0 stuck, 0 raced, complete true"},
		"conditional-update": {counted("conditional-update"), "24 orders, true in 24, 0 stuck, 0 raced, complete true"},
		"transfers":          {counted("transfers"), "42 orders, true in 42, 0 stuck, 0 raced, complete true"},
		// 6! / 2³ orders, of which the 3! serial ones lose nothing.
		"three sessions with variables": {
			file(counter, increments("A", "B", "C"), "SELECT n = 3 FROM counter;"),
			"90 orders, true in 6, 0 stuck, 0 raced, complete true",
		},
		"commands and skipped steps are no turns": {
			file("", "A> \\set go false\nA> \\if :go\nA> SELECT 1;\nA> \\endif\nA> SELECT 2;\nB> \\echo hi\nB> SELECT 3;", "SELECT true;"),
			"2 orders, true in 2, 0 stuck, 0 raced, complete true",
		},
		"an error does not stop its session": {
			file(counter, "A> SELECT 1 / 0;\nA> UPDATE counter SET n = 1;\nB> SELECT 1;", "SELECT n = 1 FROM counter;"),
			"3 orders, true in 3, 0 stuck, 0 raced, complete true",
		},
		"a lock that B keeps": {
			file("", "A> SELECT pg_advisory_lock(1);\nA> SELECT pg_advisory_unlock(1);\nB> SELECT pg_advisory_lock(1);", "SELECT true;"),
			"3 orders, true in 2, 1 stuck, 0 raced, complete true",
		},
		"a pending timeout is not stuck": {
			file("", "A> SELECT pg_try_advisory_lock(1);\nB> SET lock_timeout = 200; SELECT pg_advisory_lock(1);", "SELECT true;"),
			"2 orders, true in 2, 0 stuck, 0 raced, complete true",
		},
		"cancel is a turn only while waiting": {
			file("", "A> SELECT pg_try_advisory_lock(1);\nB> SELECT pg_advisory_lock(1);\nB> \\cancel", "SELECT true;"),
			"2 orders, true in 2, 0 stuck, 0 raced, complete true",
		},
		// A wakes both in A B C A and A C B A.
		"one step wakes two": {
			file("", "A> SELECT pg_advisory_lock(1);\nA> SELECT pg_advisory_unlock(1);\n"+
				"B> SELECT pg_advisory_xact_lock_shared(1);\nC> SELECT pg_advisory_xact_lock_shared(1);", "SELECT true;"),
			"12 orders, true in 12, 0 stuck, 2 raced, complete true",
		},
		"an open transaction is rolled back before the claim": {
			file(counter, "A> BEGIN;\nA> UPDATE counter SET n = 1;\nB> SELECT 1;", "SELECT n = 0 FROM counter FOR UPDATE NOWAIT;"),
			"3 orders, true in 3, 0 stuck, 0 raced, complete true",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, servers := range []int{1, 3} {
				if got := summary(must(Search(t.Context(), parse(t, c.text), whole(servers)))); got != c.want {
					t.Errorf("on %d servers: %s", servers, got)
				}
			}
		})
	}
}

// Each order first notes whether it starts clean, and then makes a mess.
func TestNothingLeaksIntoTheNextOrder(t *testing.T) {
	const setup = "CREATE TABLE seen (is_clean bool); CREATE SEQUENCE serial;"
	for name, c := range map[string]struct{ isClean, mess string }{
		"session lock":         {"NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory')", "SELECT pg_advisory_lock(1);"},
		"setting":              {"(SELECT setting = '4096' FROM pg_settings WHERE name = 'work_mem')", "SET work_mem = '9MB';"},
		"custom setting":       {"current_setting('app.user', true) IS NULL", "SET app.\"user\" = 'x';"},
		"role setting":         {"NOT EXISTS (SELECT FROM pg_db_role_setting WHERE 'work_mem=9MB' = ANY (setconfig))", "ALTER ROLE learner SET work_mem = '9MB';"},
		"sequence":             {"nextval('serial') = 1", "SELECT setval('serial', 50);"},
		"temporary table":      {"to_regclass('scratch') IS NULL", "CREATE TEMP TABLE scratch ();"},
		"prepared statement":   {"NOT EXISTS (SELECT FROM pg_prepared_statements)", "PREPARE p AS SELECT 1;"},
		"prepared transaction": {"NOT EXISTS (SELECT FROM pg_prepared_xacts)", "BEGIN; CREATE TABLE held (); PREPARE TRANSACTION 'it''s';"},
		"table":                {"to_regclass('made') IS NULL", "CREATE TABLE made ();"},
		"schema":               {"to_regnamespace('made') IS NULL", "CREATE SCHEMA made;"},
		"dropped table":        {"to_regclass('serial') IS NOT NULL", "DROP SEQUENCE serial;"},
		"large object":         {"NOT EXISTS (SELECT FROM pg_largeobject_metadata)", "SELECT lo_create(0);"},
		"listen":               {"NOT EXISTS (SELECT pg_listening_channels())", "LISTEN news;"},
		"cursor":               {"NOT EXISTS (SELECT FROM pg_cursors WHERE name = 'c')", "DECLARE c CURSOR WITH HOLD FOR SELECT 1;"},
		"variable":             {":'left' = 'yes'", `\set left no`},
		"database":             {"current_database() = 'lockstep'", `\connect other`},
		"another database":     {"true", "\\connect other\nA> CREATE TABLE made ();"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps := "A> \\if :{?left}\nA> \\else\nA> \\set left yes\nA> \\endif\n" +
				"A> INSERT INTO seen SELECT " + c.isClean + ";\nA> " + c.mess + "\nB> SELECT 1;\nB> SELECT 2;"
			text := file(setup, steps, "SELECT count(*) = 1 AND bool_and(is_clean) FROM seen;")
			if strings.Contains(c.mess, "other") {
				text = "---\nlockstep: {databases: [other]}\n---\n" + text
			}
			options := unbounded(1)
			options.Unreduced, options.MaxOrders = true, 5
			report := must(Search(t.Context(), parse(t, text), options))
			if report.Claims[0].TrueIn != report.Orders || report.Orders < 3 || len(report.Outcomes) != 1 || len(report.Outcomes[0].Errors) > 0 {
				t.Errorf("%s: %+v", summary(report), report.Outcomes[0].Errors)
			}
		})
	}
}

func TestASpentBudgetProvesNothing(t *testing.T) {
	options := whole(2)
	options.MaxOrders = 23
	if report := must(Search(t.Context(), parse(t, counted("conditional-update")), options)); report.Holds() || report.Orders != 23 || report.Complete {
		t.Error(summary(report))
	}
	options.MaxOrders = 24
	if report := must(Search(t.Context(), parse(t, counted("conditional-update")), options)); !report.Holds() {
		t.Error(summary(report))
	}
	options.Timeout = time.Second
	endless := file("", "A> DO $$ BEGIN LOOP END LOOP; END $$;", "SELECT true;")
	if report := must(Search(t.Context(), parse(t, endless), options)); report.Holds() || report.Complete {
		t.Error(summary(report))
	}
}

func TestTheIsolationLevelChangesWhatHolds(t *testing.T) {
	steps := "A> BEGIN;\nA> INSERT INTO seat SELECT WHERE NOT EXISTS (SELECT FROM seat);\nA> COMMIT;\n"
	s := parse(t, file("CREATE TABLE seat ();", steps+strings.ReplaceAll(steps, "A>", "B>"), "SELECT count(*) = 1 FROM seat;"))
	for level, holds := range map[string]bool{"": false, "repeatable read": false, "serializable": true} {
		options := unbounded(1)
		options.Isolation = level
		if report := must(Search(t.Context(), s, options)); report.Holds() != holds {
			t.Errorf("at %q: %s", level, summary(report))
		}
	}
}

func TestOutcomesCompareWholeTables(t *testing.T) {
	text := string(must(os.ReadFile("../../testdata/races/verdicts/sixty-rows.md")))
	for _, text := range []string{text, strings.ReplaceAll(text, "id = 1;", "id = 60;")} {
		if report := must(Search(t.Context(), parse(t, text), unbounded(1))); len(report.Outcomes) != 2 {
			t.Errorf("%d outcomes of\n%s", len(report.Outcomes), text)
		}
	}
}

func TestATimeoutFromAVariableIsPending(t *testing.T) {
	text := strings.Replace(string(must(os.ReadFile("../../testdata/races/verdicts/timeout-from-a-variable.md"))), "7000", "1500", 1)
	if report := must(Search(t.Context(), parse(t, text), unbounded(1))); report.Stuck > 0 || len(report.Outcomes) != 2 {
		t.Errorf("%+v", report)
	}
}

func TestACounterexampleThatDoesNotRepeatSaysSo(t *testing.T) {
	// Only a server that has been used has given out this many object ids.
	const isNew = "SELECT 'counter'::regclass = '16384'::regclass;"
	report := must(Search(t.Context(), parse(t, file(counter, increments("A", "B"), isNew)), whole(1)))
	if verdict := report.Verdict(report.Claims[0]); !strings.Contains(verdict, "on a new server that order did not break it") {
		t.Error(verdict)
	}
}

func TestARaceAmongTheWokenIsNamed(t *testing.T) {
	steps := "A> BEGIN; UPDATE counter SET n = 1; COMMIT;\nB> UPDATE counter SET n = n * 2;\nC> UPDATE counter SET n = n + 3;\n" +
		"A> SET lock_timeout = '1min';" // without it, no order needs the waits
	report := must(Search(t.Context(), parse(t, file(counter, steps, "SELECT true;")), unbounded(1)))
	if verdict := report.Verdict(report.Claims[0]); !strings.Contains(verdict, "`UPDATE counter SET n = n * 2;` (it woke together") {
		t.Error(verdict)
	}
}

func TestATimeoutThatRunsOutWhileOthersHaveTurnsIsNamed(t *testing.T) {
	const waiter = "B> SET lock_timeout = '200ms';\nB> UPDATE counter SET n = 2;\nA> BEGIN; UPDATE counter SET n = 1;\n"
	for holder, isNamed := range map[string]bool{"A> SELECT pg_sleep(0.5);\nA> COMMIT;": true, "": false} {
		report := must(Search(t.Context(), parse(t, file(counter, waiter+holder, "SELECT true;")), whole(1)))
		if verdict := report.Verdict(report.Claims[0]); strings.Contains(verdict, "`UPDATE counter SET n = 2;` (its timeout ran out") != isNamed {
			t.Errorf("%q: %s", holder, verdict)
		}
	}
}

func TestARetryAfterADeadlockOnRowsIsNamed(t *testing.T) {
	const setup = "CREATE TABLE t AS SELECT generate_series(1, 2) AS n;"
	const steps = "A> SELECT FROM t ORDER BY n FOR UPDATE;\nB> SELECT FROM t ORDER BY n DESC FOR UPDATE;\n"
	for retry, isNamed := range map[string]bool{"": false, "B> SELECT FROM t WHERE n = 2 FOR UPDATE;": true} {
		report := must(Search(t.Context(), parse(t, file(setup, steps+retry, "SELECT true;")), unbounded(1)))
		if caveat := Caveat(report.Coverage); strings.Contains(caveat, "a real retry") != isNamed {
			t.Errorf("with %q: %s", retry, caveat)
		}
	}
}

func TestACancelIsTriedWhereverItsSessionWaits(t *testing.T) {
	steps := "A> SELECT pg_advisory_lock(1); SELECT 1; SELECT pg_advisory_unlock(1);\n" +
		"B> SELECT pg_advisory_xact_lock(1);\nB> \\cancel\nB> UPDATE counter SET n = n + 1;"
	text := file(counter, steps, "SELECT true;")
	options := unbounded(1)
	reduced := must(Search(t.Context(), parse(t, text), options))
	options.Unreduced, options.MaxOrders = true, 150
	checkCovers(t, text, reduced, endings(must(Search(t.Context(), parse(t, text), options))))
	if len(reduced.Outcomes) != 2 {
		t.Errorf("%d outcomes, want one with the cancel and one without", len(reduced.Outcomes))
	}
}

func TestTheNumberOfServersChangesNothing(t *testing.T) {
	s := parse(t, file(counter, increments("A", "B", "C", "A"), "SELECT n = 4 FROM counter;"))
	run := func(servers int) (orders []string) {
		options := unbounded(servers)
		options.MaxOrders, options.SkipExamples = 45, true
		options.OnOrder = func(order *Order, _ *Outcome, _ *Report) bool {
			orders = append(orders, order.String())
			return true
		}
		must(Search(t.Context(), s, options))
		return orders
	}
	if one, three := run(1), run(3); len(one) <= ordersPerServer || !slices.Equal(one, three) {
		t.Errorf("one server ran\n%q\nand three\n%q", one, three)
	}
}

func TestASearchThatIsCutShortHasRunEveryOrderWithFewSwitches(t *testing.T) {
	// Two sessions of four steps have 2 orders with no switch, 6 with one and 18 with two.
	s := parse(t, file("", strings.Repeat("A> SELECT 1;\nB> SELECT 2;\n", 4), "SELECT true;"))
	options := whole(1)
	options.MaxOrders = 30
	seen := map[int]int{}
	options.OnOrder = func(order *Order, _ *Outcome, _ *Report) bool {
		seen[order.switches()-2]++
		return true
	}
	report := must(Search(t.Context(), s, options))
	if report.Switches == nil || *report.Switches < 1 {
		t.Fatalf("%+v", report)
	}
	for switches, all := range []int{2, 6, 18}[:*report.Switches+1] {
		if seen[switches] != all {
			t.Errorf("%s, but ran %v", report.reach(), seen)
		}
	}
}

func TestWorkersAreAlikeOnlyIfNothingTellsThemApart(t *testing.T) {
	const take = "UPDATE job SET who = :'me' WHERE who IS NULL;"
	for _, c := range []struct {
		worker, kind, claim string
		areAlike            bool
	}{
		{take, "always", "SELECT count(DISTINCT who) = 1 FROM job;", true},
		{take, "always", "SELECT who = 'A' FROM job;", false},
		{take, "always", "SELECT ascii(who) = 65 FROM job;", false},
		{take, "always", "SELECT who < 'AA' FROM job;", false},
		{take, "always", "SELECT job::text < '(AA' FROM job;", false},
		{take, "always", "SELECT (TABLE job) < 'AA';", false},
		{take, "never", "B fails", false},
		{"UPDATE job SET who = 'x' WHERE :'me' < 'AA';", "always", "SELECT true;", false},
		{"\\set mine :me\nUPDATE job SET who = :'mine';", "always", "SELECT true;", false},
		{"UPDATE job SET who = current_setting('application_name');", "always", "SELECT true;", false},
	} {
		text := "---\nlockstep: {workers: [A, B]}\n---\n" + scenario.Fenced("lockstep setup", "CREATE TABLE job AS SELECT NULL::text AS who;") +
			scenario.Fenced("lockstep worker", c.worker) + scenario.Fenced("lockstep "+c.kind, c.claim)
		options := unbounded(1)
		options.StopWhenDecided, options.SkipExamples = true, true
		if report := must(Search(t.Context(), parse(t, text), options)); (len(report.Alike) > 0) != c.areAlike {
			t.Errorf("%s %s: alike are %v", c.worker, c.claim, report.Alike)
		}
	}
}

func TestTheOrderOfRowsOnDiskCountsWhereItShows(t *testing.T) {
	const setup = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0); CREATE TABLE log (id int);"
	const updates, inserts = "A> UPDATE t SET n = 1 WHERE id = 1;\nB> UPDATE t SET n = 1 WHERE id = 2;",
		"A> INSERT INTO log VALUES (1);\nB> INSERT INTO log VALUES (2);"
	for _, c := range []struct {
		steps, claim string
		orders       int
	}{
		{updates, "SELECT sum(n) = 2 FROM t;", 1},
		{updates, "SELECT id = 1 FROM t ORDER BY id LIMIT 1;", 1},
		{updates, "SELECT id = 1 FROM t ORDER BY n LIMIT 1;", 0},
		{inserts, "SELECT count(*) = 2 FROM log;", 1},
		{inserts, "SELECT count(*) = 0 FROM (TABLE log EXCEPT SELECT id FROM t) AS wrong;", 1},
		{inserts, "SELECT 1 = (TABLE log LIMIT 1);", 0},
		{inserts, "SELECT array_agg(id) = '{1,2}' FROM log;", 0},
	} {
		report := must(Search(t.Context(), parse(t, file(setup, c.steps, c.claim)), unbounded(1)))
		if report.Holds() != (c.orders > 0) || report.Holds() && report.Orders != c.orders {
			t.Errorf("%s: %s", c.claim, summary(report))
		}
	}
}

func TestAnOutcomeThatListsRowsSeesTheirOrderOnDisk(t *testing.T) {
	const steps = "A> INSERT INTO log VALUES (1);\nB> INSERT INTO log VALUES (2);\nC> SELECT id FROM log;"
	for _, outcome := range []string{"C gets 1; 2", "C gets 2; 1", "C gets 1", "C gets 2", "C gets 2 rows"} {
		text := scenario.Fenced("lockstep setup", "CREATE TABLE log (id int);") + scenario.Fenced("lockstep", steps) +
			scenario.Fenced("lockstep never", outcome)
		if report := must(Search(t.Context(), parse(t, text), unbounded(1))); !report.IsBroken() {
			t.Errorf("%s: %s", outcome, summary(report))
		}
	}
}
