package verify

import (
	"strings"
	"testing"
	"time"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/protocol"
)

func TestACopyKeepsWhatWasTypedForPsql(t *testing.T) {
	r := must(run.Start(t.Context(), &scenario.Scenario{}, run.Options{Pool: sandboxtest.Pool, Use: run.Live, Patience: time.Minute}))
	defer r.Close()
	for _, sql := range []string{
		`\set AUTOCOMMIT off`, `\set ON_ERROR_ROLLBACK on`, `\x`, `\timing`, "/* checkout */ SELECT current_query() AS sent;",
		"SELECT 1 AS one\n\\if false\n, 2 AS two\n\\endif", `SELECT 'SELECT 1 / 0', 'SELECT pg_backend_pid() AS me' \gexec`,
	} {
		if err := r.Play(t.Context(), protocol.Move{Session: "A", SQL: sql}); err != nil {
			t.Fatal(err)
		}
	}
	text, err := verifier().Copy(t.Context(), "", r.Draft())
	for _, want := range []string{"sent | /* checkout */ SELECT", "one | 1", "22012", "me | <A>"} {
		if err != nil || !strings.Contains(text, want) {
			t.Fatalf("%v; no %q in\n%s", err, want, text)
		}
	}
}
