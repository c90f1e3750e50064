package verify

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/site/library"
)

func withoutOutput(recorded []byte) []byte {
	file, _ := scenario.Parse(recorded)
	lines := strings.SplitAfter(string(recorded), "\n")
	for _, s := range file.Scenarios {
		for _, block := range s.Blocks {
			for i, step := range s.Steps[block.First:block.End] {
				clear(lines[step.LastLine : step.LastLine+len(step.Expected)])
				if block.First+i+1 < block.End {
					lines[step.LastLine] = "\n"
				}
			}
		}
	}
	return []byte(strings.Join(lines, ""))
}

func TestFillWritesBackWhatPsqlRecorded(t *testing.T) {
	paths := slices.DeleteFunc(must(filepath.Glob(passingCases+"/*.md")), func(path string) bool { return filepath.Base(path) == "terse.md" })
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			recorded := must(os.ReadFile(path))
			if got := must(verifier().Fill(t.Context(), withoutOutput(recorded))); string(got) != string(recorded) {
				t.Errorf("got\n%s", got)
			}
		})
	}
}

func TestFill(t *testing.T) {
	for before, after := range map[string]string{
		"A> BEGIN;\nA> SELECT 1 / 0;\nERROR:  22012: ...":               "A> BEGIN;\nBEGIN\n\nA> SELECT 1 / 0;\nERROR:  22012: ...",
		"A> SELECT 2 AS n;\nn\n-\n2\n(1 row)":                           "A> SELECT 2 AS n;\nn\n-\n2\n(1 row)",
		"A> SELECT 2 AS n;\nn\n-\n1\n(1 row)\n\n":                       "A> SELECT 2 AS n;\n n\n---\n 2\n(1 row)\n\n",
		"A> SELECT 1 AS n, 'x' AS y;\nn | z\n-+-\n1 | ...\n(1 row)":     "A> SELECT 1 AS n, 'x' AS y;\n n | y\n---+---\n1 | ...\n(1 row)",
		"A> SELECT 1 AS n, gen_random_uuid()::char(8) AS id;":           "A> SELECT 1 AS n, gen_random_uuid()::char(8) AS id;\n n |    id\n---+----------\n 1 | ...\n(1 row)",
		"A> DO $$ BEGIN RAISE '%', gen_random_uuid(); END $$;\nDO":      "A> DO $$ BEGIN RAISE '%', gen_random_uuid(); END $$;\nERROR:  P0001: ...",
		"A> \\echo B> not a step\nA> \\set quiet 1\n-- A waits for B\n": "A> \\echo B> not a step\n B> not a step\n\nA> \\set quiet 1\n",
	} {
		t.Run(before, func(t *testing.T) {
			t.Parallel()
			for _, text := range []string{before, after} {
				if got := must(verifier().Fill(t.Context(), []byte(steps(text)))); string(got) != steps(after) {
					t.Errorf("from\n%s\ngot\n%s", text, got)
				}
			}
		})
	}
}

func TestFillKeepsWhatTheAuthorWrote(t *testing.T) {
	const unique = "A> CREATE TABLE t (n text UNIQUE);\nCREATE TABLE\n"
	const twice = "ERROR:  duplicate key value violates unique constraint \"t_n_key\"\n"
	const same, random = "A> INSERT INTO t VALUES (3), (3);\n", "A> INSERT INTO t SELECT r FROM random() r, generate_series(1, 2);\n"
	for before, after := range map[string]string{
		"-- first\nA> BEGIN;\n-- then\nB> BEGIN;":                "-- first\nA> BEGIN;\nBEGIN\n\n-- then\nB> BEGIN;\nBEGIN",
		unique + same + twice + "DETAIL:  Key (n)=(4) exists.":   unique + same + twice + "DETAIL:  Key (n)=(3) already exists.",
		unique + random + twice + "DETAIL:  Key (n)=(4) exists.": unique + random + twice + "DETAIL:  ...",
	} {
		t.Run(before, func(t *testing.T) {
			t.Parallel()
			in := func(body string) string {
				return "!!! note\n\n" + regexp.MustCompile(`(?m)^.`).ReplaceAllString(steps(body), "    $0")
			}
			for _, text := range []string{before, after} {
				if got := must(verifier().Fill(t.Context(), []byte(in(text)))); string(got) != in(after) {
					t.Errorf("from\n%s\ngot\n%s", text, got)
				}
			}
		})
	}
}

func TestFillRefusesAStatementThatOnlyARunTellsFromOutput(t *testing.T) {
	_, err := verifier().Fill(t.Context(), []byte(steps("A> \\echo BEGIN;\nBEGIN;\nCOMMIT;")))
	if failure, ok := errors.AsType[*Failure](err); !ok || failure.Line != 4 || !strings.Contains(failure.Message, "no prompt") {
		t.Errorf("got %v", err)
	}
}

func TestAnErrorHoldsAsPsqlPrintsIt(t *testing.T) {
	long := strings.Repeat("1 + ", 20)
	statements := []string{
		"SELECT nothing;", "SELECT " + long + "nothing;", "SELECT nothing + " + long + "1;", "SELECT " + long + "nothing + " + long + "1;",
		"SELECT 1,\n\t'日本語', lower(1);", "SELECT '" + strings.Repeat("語", 40) + "', nothing, '" + strings.Repeat("語", 40) + "';",
		"DO $$ BEGIN PERFORM 1,\n nothing; END $$;", "DO $$ BEGIN RAISE 'no' USING DETAIL = E'one\\nCOMMIT;', HINT = 'two'; END $$;",
		"DO $$ BEGIN EXECUTE 'SELECT 1 / 0;'; END $$;",
	}
	config := must(sandboxtest.Take(t).SessionConfig(sandbox.Database, "psql"))
	var body string
	for _, sql := range statements {
		psql := exec.CommandContext(t.Context(), filepath.Join(sandboxtest.Pool.Bin, "psql"), "-X", "-h", config.Host, "-U", config.User, config.Database)
		psql.Env, psql.Stdin = []string{"PGCLIENTENCODING=UTF8"}, strings.NewReader(sql)
		body += "A> " + sql + "\n" + string(must(psql.CombinedOutput()))
	}
	if got := must(verifier().Fill(t.Context(), []byte(steps(body)))); string(got) != steps(body) || !strings.Contains(body, "^") {
		t.Errorf("psql printed\n%s\nand that became\n%s", body, got)
	}
}

func TestFillCoversWhatDependsOnTheDate(t *testing.T) {
	for sql, row := range map[string]string{
		"SELECT 7, now()::date;":                          " 7 | ...",
		"SELECT 7, CURRENT_DATE;":                         " 7 | ...",
		"SELECT 7, extract(year FROM now());":             " 7 | ...",
		"SELECT 7, to_char(current_timestamp(0), 'Day');": " 7 | ...",
		"SELECT 7, 'today'::date;":                        " 7 | ...",
		"SELECT 7, age(date '2020-01-01');":               " 7 | ...",
		"SELECT 7, localtime::time(0)::char(2);":          " 7 | ...",
		"CREATE TABLE t (d date DEFAULT now());\nA> INSERT INTO t DEFAULT VALUES RETURNING 7, d;":    " 7 | ...",
		"CREATE FUNCTION f() RETURNS date AS 'SELECT current_date' LANGUAGE sql;\nA> SELECT 7, f();": " 7 | ...",
		"SELECT 7, date '2020-01-01' WHERE now() > '2020-01-01';":                                    " 7 | 2020-01-01",
		"SELECT 7, now() + '1 hour' - now();":                                                        " 7 | 01:00:00",
		"SELECT 7, 'today' AS current_date FROM now();":                                              " 7 | today",
	} {
		t.Run(sql, func(t *testing.T) {
			t.Parallel()
			filled := string(must(verifier().Fill(t.Context(), []byte(steps("A> "+sql)))))
			if !strings.Contains(filled, row+"\n") || strings.Count(filled, "...") != strings.Count(row, "...") {
				t.Errorf("got\n%s", filled)
			}
		})
	}
}

func TestUpdateKeepsModeAndLinksAndLeavesAloneWhatCannotRun(t *testing.T) {
	folder := t.TempDir()
	target, stuck := filepath.Join(folder, "target.txt"), filepath.Join(folder, "stuck.md")
	stuckText := steps("A> SELECT pg_advisory_lock(1);\nB> SELECT pg_advisory_lock(1);")
	for _, err := range []error{
		os.WriteFile(target, []byte(steps("A> BEGIN;")), 0o640),
		os.Symlink(target, filepath.Join(folder, "link.md")),
		os.WriteFile(stuck, []byte(stuckText), 0o644),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	var updates []Update
	if err := verifier().UpdateAll(t.Context(), must(library.Open(folder)).Entries(), func(u Update) { updates = append(updates, u) }); err != nil {
		t.Fatal(err)
	}
	if !updates[0].Changed || string(must(os.ReadFile(target))) != steps("A> BEGIN;\nBEGIN") || must(os.Stat(target)).Mode() != 0o640 {
		t.Errorf("the linked file is %v:\n%s", must(os.Stat(target)).Mode(), must(os.ReadFile(target)))
	}
	if updates[1].Failure.Line != 3 || string(must(os.ReadFile(stuck))) != stuckText || len(must(os.ReadDir(folder))) != 3 {
		t.Errorf("got %+v and\n%s", updates[1], must(os.ReadFile(stuck)))
	}
}
