package verify

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"lockstep/scenarios"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/site/library"
)

const (
	pooled      = "---\nlockstep: {pooler: {mode: transaction, size: 2}}\n---\n"
	withStandby = "---\nlockstep: {standby: [B]}\n---\n"
)

// Each scenario is played once for each 50 of LOCKSTEP_TEST_RUNS, and at least twice.
func TestAPoolerAndAStandbyGiveTheSameTranscriptUnderLoad(t *testing.T) {
	keepCoresBusy(t)
	var runs errgroup.Group
	runs.SetLimit(4)
	cases := must(library.Open("../../testdata/cases/cluster")).Entries()
	for _, entry := range append(cases, must(library.Load(scenarios.Files, "scenarios")).Entries()...) {
		for _, s := range entry.File.Scenarios {
			if s.IsPlain() || s.Challenge != nil {
				continue
			}
			runs.Go(func() error {
				transcripts := map[string]bool{}
				for range max(2, testRuns()/50) {
					text, err := transcriptOf(t.Context(), verifier(), s)
					if failure, isFailure := errors.AsType[*Failure](err); isFailure {
						return fmt.Errorf("%s:%w\n%s%s", entry.Path, err, failure.Diff, failure.Detail)
					} else if err != nil {
						return fmt.Errorf("%s:%d: %w", entry.Path, s.Line, err)
					}
					transcripts[text] = true
				}
				if len(transcripts) > 1 {
					return fmt.Errorf("%s:%d gave several transcripts: %v", entry.Path, s.Line, transcripts)
				}
				return nil
			})
		}
	}
	if err := runs.Wait(); err != nil {
		t.Error(err)
	}
}

func TestAServerConnectionThatIsWrittenIsChecked(t *testing.T) {
	for expected, passes := range map[string]bool{"": true, "-- A uses server connection 1": true, "-- A uses server connection 2": false} {
		if result := must(verifier().Check(t.Context(), parse(t, pooled+steps("A> SELECT 1;\n"+expected)))); (result.Failure == nil) != passes {
			t.Errorf("%q gave %v", expected, result.Failure)
		}
	}
}

func TestAClaimIsJudgedWithThePoolerAndTheStandby(t *testing.T) {
	claim := func(kind, text string) string { return scenario.Fenced("sql lockstep "+kind, text) }
	setup := claim("setup", "CREATE TABLE t (n int);")
	const insertOnce = "> INSERT INTO t SELECT 1 WHERE NOT EXISTS (SELECT FROM t);\n"
	for name, c := range map[string]struct{ text, want string }{
		"one key for two": {
			pooled + steps("A> SELECT pg_try_advisory_lock(1);\nB> SELECT pg_try_advisory_lock(1);") + claim("never", "A gets t and B gets t"), "does not hold",
		},
		"a key that a claim cannot have": {
			pooled + steps("A> SELECT pg_advisory_lock(1);") + claim("always", "SELECT pg_try_advisory_lock(1)"), " f\n",
		},
		"a lock that no client has": {pooled + steps("A> SELECT pg_advisory_lock(1);\nA> \\quit") + claim("never", "a lock is left"), "does not hold"},
		"a race inside a statement": {pooled + setup + steps("A"+insertOnce+"B"+insertOnce) + claim("always", "SELECT count(*) = 1 FROM t"), "does not hold"},
		"a pool that only readers fill": {
			pooled + steps("A> SELECT 1;\nB> SELECT 1;\nC> SELECT 1;") + claim("never", "anyone waits for a free server connection"), "does not hold",
		},
		"a lock on the standby": {withStandby + steps("B> SELECT pg_advisory_lock(1);") + claim("never", "a lock is left"), "does not hold"},
		"a commit that a failover loses": {
			withStandby + setup + steps("A> INSERT INTO t VALUES (1);\nB> \\promote") + claim("always", "SELECT count(*) = 1 FROM t"), " f\n",
		},
		"a lock that a restart frees": {
			steps("A> SELECT pg_try_advisory_lock(1);\nB> SELECT pg_try_advisory_lock(1);\nC> \\restart") + claim("never", "A gets t and B gets t"), "does not hold",
		},
		"each order has a new pool": {pooled + setup + steps("A> INSERT INTO t SELECT count(*) FROM pg_prepared_statements;\nA> PREPARE p AS SELECT;\nB> SELECT 1;") +
			claim("always", "SELECT n = 0 FROM t"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := must(verifier().Check(t.Context(), parse(t, c.text)))
			switch failure := result.Failure; {
			case c.want == "":
				if failure != nil || len(result.Undivided) != 1 || result.Undivided[0].Statement != "pooler" {
					t.Errorf("want a proof that names the pooler, got %v and %v", failure, result.Undivided)
				}
			case failure == nil || !strings.Contains(failure.Message+failure.Detail, c.want) || strings.Contains(failure.Message, "timing"):
				t.Errorf("want %q, got %+v", c.want, failure)
			default:
				if again := must(verifier().Check(t.Context(), parse(t, failure.Detail))); again.Failure != nil {
					t.Errorf("the counterexample does not verify: %v\n%s", again.Failure, failure.Detail)
				}
			}
		})
	}
}

func TestWithoutPgBouncerOnlyItsFilesAreSkipped(t *testing.T) {
	v := verifier()
	v.Pool = must(sandbox.NewPool(t.Context(), sandbox.Options{Bin: sandboxtest.Pool.Bin, PgBouncer: "none"}))
	defer v.Pool.Close()
	if result := must(v.Check(t.Context(), parse(t, pooled+steps("A> SELECT 1;")))); !strings.Contains(result.Skipped, "apt-get install pgbouncer") {
		t.Errorf("%+v", result)
	}
	if result := must(v.Check(t.Context(), parse(t, withStandby+steps("B> SELECT 1;")))); result.Skipped != "" || result.Failure != nil {
		t.Errorf("%+v", result)
	}
}
