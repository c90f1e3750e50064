package main

import (
	"strings"
	"testing"
)

const counterSQL = "CREATE TABLE counter (id int PRIMARY KEY, n int);\nINSERT INTO counter VALUES (1, 0);\n"

func withCounter(t *testing.T) workspace {
	return newWorkspace(t, map[string]string{"counter.sql": counterSQL})
}

func recordArgs(script string) []string {
	return []string{"record", "--setup", "counter.sql", "--out", "out.md", "--", "sh", "-c", script}
}

// record expects a status and words, and a file that verifies with no program.
func (w workspace) record(script string, status int, words ...string) (file string) {
	w.t.Helper()
	expect(w.t, w.command(recordArgs(script)...), status, append(words, "out.md")...)
	expect(w.t, command(w.t, "verify", w.dir+"/out.md"), 0, "1 passed, 0 failed")
	return w.read("out.md")
}

func TestRecordRefusesBadInputBeforeItStartsTheProgram(t *testing.T) {
	w := newWorkspace(t, map[string]string{"counter.sql": counterSQL, "broken.sql": "SELECT 1;\nCREATE TABLE t (n integr);\n"})
	for words, flags := range map[string][]string{
		"--out":                        {},
		"--timeout":                    {"--out", "out.md", "--timeout=-1s"},
		"missing.sql":                  {"--out", "out.md", "--setup", "missing.sql"},
		`type "integr" does not exist`: {"--out", "out.md", "--setup", "broken.sql"},
		"nowhere":                      {"--out", "nowhere/out.md"},
	} {
		expect(t, w.command(append(append([]string{"record"}, flags...), "--", "touch", "started")...), 2, words)
	}
	expect(t, w.command("record", "--out", "out.md", "--"), 2, "program")
	expect(t, w.command("record", "--setup", "counter.sql", "--out", "counter.sql", "--", "touch", "started"), 2, "is the setup")
	expect(t, w.command("record", "--out", "out.md", "--", "no-such-program"), 2, "no-such-program")
	w.expectNoFile("started")
	w.expectNoFile("out.md")
}

func TestARecordedProgramHasItsOwnInputAndOutput(t *testing.T) {
	w := withCounter(t)
	cmd := w.command(recordArgs(psql + " -At")...)
	cmd.Env = append(cmd.Env, "PGDATABASE=other", "PGSSLMODE=require")
	cmd.Stdin = strings.NewReader("SELECT n + 42 FROM counter;")
	if output, err := cmd.Output(); err != nil || string(output) != "42\n" {
		t.Errorf("the program printed %q: %v", output, err)
	}
	expectText(t, w.read("out.md"), "psql> SELECT n + 42 FROM counter;")
}

func TestRecordShowsStatementsAsTheGuideSays(t *testing.T) {
	file := withCounter(t).record(strings.Join([]string{
		"PGAPPNAME=one " + client("prepared", "UPDATE counter SET n = {7}", "SELECT 1 / 0"),
		"PGAPPNAME=two " + client("batch", "UPDATE counter SET n = n + 1", "SELECT n FROM counter"),
		"PGAPPNAME=three PGOPTIONS='-c lock_timeout=5s' " + psql + " -c 'SELECT 1; SELECT 2'",
	}, " && "), 0)
	expectText(t, file, "one> UPDATE counter SET n = 7", "division by zero", "two> BEGIN;", "two> COMMIT;",
		"three> SET lock_timeout", "three> SELECT 1 \\; SELECT 2")
}

func TestRecordGivesEachBusyConnectionALane(t *testing.T) {
	const slow = "UPDATE counter SET n = n + 1 RETURNING pg_sleep(0.1)"
	file := withCounter(t).record(client("together", slow, slow), 0)
	expectText(t, file, "client> UPDATE", "client_2> UPDATE")
}

func TestRecordPointsOutAStrayUnlockAndALockThatIsLeft(t *testing.T) {
	findings := []string{"unlocks 8, which it does not hold", "still holds 7 at the end"}
	file := withCounter(t).record(client("prepared", "SELECT pg_advisory_lock({7})", "SELECT pg_advisory_unlock(8)"), 1, findings...)
	expectText(t, file, findings...)
}

func TestRecordSaysHowAProgramFailed(t *testing.T) {
	withCounter(t).record(psql+" -c 'SELECT 1'; exit 3", 1, "status 3")

	w := withCounter(t)
	expect(t, w.command(recordArgs("true")...), 1, "never connected")
	w.expectNoFile("out.md")
}

func TestARecordedProgramsChildrenEndWithIt(t *testing.T) {
	w := withCounter(t)
	w.record("sleep 300 & echo $! > pids; "+psql+" -c 'SELECT 1'", 0)
	w.expectEnded(1)
}

func TestCtrlCEndsARecordedProgramAndKeepsWhatItDid(t *testing.T) {
	w := withCounter(t)
	w.interrupt(2, recordArgs(psql+" -c 'SELECT 1'; sleep 300 & echo $$ $! > pids; wait")...)
	expectText(t, w.read("out.md"), "psql> SELECT 1;")
}

func TestRecordLeavesOutASavepointOnlyIfItHeldNothingButChatter(t *testing.T) {
	file := withCounter(t).record(psql+" -c BEGIN -c 'SAVEPOINT asks' -c 'SHOW TIME ZONE' -c 'RELEASE asks' -c ROLLBACK"+
		" -c BEGIN -c 'SAVEPOINT works' -c 'SHOW TIME ZONE' -c 'UPDATE counter SET n = 1' -c 'RELEASE works'"+
		" -c 'SAVEPOINT outer_one' -c 'SAVEPOINT inner_one' -c 'SHOW TIME ZONE' -c 'RELEASE outer_one' -c COMMIT", 0)
	expectText(t, file, "7 statements that the driver sent for itself", "> SAVEPOINT works;", "> RELEASE works;",
		"> SAVEPOINT outer_one;", "> SAVEPOINT inner_one;", "> RELEASE outer_one;", "> COMMIT;")
}
