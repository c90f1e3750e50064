package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lockstep/server/format/scenario"
)

const (
	holds  = "claim holds"
	broken = "claim does not hold: broken by"

	readCounter  = "SELECT n FROM counter"
	writeCounter = "UPDATE counter SET n = {} + 1"
	increment    = "UPDATE counter SET n = n + 1"
)

// withClaims has the counter and these blocks in claims.md.
func withClaims(t *testing.T, blocks ...string) workspace {
	return newWorkspace(t, map[string]string{"claims.md": scenario.Fenced("sql lockstep setup", counterSQL) + strings.Join(blocks, "")})
}

func always(condition string) string {
	return scenario.Fenced("sql lockstep always", "SELECT "+condition+" FROM counter;")
}

func exploreArgs(a, b string, flags ...string) []string {
	return append([]string{"explore", "claims.md", "--run", "A=" + a, "--run", "B=" + b}, flags...)
}

// expectCounterexample expects a report that verifies with no program.
func (w workspace) expectCounterexample(args []string, words ...string) {
	w.t.Helper()
	cmd := w.command(args...)
	report, _ := cmd.Output()
	if cmd.ProcessState.ExitCode() != doesNotHold {
		w.t.Errorf("%v gave %v:\n%s", args, cmd.ProcessState, report)
	}
	expectText(w.t, string(report), words...)
	path := filepath.Join(w.dir, "report.md")
	must(0, os.WriteFile(path, report, 0o600))
	expect(w.t, command(w.t, "verify", path), 0, " passed, 0 failed")
}

func TestExploreRefusesBadInputBeforeItStartsAProgram(t *testing.T) {
	const program = "touch started"
	w := withClaims(t, always("true"))
	for words, flags := range map[string][]string{
		"an equals sign":  {"--run", program},
		"C=":              {"--run", "C="},
		"my worker":       {"--run", "my worker=" + program},
		"twice":           {"--run", "A=" + program},
		"--order-timeout": {"--order-timeout", "0s"},
	} {
		expect(t, w.command(exploreArgs(program, program, flags...)...), 2, words)
	}
	w.expectNoFile("started")

	w = newWorkspace(t, map[string]string{"claims.md": scenario.Fenced("sql lockstep setup", "CREATE TABLE counter (n integr);") + always("true")})
	expect(t, w.command(exploreArgs(program, program)...), 1, "claims.md:2:", `type "integr" does not exist`)
	w.expectNoFile("started")
}

func TestOnlyTheCommandLineStartsAProgram(t *testing.T) {
	steps := scenario.Fenced("sql lockstep", "A> SELECT 1;")
	w := newWorkspace(t, map[string]string{
		"front.md": "---\nlockstep:\n  run: {A: touch started}\n---\n" + steps,
		"block.md": scenario.Fenced("sql lockstep run", "A=touch started") + steps,
		"shell.md": scenario.Fenced("sql lockstep", `A> \! touch started`),
		"plain.md": steps,
	})
	for _, name := range []string{"front.md", "block.md", "shell.md"} {
		expect(t, w.command("explore", name), 2, name+":")
		expect(t, w.command("explore", name, "--run", "B="+psql+" -c 'SELECT 1'"), 2, name+":")
	}
	cmd := w.command("explore", "plain.md")
	cmd.Env = append(cmd.Env, "LOCKSTEP_RUN=A=touch started")
	expect(t, cmd, 0, "1 order")
	w.expectNoFile("started")
}

func TestAProgramThatMisbehavesProvesNothing(t *testing.T) {
	sound := client("simple", increment)
	for name, c := range map[string]struct{ program, words string }{
		"does not exist":            {"no-such-program", "status 127"},
		"never connects":            {"true", "never connected"},
		"fails at its end":          {sound + "; exit 3", "status 3"},
		"is killed":                 {sound + "; kill -KILL $$", "killed"},
		"hangs before it connects":  {"sleep 300", "hang"},
		"hangs after its statement": {sound + "; sleep 300", "hang"},
		"hangs in a statement":      {client("simple", "SELECT pg_sleep(300)"), "1s"},
		"changes on a replay":       {"echo >> runs; " + psql + ` -c "UPDATE counter SET n = n + $(wc -l < runs)"`, "other statements"},
		"sends more on a replay":    {"test -e ran && " + sound + "; touch ran; " + sound, "other statements"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flags := []string{}
			if strings.HasPrefix(name, "hangs") {
				flags = []string{"--order-timeout", "1s"}
			}
			status, output := outcome(withClaims(t, always("n >= 0")).command(exploreArgs(c.program, sound, flags...)...))
			if status != doesNotHold || !strings.Contains(output, c.words) || strings.Contains(output, "holds") {
				t.Errorf("status %d, want 1 and %q, and no proof:\n%s", status, c.words, output)
			}
		})
	}
}

func TestAProgramsChildrenEndWithItsOrder(t *testing.T) {
	w := withClaims(t, always("n = 2"))
	program := "sleep 300 & echo $! >> pids; " + client("simple", increment)
	expect(t, w.command(exploreArgs(program, program)...), 0, holds)
	w.expectEnded(4)
}

func TestCtrlCEndsTheProgramsOfASearch(t *testing.T) {
	const program = "sleep 300 & echo $$ $! >> pids; wait"
	if output := withClaims(t, always("true")).interrupt(2, exploreArgs(program, program, "--order-timeout", "5m")...); strings.Contains(output, "holds") {
		t.Errorf("an interrupted search gave a proof:\n%s", output)
	}
}

func TestWithNoClaimOutcomesAreComparedWithSerialRuns(t *testing.T) {
	racy := client("prepared", readCounter, writeCounter)
	withClaims(t).expectCounterexample(exploreArgs(racy, racy), "one after the other", "(1, 1)")

	// Each serial order has an outcome of its own.
	add, double := client("prepared", increment), client("prepared", "UPDATE counter SET n = n * 2")
	expect(t, withClaims(t).command(exploreArgs(add, double)...), 0, "(1, 1)", "(1, 2)")
}

func TestAProgramsRetriesRunForReal(t *testing.T) {
	statements := []string{"BEGIN ISOLATION LEVEL REPEATABLE READ", readCounter, writeCounter, "COMMIT"}
	retries, givesUp := client("retry", statements...), client("prepared", statements...)
	expect(t, withClaims(t, always("n = 2")).command(exploreArgs(retries, retries)...), 0, holds, "gets 40001")
	withClaims(t, always("n = 2")).expectCounterexample(exploreArgs(retries, givesUp), broken, "could not serialize")
}

func TestAProgramRacesWithItselfOnTwoConnections(t *testing.T) {
	const insert = "INSERT INTO counter SELECT max(id) + 1, 0 FROM counter"
	alone := func(statement string) []string {
		return []string{"explore", "claims.md", "--run", "A=" + client("together", statement, statement)}
	}
	withClaims(t, scenario.Fenced("sql lockstep never", "A fails 23505")).expectCounterexample(alone(insert), broken, "A_2> ")
	expect(t, withClaims(t, always("n = 2")).command(alone(increment)...), 0, holds)
}

func TestABatchIsOneTransactionThatOthersCanInterrupt(t *testing.T) {
	lock := func(key int) string { return fmt.Sprintf("SELECT pg_advisory_xact_lock({%d})", key) }
	noDeadlock := scenario.Fenced("sql lockstep never", "anyone fails 40P01")
	withClaims(t, noDeadlock).expectCounterexample(exploreArgs(client("batch", lock(1), lock(2)), client("batch", lock(2), lock(1))), broken)

	// Only the batch's transaction keeps the lock until the insert is committed.
	locked := client("batch", lock(1), "INSERT INTO counter SELECT max(id) + 1, 0 FROM counter")
	expect(t, withClaims(t, always("count(*) = 3")).command(exploreArgs(locked, locked)...), 0, holds)
}

func TestAStrayUnlockFailsASearchWhoseClaimIsTrue(t *testing.T) {
	stray := client("prepared", "SELECT pg_advisory_lock({7})", "SELECT pg_advisory_unlock(8)")
	expect(t, withClaims(t, always("n = 1")).command(exploreArgs(stray, client("simple", increment))...), 1,
		"unlocks 8, which it does not hold", "still holds 7")
}

// Most of these races are inside one statement, so the proxy must pause each kind of query there.
func TestProgramsGetTheVerdictsOfKnownRaces(t *testing.T) {
	modes := []string{"simple", "prepared", "unnamed"}
	for i, path := range must(filepath.Glob(cases + "../races/[rs]a[cf][ye]/*.md")) {
		mode := modes[i%len(modes)]
		t.Run(filepath.Base(path)+"/"+mode, func(t *testing.T) {
			t.Parallel()
			text := must(os.ReadFile(path))
			file, fault := scenario.Parse(text)
			if fault != nil {
				t.Fatal(fault)
			}
			statements := map[string][]string{}
			for _, step := range file.Scenarios[0].Steps {
				statements[step.Session] = append(statements[step.Session], step.Text)
			}
			w := newWorkspace(t, map[string]string{"claims.md": string(text)})
			args := exploreArgs(client(mode, statements["A"]...), client(mode, statements["B"]...))
			if filepath.Base(filepath.Dir(path)) == "racy" {
				w.expectCounterexample(args, broken)
			} else {
				expect(t, w.command(args...), 0, holds)
			}
		})
	}
}

func TestProgramsGoThroughTheFilesPooler(t *testing.T) {
	holder := client("unnamed", "SELECT pg_advisory_lock(1)", readCounter, writeCounter, "SELECT pg_advisory_unlock(1)")
	w := withClaims(t, always("n = 2"))
	direct := w.read("claims.md")
	for mode, status := range map[string]int{"session": 0, "transaction": doesNotHold} {
		must(0, os.WriteFile(filepath.Join(w.dir, "claims.md"), []byte("---\nlockstep: {pooler: {mode: "+mode+"}}\n---\n"+direct), 0o600))
		if args := exploreArgs(holder, holder, "--whole-statements"); status == 0 {
			expect(t, w.command(args...), 0, holds)
		} else {
			w.expectCounterexample(args, broken, "uses server connection 1")
		}
	}
}
