package explore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/protocol"
)

// scriptVariable makes the test binary a program that runs the script in that file.
const scriptVariable = "LOCKSTEP_TEST_SCRIPT"

// actAsProgram prepares each statement before it runs it, as most drivers do. It goes on after an error.
func actAsProgram(path string) {
	ctx := context.Background()
	conn, variables := must(pgconn.Connect(ctx, "")), script.Variables{"v": "0"}
	for _, input := range must2(script.Split(string(must(os.ReadFile(path))))) {
		if action := input.Actions[0]; action.Sends() {
			_, err := conn.Prepare(ctx, "", variables.Fill(action.SQL), nil)
			result := &pgconn.Result{Err: err}
			if err == nil {
				result = conn.ExecPrepared(ctx, "", nil, nil, nil).Read()
			}
			if result.Err != nil && !errors.As(result.Err, new(*pgconn.PgError)) {
				panic(result.Err)
			} else if result.Err == nil && action.Verb == script.Store {
				variables["v"] = string(result.Rows[0][0])
			}
		}
	}
}

func must2[T any](value T, fault *script.Error) T {
	if fault != nil {
		panic(fault)
	}
	return value
}

// programsFor gives each session's steps to psql, or to a program that prepares them.
func programsFor(t *testing.T, s *scenario.Scenario, usesPsql bool) (programs []Program) {
	for _, session := range s.Sessions {
		text, path := "", filepath.Join(t.TempDir(), "script.sql")
		for _, step := range s.Steps {
			if step.Session == session.Name {
				text += step.Complete + "\n"
			}
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		command := fmt.Sprintf("GORACE=atexit_sleep_ms=0 %s='%s' '%s'", scriptVariable, path, os.Args[0])
		if usesPsql {
			command = fmt.Sprintf("'%s/psql' -X -f '%s'", sandboxtest.Pool.Bin, path)
		}
		programs = append(programs, Program{session.Name, command})
	}
	return programs
}

func searchWith(t *testing.T, text string, programs []Program, maxOrders int) *Report {
	var names []string
	for _, program := range programs {
		names = append(names, program.Name)
	}
	file, fault := scenario.ParseForPrograms(scenario.Folder{}, []byte(text), names)
	if fault != nil {
		t.Fatal(fault)
	}
	options := unbounded(1)
	options.Programs, options.MaxOrders, options.OrderTimeout, options.SkipExamples = programs, maxOrders, time.Minute, true
	return must(Search(t.Context(), WithProgramClaims(file.Scenarios[0]), options))
}

func TestASearchOfProgramsReachesWhatOneOfTheirStatementsDoes(t *testing.T) {
	short := anyShape
	short.statements = 3
	short.forSeeds(t, func(t *testing.T, text string) {
		written := must(Search(t.Context(), parse(t, text), unbounded(1)))
		claim := scenario.Fenced("lockstep always", "SELECT true")
		sent := searchWith(t, text+claim, programsFor(t, parse(t, text), len(text)%2 == 0), 2000)
		if sent.Fault != "" && sent.Raced > 0 {
			return // PostgreSQL chose, and the search says that it has no proof
		}
		checkCovers(t, text+sent.Fault, sent, endings(written))
		checkCovers(t, text, written, endings(sent))
	})
}

func psqlAs(name string, statements ...string) Program {
	return Program{name, fmt.Sprintf(`'%s/psql' -XAtq -c "%s"`, sandboxtest.Pool.Bin, strings.Join(statements, `" -c "`))}
}

func TestAClaimAboutAProgramCoversAllItsConnections(t *testing.T) {
	const setup = "CREATE TABLE t (n int);"
	inner := strings.ReplaceAll(psqlAs("", "SELECT 1 / 0").Command, `"`, `\"`)
	first, second := psqlAs("A", "SELECT pg_advisory_lock(1)", `\! `+inner, "SELECT 1"), psqlAs("B", "SELECT 1")
	for claim, want := range map[string]protocol.ClaimStatus{
		"A fails 22012": protocol.Broken, "B fails": protocol.Holds, "a lock is left": protocol.Broken, "B waits for A": protocol.Holds,
	} {
		text := scenario.Fenced("lockstep setup", setup) + scenario.Fenced("lockstep never", claim)
		if report := searchWith(t, text, []Program{first, second}, 100); report.Claims[0].Status != want {
			t.Errorf("never %s: %s", claim, report.Verdict(report.Claims[0]))
		}
	}
}

func TestAProgramThatPollsDoesNotHangTheSearch(t *testing.T) {
	text := scenario.Fenced("lockstep setup", "CREATE TABLE t (n int);") + scenario.Fenced("lockstep always", "SELECT count(*) = 1 FROM t")
	poller := Program{"A", fmt.Sprintf(`until [ "$(%s)" = 1 ]; do :; done`, psqlAs("", "SELECT count(*) FROM t").Command)}
	report := searchWith(t, text, []Program{poller, psqlAs("B", "INSERT INTO t VALUES (1)")}, 100)
	if verdict := report.Verdict(report.Claims[0]); !report.Holds() || !strings.Contains(verdict, "it polls") {
		t.Error(verdict)
	}
}
