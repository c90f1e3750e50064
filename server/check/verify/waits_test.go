package verify

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"lockstep/server/format/scenario"
)

var tank = scenario.Fenced("sql lockstep setup", "CREATE TABLE tank AS SELECT generate_series(1, 3) AS id;")

const (
	peek     = "A> BEGIN; DECLARE peek CURSOR FOR SELECT * FROM tank; FETCH peek;\n"
	vacuum   = "B> VACUUM FREEZE tank;\n-- B waits for A\n"
	onlyRead = "C> BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM tank;\n"
)

func TestAVacuumWaitsForWhoeverHasItsPagePinned(t *testing.T) {
	for name, text := range map[string]string{
		"until a commit":      peek + vacuum + "A> SELECT 1;\nA> COMMIT;\n-- B resumes\nVACUUM",
		"until the scan ends": peek + vacuum + "A> CLOSE peek;\n-- B resumes\nVACUUM",
		"beside a reader":     onlyRead + peek + vacuum + "A> COMMIT;\n-- B resumes\nVACUUM",
		"until a cancel":      peek + vacuum + "B> \\cancel\nERROR:  57014: ...",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := verifier().play(t.Context(), parse(t, tank+steps(text)), compareOutput); err != nil {
				t.Errorf("%+v", err)
			}
		})
	}
}

func TestATimeoutSaysWhatEachSessionWasDoing(t *testing.T) {
	const held = "A> BEGIN; LOCK tank;\nB> TABLE tank;\n-- B waits for A\nC> SELECT pg_sleep(600);"
	for text, want := range map[string]string{
		tank + steps(held): "A was idle in transaction after `LOCK tank;` (wait event: Client:ClientRead)\n" +
			"B waited for A in `TABLE tank;` (wait event: Lock:relation)\nC was running `SELECT pg_sleep(600);` (wait event: Timeout:PgSleep)",
		scenario.Fenced("sql lockstep setup", "SELECT pg_sleep(600);") + steps("A> SELECT 1;"): "(wait event: Timeout:PgSleep)",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			v := verifier()
			v.Deadline = 5 * time.Second
			_, err := v.play(t.Context(), parse(t, text), compareOutput)
			if failure, _ := errors.AsType[*Failure](err); failure == nil || !strings.Contains(fmt.Sprint(failure, failure.Detail), want) {
				t.Errorf("got %#v", err)
			}
		})
	}
}

func TestAFileMayNameAStoredProcessID(t *testing.T) {
	for written, holds := range map[string]bool{"<A>": true, "<B>": false} {
		text := "B> SELECT 1;\nA> CREATE TABLE t AS SELECT pg_backend_pid() AS holderpid;\nA> TABLE t;\nholderpid\n---\n" + written + "\n(1 row)"
		if _, err := verifier().play(t.Context(), parse(t, steps(text)), compareOutput); (err == nil) != holds {
			t.Errorf("%s: %v", written, err)
		}
	}
}
