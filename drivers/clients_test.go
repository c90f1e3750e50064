//go:build drivers

package drivers

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

// realClient has two programs in the folder clients.
type realClient struct {
	// everything prints all that it gets, and shows is some of that.
	everything, shows []string
	// typical runs typicalSteps, as the application "worker".
	typical []string
}

func pgxClient(tb testing.TB) realClient {
	program := build(tb, "./clients/pgx")
	return realClient{
		everything: []string{program},
		shows:      []string{"Code:23505", "Code:57014", "news two true", "a large value comes back: true", "COPY 5000"},
		typical:    []string{program, "typical"},
	}
}

func psqlClient() realClient {
	return realClient{
		// Errors go among the results, in their order.
		everything: []string{"sh", "-c", `"$0" -X -f clients/everything.psql 2>&1`, psql()},
		shows:      []string{"(6000 rows)", "23514", "57014", "COPY 2", " 233", "# end"},
		typical:    []string{"env", "PGAPPNAME=worker", psql(), "-X", "-f", "clients/typical.psql"},
	}
}

func realClients(tb testing.TB) map[string]realClient {
	scripted := func(program []string, shows ...string) realClient {
		return realClient{program, shows, slices.Concat(program, []string{"typical"})}
	}
	return map[string]realClient{
		"pgx":  pgxClient(tb),
		"psql": psqlClient(),
		"pgbench": {
			everything: []string{"sh", "clients/pgbench.sh"},
			shows:      []string{"processed: 30/30", " 100000 |", " 150 |"},
			typical:    []string{"env", "PGAPPNAME=worker", pgbench(), "-n", "-t", "1", "-M", "prepared", "-f", "clients/typical.pgbench"},
		},
		"node-postgres": scripted([]string{node, "clients/node.js"}, "does not support SSL", "25P02", `["news","hello",true]`, "57P01"),
		"psycopg":       scripted([]string{python, "clients/psycopg_client.py"}, "[(1, 'kept')]", "PGCOPY", "57014", "news hello True"),
		"JDBC":          scripted([]string{java, "-XX:TieredStopAtLevel=1", "-cp", jdbcJar, "clients/Jdbc.java"}, "S_1", "Batch entry 1", "user request"),
	}
}

// withoutProxy is what the client prints with only a relay of bytes before PostgreSQL, since JDBC and TLS need a port.
func (c realClient) withoutProxy(tb testing.TB) string {
	tb.Helper()
	server := bareSandbox(tb).behind(tb, func() (up, down carrier) { return intact, intact })
	got := run(tb, server.env(), askingForTLS(c.everything...)...)
	for _, text := range c.shows {
		if got.status != 0 || !strings.Contains(got.stdout, text) {
			tb.Fatalf("without the proxy, want status 0 and %q: %s", text, got)
		}
	}
	return got.stdout
}

func expectSameOutput(tb testing.TB, got result, want string) {
	tb.Helper()
	if got.status != 0 || got.stdout != want {
		tb.Errorf("status %d\n%.6000s\n%.6000s", got.status, got.stderr, udiff.Unified("direct", "proxied", want, got.stdout))
	}
}

func recordProgram(tb testing.TB, file string, program []string) result {
	tb.Helper()
	return lockstep(tb, append([]string{"record", "--setup", clientSetup, "--out", file, "--"}, program...)...)
}

func TestAClientGetsTheSameResultsThroughTheProxy(t *testing.T) {
	for name, client := range realClients(t) {
		t.Run(name, func(t *testing.T) {
			want := client.withoutProxy(t)
			expectSameOutput(t, recordProgram(t, os.DevNull, askingForTLS(client.everything...)), want)
		})
	}
}

// A literal may be quoted and cast, as the type of its parameter needs.
var typicalSteps = regexp.MustCompile(`(?i)^worker> BEGIN;
worker> SELECT pg_advisory_xact_lock\(\W*42\b.*\);
worker> SELECT balance FROM accounts WHERE id = \W*1\b.*;
worker> UPDATE accounts SET balance = .*, owner = 'O''Hara'.* WHERE id = 1 RETURNING \*;
worker> COMMIT;(
worker> \\quit)?$`)

func TestATypicalSessionIsRecordedWithoutChatterAndVerifies(t *testing.T) {
	for name, client := range realClients(t) {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "recorded.md")
			if got := recordProgram(t, file, client.typical); got.status != 0 {
				t.Fatal(got)
			}
			text := string(must(os.ReadFile(file)))
			steps := strings.Join(regexp.MustCompile(`(?m)^\w+> .*`).FindAllString(text, -1), "\n")
			if !typicalSteps.MatchString(steps) || !strings.Contains(text, "1 | O'Hara |      90") {
				t.Errorf("want the five statements of the transaction, and the row that it wrote:\n%s", text)
			}
			if got := lockstep(t, "verify", file); got.status != 0 || !strings.Contains(got.stdout, "1 passed") {
				t.Error(got)
			}
		})
	}
}
