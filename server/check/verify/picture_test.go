package verify

import (
	"bytes"
	"encoding/xml"
	"errors"
	"strings"
	"testing"

	"lockstep/server/format/picture"
	"lockstep/server/format/scenario"
	"lockstep/server/site/library"
)

func resultOf(t *testing.T, text string) Result {
	s := parse(t, text)
	return Result{Scenario: s, Entry: &library.Entry{ID: "drawn", File: &scenario.File{Scenarios: []*scenario.Scenario{s}}}}
}

// expectTold checks the description, which has the words of each card.
func expectTold(t *testing.T, drawn *picture.Picture, want ...string) {
	t.Helper()
	var svg struct {
		Description string `xml:"desc"`
	}
	must(0, xml.Unmarshal(drawn.SVG(), &svg))
	for _, text := range want {
		if !strings.Contains(strings.ReplaceAll(svg.Description, "\u00a0", " "), text) {
			t.Errorf("%q is not in\n%s", text, svg.Description)
		}
	}
}

func TestAPictureLeavesOutWhatVaries(t *testing.T) {
	varied := resultOf(t, steps(`A> SELECT 1 AS same, clock_timestamp() AS t, current_date AS d, random() AS r, pg_backend_pid() AS pid;
A> SELECT 1 AS id, random() < 0.001 AS rare;
 id | rare
----+------
  1 | ...
(1 row)
A> SELECT n, n AS m FROM generate_series(1, 3 + (random() < 0.001)::int) n;
 n | m
---+---
...
A> DO $$ BEGIN RAISE 'lost at %', (random() < 0.001); END $$;
ERROR:  lost at ...
A> DO $$ BEGIN RAISE NOTICE 'it is % now', now(); END $$;
A> SELECT pg_advisory_lock((random() * 1e15)::bigint);
A> \timing on
A> SELECT pg_advisory_lock(1);
C> SELECT pg_advisory_lock_shared(1);
-- C waits for A
B> SELECT pg_advisory_lock_shared(1);
-- B waits for A
A> \quit
-- C resumes
-- B resumes`))
	drawn := must(verifier().Draw(t.Context(), varied))
	expectTold(t, drawn, "1 | … | … | … | <A>.", "id | rare; 1 | ….", "n | m; … | ….\n", "ERROR P0001: lost at ….", "it is … now.",
		"Took lock ….", "Time: … ms", "C: Resumed. Took lock 1.\nB: Resumed. Took lock 1.", "Verified by Lockstep")
	again := must(verifier().Draw(t.Context(), varied))
	if !bytes.Equal(drawn.SVG(), again.SVG()) || drawn.Mermaid() != again.Mermaid() {
		t.Errorf("two runs differ:\n%s\n%s", drawn.Mermaid(), again.Mermaid())
	}
}

func TestWhatHappensByItselfIsDrawnWhereTheFileHasIt(t *testing.T) {
	expectTold(t, must(verifier().Draw(t.Context(), resultOf(t, steps(`A> SELECT pg_advisory_lock(1);
B> LISTEN news; SET lock_timeout = '200ms';
B> SELECT pg_advisory_lock(1);
-- B waits for A
A> SELECT pg_sleep(0.4);
B> \wait
ERROR:  55P03: canceling statement due to lock timeout
A> NOTIFY news, 'late';
B> SELECT 1 AS one;`)))), "pg_sleep(0.4);\nStep 5, B: \\wait Stopped waiting. ERROR 55P03", "one: 1. Notified on news: late, from A.")
}

func TestAPictureIsTheSameWhenATimeoutComesAStepEarly(t *testing.T) {
	var pictures []string
	for _, sleep := range []string{"0.0", "0.9"} {
		drawn := must(verifier().Draw(t.Context(), resultOf(t, steps(`A> BEGIN; SELECT pg_advisory_xact_lock(1);
B> SELECT pg_advisory_lock(1);
-- B waits for A
A> SET idle_in_transaction_session_timeout = '600ms';
C> SELECT pg_sleep(`+sleep+`);
B> \wait
A> COMMIT;
FATAL:  25P03: terminating connection due to idle-in-transaction timeout`))))
		expectTold(t, drawn, `B: \wait Resumed. Took lock 1.`, "idle-in-transaction timeout.\n")
		pictures = append(pictures, strings.ReplaceAll(string(drawn.SVG()), "("+sleep+")", "()"))
	}
	if pictures[0] != pictures[1] {
		t.Errorf("they differ:\n%s\n%s", pictures[0], pictures[1])
	}
}

func TestARunThatGoesAnotherWayIsNotDrawn(t *testing.T) {
	drawn, err := verifier().Draw(t.Context(), resultOf(t, steps("A> SELECT 1 AS n;\n n\n---\n 2\n(1 row)")))
	if drawn != nil || !errors.As(err, new(*Failure)) {
		t.Errorf("got a picture, or %v", err)
	}
}

func TestAStuckCounterexampleEndsInItsWait(t *testing.T) {
	text := steps("A> SELECT pg_advisory_lock(1);\nA> SELECT pg_advisory_unlock(1);\nB> SELECT pg_advisory_lock(1);") +
		scenario.Fenced("lockstep always", "SELECT true;")
	drawn := must(drawingVerifier().Check(t.Context(), parse(t, text))).Failure.Counterexample
	expectTold(t, drawn, "A session waits forever. A waits for B, and no step is left that would end the wait. Steps 1 and 2.",
		"Waiting for lock 1, held by B.\nA counterexample")
}

func TestAnUncheckedClaimHasNoCounterexample(t *testing.T) {
	failure := must(drawingVerifier().Check(t.Context(), parse(t, steps("A> SELECT 1;")+scenario.Fenced("lockstep always", "SELECT 1;")))).Failure
	if failure == nil || failure.Counterexample != nil {
		t.Errorf("got %+v", failure)
	}
}

func drawingVerifier() Verifier {
	v := verifier()
	v.DrawsCounterexamples = true
	return v
}
