package verify

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"lockstep/scenarios"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/site/library"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

const passingCases = "../../testdata/cases/pass"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func verifier() Verifier { return Verifier{Pool: sandboxtest.Pool, Deadline: DefaultDeadline} }

func parse(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	file, fault := scenario.Parse([]byte(strings.ReplaceAll(text, "´", "`")))
	if fault != nil {
		t.Fatal(fault)
	}
	return file.Scenarios[0]
}

func steps(body string) string { return scenario.Fenced("sql lockstep", body) }

func passesInOrder(t *testing.T, entries []*library.Entry) {
	t.Helper()
	var reported []*library.Entry
	err := verifier().CheckAll(t.Context(), entries, func(result Result) {
		if reported = append(reported, result.Entry); result.Failure != nil {
			t.Errorf("%s:%v\n%s%s", result.Entry.Path, result.Failure, result.Failure.Diff, result.Failure.Detail)
		}
	})
	if err != nil || len(entries) == 0 || !slices.Equal(slices.Compact(reported), entries) {
		t.Errorf("%d of %d files were reported, or not in order: %v", len(reported), len(entries), err)
	}
}

func TestTheCourseAndTheCasesVerify(t *testing.T) {
	passesInOrder(t, slices.Concat(
		must(library.Load(scenarios.Files, "scenarios")).Entries(),
		must(library.Open(passingCases)).Entries(),
		must(library.Open("testdata")).Entries()))
}

func transcriptOf(ctx context.Context, v Verifier, s *scenario.Scenario) (string, error) {
	outputs, err := v.play(ctx, s, compareOutput)
	var text strings.Builder
	for _, output := range outputs {
		text.WriteString(output.String() + "\n")
	}
	return text.String(), err
}

// keepCoresBusy lasts until the test ends.
func keepCoresBusy(t *testing.T) {
	var spinners sync.WaitGroup
	t.Cleanup(spinners.Wait)
	busy := t.Context()
	for range runtime.NumCPU() {
		spinners.Go(func() {
			for busy.Err() == nil {
				runtime.Gosched()
			}
		})
	}
}

func testRuns() int { return must(strconv.Atoi(cmp.Or(os.Getenv("LOCKSTEP_TEST_RUNS"), "20"))) }

func TestTranscriptsAreTheSameUnderLoadAndAtAnyPace(t *testing.T) {
	runs := testRuns()
	keepCoresBusy(t)
	slow := verifier()
	slow.Deadline = 5 * time.Minute
	slow.BeforeStep = func() { time.Sleep(2 * time.Second) } // the reader's pace is what is being tested
	var quickRuns, slowRuns errgroup.Group
	quickRuns.SetLimit(4)
	for _, name := range []string{"deadlock.md", "queue.md"} {
		s := parse(t, string(must(os.ReadFile(filepath.Join(passingCases, name)))))
		want := must(transcriptOf(t.Context(), verifier(), s))
		same := func(v Verifier) func() error {
			return func() error {
				got, err := transcriptOf(t.Context(), v, s)
				if err == nil && got != want {
					err = errors.New(name + " gave another transcript:\n" + got)
				}
				return err
			}
		}
		slowRuns.Go(same(slow))
		for range runs {
			quickRuns.Go(same(verifier()))
		}
	}
	if err := errors.Join(quickRuns.Wait(), slowRuns.Wait()); err != nil {
		t.Error(err)
	}
}

func TestFailures(t *testing.T) {
	const blocked = "A> SELECT pg_advisory_lock(1);\nB> SELECT pg_advisory_lock(1);\n-- B waits for A\n"
	predict := func(right, wrong string) string {
		return "> **Predict:** Well?\n> - [x] Right (´" + right + "´)\n> - [ ] Wrong (´" + wrong + "´)\n>   - No.\n\n" + steps("A> SELECT true;")
	}
	const overdue = "the scenario did not end within 2s; mend what holds it up, or raise --timeout"
	for text, want := range map[string]string{
		steps(blocked + "B> SELECT 1;"):                `5: B is still waiting, and can take only \wait or \cancel`,
		steps(blocked + `B> \wait`):                    "5: " + overdue,
		steps("A> DO $$ BEGIN LOOP END LOOP; END $$;"): "2: " + overdue,
		scenario.Fenced("lockstep setup", "SELECT pg_sleep(60)"): "2: setup failed: " + overdue +
			" [Lockstep's own connection was running `SELECT pg_sleep(60)` (wait event: Timeout:PgSleep)]",
		scenario.Fenced("lockstep setup", "BEGIN;\nSELECT 1;"): "3: setup ends inside a transaction, so its work would be lost; add COMMIT;",
		predict("A gets f", "A gets t"):                        `1: the answer marked right is not what PostgreSQL did: "Wrong" came true; move the [x]`,
		predict("A waits", "A fails"):                          "1: the answer marked right is not what PostgreSQL did, and no other is; mend the outcomes",
		predict("A gets 1 row", "A succeeds"):                  `1: "Right" and "Wrong" came true together; give each choice an outcome that rules out the others`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			v := verifier()
			if strings.Contains(want, overdue) {
				v.Deadline = 2 * time.Second
			}
			if result := must(v.Check(t.Context(), parse(t, text))); result.Failure == nil || result.Failure.Error() != want {
				t.Errorf("got %v", result.Failure)
			}
		})
	}
}

func TestANoBreakSpaceInSQLIsNamed(t *testing.T) {
	for text, isCause := range map[string]bool{
		scenario.Fenced("lockstep setup", "CREATE\u00a0TABLE t ();"): true,
		scenario.Fenced("lockstep worker", "SELECT\u00a01;"):         true,
		steps("A> SELECT\u00a01;\nSELECT 1"):                         true,
		steps("A> SELECT '\u00a0' AS a;\nSELECT 1"):                  false,
	} {
		failure := must(verifier().Check(t.Context(), parse(t, text))).Failure
		if failure == nil || strings.Contains(failure.Message, "no-break space") != isCause {
			t.Errorf("%q: got %v", text, failure)
		}
	}
}

func TestAFileThatNeedsANewerServerIsSkipped(t *testing.T) {
	result := must(verifier().Check(t.Context(), parse(t, "---\nlockstep: {requires: 99}\n---\n"+steps("A> SELECT 1 / 0;"))))
	if result.Failure != nil || !strings.HasPrefix(result.Skipped, "it requires PostgreSQL 99") {
		t.Errorf("got %+v", result)
	}
}

func TestResultsLookAsPsqlPrintsThem(t *testing.T) {
	statements := []string{
		"CREATE TABLE t (n int, m money, note text);",
		"INSERT INTO t VALUES (1, 2.5, E'tab\\there'), (-100, NULL, E'two\\nlines 日本語'), (NULL, 0, E'\\r\\x01') RETURNING *;",
		"SELECT 1 AS \"tall\nheader\", E'a\\n\\nb' AS x, 'é'::char(3), 1.5::float8, '1'::xid, 7::oid, true, '\\x61'::bytea;",
		"SELECT FROM t;",
		"DELETE FROM t WHERE false RETURNING n;",
		"SHOW transaction_isolation;",
		"UPDATE t SET n = 2 WHERE n = 1 RETURNING n \\gset",
		"SELECT :n AS n, :'n' AS quoted;",
	}
	outputs := must(verifier().play(t.Context(), parse(t, steps("A> "+strings.Join(statements, "\nA> "))), ignoreOutput))
	config := must(sandboxtest.Take(t).SessionConfig(sandbox.Database, "psql"))
	psql := exec.CommandContext(t.Context(), filepath.Join(sandboxtest.Pool.Bin, "psql"), "-X", "-h", config.Host, "-U", config.User, config.Database)
	psql.Env, psql.Stdin = []string{"PGCLIENTENCODING=UTF8"}, strings.NewReader(strings.Join(statements, "\n"))
	want := regexp.MustCompile(` *\n+`).ReplaceAllString(string(must(psql.CombinedOutput())), "\n")
	got := slices.Concat(outputs...).String()
	if got = strings.ReplaceAll(got, "\n\n", "\n") + "\n"; got != want {
		t.Errorf("got\n%s\npsql printed\n%s", got, want)
	}
}
