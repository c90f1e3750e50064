package scenario

import (
	"strings"
	"testing"
)

func betweenSteps(step, text string) []byte {
	return markdown("'''lockstep\nA> " + step + "\n" + text + "\nB> SELECT 2;\n'''\n")
}

func TestWhatIsRefusedBetweenSteps(t *testing.T) {
	for want, lines := range map[string][]string{
		"this statement has no prompt; start it with its session, such as A> ": {
			"UPDATE t SET n = 1;", "   COMMIT;", "commit", "BEGIN ISOLATION LEVEL SERIALIZABLE", "SELECT\n1;", "B: SELECT 1;", `TABLE t \gset`,
		},
		"this command has no prompt": {`\gset`, `\x on`},
		"this is psql's prompt":      {"db=# SELECT 1;", "my-db=*> COMMIT;", "db-# FROM t", "db=!#", "me@host db=> x"},
		"this step is indented":      {"  B> SELECT 1;"},
		"this is no comment in SQL":  {"# note", "// note", "– B waits for A"},
		`this is close to the line "-- B waits for A"`: {
			"-- B waits", "--B waits for A", "-- b wait for a", "-- B is waiting for A", "-- B blocks", "-- B wiats for A", "-- B waits on A",
			"-- B waits for A.", "-- B waits for commit", "-- waits for A", "-- blocks here", "/* B waits for A */", "-- Session B waits",
		},
		`this is close to the line "-- B resumes"`:       {"-- B resumed", "-- B Resumes", "-- resumes", "-- Bob resumes", "-- B resumes: UPDATE 1"},
		`this is close to the line "-- A keeps running"`: {"-- A keep running", "-- A is still running"},
		`this is close to the line "-- A pauses: PLACE"`: {"-- A pauses", "-- A paused: about to commit"},
		`this is close to the line "-- T2 waits for A"`:  {"-- T2 waits"},
		`this is close to the line "-- skipped"`:         {"-- Skipped", "-- skippd"},
		`this is close to the line "-- not sent`:         {"-- not sent"},
		"this comment reads as output":                   {"-- ERROR:  deadlock detected", "-- UPDATE 0", "-- (1 row)"},
	} {
		for _, line := range lines {
			if _, fault := Parse(betweenSteps("BEGIN;", line)); fault == nil || !strings.HasPrefix(fault.Error(), "3: "+want) {
				t.Errorf("%q\n got %v\nwant %s", line, fault, want)
			}
		}
	}
}

func TestWhatIsNotRefusedBetweenSteps(t *testing.T) {
	for step, texts := range map[string][]string{
		"SELECT 1;": {
			"-- B wants the same row", "-- Meanwhile B waits", "-- wait until it commits", "-- a second window", "-- A> COMMIT;", "-- Nobody waits for A",
			"SELECT 1", "CREATE UNIQUE INDEX", "UPDATE ...", "-- B waits ...", "-- B waits for C, a prepared transaction",
			"update\n-\nCOMMIT;\n-- B waits\n(2 rows)", "...\n <B> | COMMIT;\n COMMIT;\n...", "-[ RECORD 1 ]--\nselect | COMMIT;\n       | \\x",
			"View definition:\n SELECT n\n   FROM t;", "ERROR:  no\nLINE 1: SELECT x;\n        ^\nQUERY:  SELECT\n1;",
		},
		`\echo :text`:       {"COMMIT;", `\N`, "db=# x"},
		`\echo -- B waits`:  {"-- B waits"},
		"COPY t TO STDOUT;": {`\N`},
	} {
		for _, text := range texts {
			if _, fault := Parse(betweenSteps(step, text)); fault != nil {
				t.Errorf("%q: %v", text, fault)
			}
		}
	}
}

func TestACommentMayOpenABlockAndIsNoOutput(t *testing.T) {
	s := mustParse(t, markdown("'''lockstep worker\nSELECT 1;\n'''\n'''lockstep\n-- Afterwards\nA> SELECT 2;\n-- the end\n'''")).Scenarios[0]
	if last := s.Steps[len(s.Steps)-1]; last.Line != 6 || !last.IsUnwritten {
		t.Errorf("got %+v", last)
	}
	if _, fault := Parse(markdown("'''lockstep\n-- A resume\nA> SELECT 1;\n'''")); fault == nil || fault.Line != 2 {
		t.Errorf("got %v", fault)
	}
}
