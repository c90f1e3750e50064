package course

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"lockstep/content"
)

// expectError pastes the text as it is, and as an <input> takes it: with spaces for its line ends, or with nothing.
func expectError(t *testing.T, c *Course, paste, code string) {
	t.Helper()
	for _, lineEnd := range []string{"\n", " ", ""} {
		results := c.Search(strings.ReplaceAll(paste, "\n", lineEnd))
		if !slices.Equal(results.Codes, []string{code}) || !strings.HasSuffix(results.Hits[0].Path, "/sqlstate/"+code) || results.IsWeak() {
			t.Errorf("%.200q with line ends %q is taken for %v, want %s", paste, lineEnd, results.Codes, code)
		}
	}
}

func TestEveryErrorPageIsFoundByItsMessagesAndItsCode(t *testing.T) {
	c := builtIn(t)
	names, err := fs.Glob(content.Files, "reference/sqlstate/?????.md")
	if err != nil || len(names) == 0 || len(names) != len(c.index().errors) {
		t.Fatalf("%d of %d pages are known as errors: %v", len(c.index().errors), len(names), err)
	}
	forms := []string{
		"MESSAGE",
		"ERROR:  MESSAGE\nDETAIL:  Process 23505 waits for ShareLock on transaction 40001; blocked by process 57014.\nHINT:  See server log.",
		"2025-03-04 10:15:02.113 UTC [23503] app@shop ERROR:  MESSAGE\n2025-03-04 10:15:02.113 UTC [23503] app@shop STATEMENT:  UPDATE t SET n = 1",
		"saving the order: pq: MESSAGE",
		"ERROR: MESSAGE (SQLSTATE CODE)",
		"FEHLER: eine übersetzte Meldung\nSQL state: CODE\nDetail: keine",
		"org.postgresql.util.PSQLException: ERROR: MESSAGE\n" + strings.Repeat("\tat org.postgresql.jdbc.PgStatement.execute(PgStatement.java:496)\n", 80),
		"CODE",
	}
	for _, name := range names {
		code := strings.TrimSuffix(path.Base(name), ".md")
		messages := quotedMessages(c.Find("reference/sqlstate/" + code))
		conditions := conditionNames(c.Find("reference/sqlstate"), code)
		if len(messages) == 0 || len(conditions) != 1 {
			t.Fatalf("%s has the messages %q and the condition names %q", name, messages, conditions)
		}
		expectError(t, c, "psycopg.errors."+strings.ReplaceAll(conditions[0], " ", ""), code)
		for _, message := range messages {
			for _, form := range forms {
				expectError(t, c, strings.NewReplacer("MESSAGE", strings.ReplaceAll(message, "...", "line_item"), "CODE", code).Replace(form), code)
			}
		}
	}
}

func TestErrorsAsDriversWordThem(t *testing.T) {
	c := builtIn(t)
	for paste, code := range map[string]string{
		"psycopg.errors.DeadlockDetected":                        "40P01",
		"ActiveRecord::LockWaitTimeout (PG::LockNotAvailable)":   "55P03",
		"PG::TRSerializationFailure":                             "40001",
		"PG::InFailedSqlTransaction":                             "25P02",
		"asyncpg.exceptions.UniqueViolationError":                "23505",
		"SQLSTATE[57014]: 7":                                     "57014",
		"{ severity: 'ERROR', code: '23503' }":                   "23503",
		`{"err":"prepared statement \"s_1\" does not exist"}`:    "26000",
		"unnamed prepared statement does not exist":              "26000",
		"current transaction is aborted":                         "25P02",
		"ERROR: VACUUM cannot run inside a transaction block":    "25001",
		`could not obtain lock on row in relation "Line Items"`:  "55P03",
		`null value in column "id" violates not-null constraint`: "23502",
	} {
		expectError(t, c, paste, code)
	}
}

func TestWhichErrorsAQueryHas(t *testing.T) {
	c := builtIn(t)
	for query, want := range map[string]string{
		"ERROR: deadlock detected ERROR: current transaction is aborted, commands ignored": "[40P01 25P02]",
		"process 23505 still waiting for ShareLock on transaction 40001":                   "[]",
		"[23505] LOG: checkpoint starting":                                                 "[]",
		"canceling statement due to conflict with recovery":                                "[]",
		"140001":   "[]",
		"deadlock": "[]",
	} {
		expect(t, query, c.Search(query).Codes, want)
	}
}

func TestAFoldersOwnErrorPageIsKnown(t *testing.T) {
	c := courseOf(t, map[string]string{
		"README.md":         "1. [x](sqlstate/P0001.md)\n2. [x](run.md)",
		"sqlstate/P0001.md": "# Sold out\n\n```text\nno seats left on \"...\"\n...\n```\n",
		"run.md":            oneStep,
	})
	expectError(t, c, "ERROR:  no seats left on \"LH 400\"\nCONTEXT:  PL/pgSQL function book()", "P0001")
	expect(t, "another error", c.Search("ERROR: deadlock detected").Codes, "[]")
}
