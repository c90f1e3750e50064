package importer

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"lockstep/server/format/capture"
)

func TestWhatIsImported(t *testing.T) {
	const lockWait = `2026-03-02 08:00:00.000 UTC [5] LOG:  statement: BEGIN; SET LOCAL deadlock_timeout = 5; LOCK t
2026-03-02 08:00:00.100 UTC [6] LOG:  statement: TABLE t
2026-03-02 08:00:01.100 UTC [6] LOG:  process 6 still waiting for AccessShareLock on relation 16385 of database 5 after 1000.1 ms at character 7
2026-03-02 08:00:01.100 UTC [6] DETAIL:  Process holding the lock: 5. Wait queue: 6.
2026-03-02 08:00:02.100 UTC [6] ERROR:  canceling statement due to lock timeout at character 7
2026-03-02 08:00:03.000 UTC [5] LOG:  statement: COMMIT`
	for name, c := range map[string]struct {
		text, setup string
		isDraft     bool
		want        []string
	}{
		"a script":     {text: sample("labelled.sql"), want: []string{"setup\ncreate table shelf", "-- has to wait\n-- T2 waits for T1", "ERROR:  40001"}},
		"a transcript": {text: sample("two-windows.txt"), want: []string{"is the same here", "one> BEGIN;", " t\n", "two> SELECT", " f\n"}},
		"a log": {text: sample("statements.log"), setup: sample("statements-setup.sql"),
			want: []string{"The victim differs: it is A in the log, and B here", "real data", "'baker''s yeast'", "-- A waits for B", "ERROR:  40P01"}},
		"a log without its setup": {text: sample("statements.log"), isDraft: true, want: []string{`line 4 needs: relation "item" does not exist`}},
		"a log without its rows": {text: sample("statements.log"), setup: "CREATE TABLE basket (id int, total int); CREATE TABLE item (a int, b text, c int)",
			want: []string{"The deadlock does not happen here", "The result differs at line 9"}},
		"a lone entry": {text: sample("deadlock-entry.log"), isDraft: true,
			want: []string{"B (process 4101) waited for A (process 4102)", "What A ran earlier", "The value of $1 and $2", "log_statement"}},
		"a timeout that the log does not set": {text: lockWait, setup: "CREATE TABLE t ();",
			want: []string{"fails otherwise here", "A> BEGIN \\;\n   LOCK t;", "-- B waits for A", `B> \cancel`, "A> COMMIT;"}},
		"output under the step that woke it": {
			text: "a=# BEGIN; LOCK t;\nBEGIN\nLOCK TABLE\nIn the other window:\nb=# DELETE FROM t;\n(blocks)\na=*# END;\nCOMMIT\nDELETE 0\n", setup: "CREATE TABLE t ();",
			want: []string{"is the same here", "-- b waits for a"}},
		"a window that is left waiting": {text: "b=# TABLE t;\na=# BEGIN;\nBEGIN\na=*# LOCK t;\nLOCK TABLE\n", setup: "CREATE TABLE t ();",
			want: []string{"The order here gives the output", "a> LOCK t;", "-- b waits for a", `b> \cancel`}},
		"other output": {text: "db=> SELECT 1 AS n;\n n\n---\n 2\n(1 row)\n", want: []string{"differs at line 1", "gives “1” here, and “2” in the transcript"}},
		"a step of a session that waits": {text: "SELECT pg_advisory_lock(1); -- T1, blocks\nSELECT pg_advisory_lock(1); -- T2\nSELECT 2; -- T2\n\\q -- T1",
			want: []string{"T2 still waits when its step at line 3 is due", "differs at line 1", "does not wait here", `T1> \q`, "T2> SELECT 2;"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := imported(t, must(read(0, c.text)), c.setup)
			if expectInOrder(t, result.Markdown, c.want...); result.IsDraft != c.isDraft {
				t.Errorf("IsDraft is %t", result.IsDraft)
			}
		})
	}
}

func TestTheStepsOfTranscriptsAndScripts(t *testing.T) {
	for text, want := range map[string]string{
		"$ psql\npsql (18.1)\n\nshop=> SELECT 'a\nshop'> b', (\nshop(> 1);\nshop=> exit":                                  "shop> SELECT 'a\nb', (\n1);\nshop> \\q",
		"-- Session 1\ndb=# BEGIN;\nBEGIN\nTerminal 2:\ndb=# TABLE t;\n-- session 1\ndb=*# END;\ndb=#":                    "S1> BEGIN;\nS2> TABLE t;\nS1> END;",
		"    ann@db=# BEGIN;\n    UPDATE t\n    SET n = 1;\n    BEGIN\n    UPDATE 1\n    B db=# \\dt":                     "ann_db> BEGIN;\nann_db> UPDATE t\nSET n = 1;\nB_db> \\dt",
		"db=# SELECT f(\na=> 1);\ndb=# SELECT 2;\n^CCancel request sent\nERROR:  canceling statement due to user request": "db> SELECT f(\na=> 1);\ndb> SELECT 2;\ndb> (gives up)",
		"\x1b[1;32mdb=#\x1b[0m\u00a0SELECT\u00a0'\u00a0';":                                                                "db> SELECT '\u00a0';",
		"==> a.txt <==\ndb=# TABLE t;\n==> b.txt <==\ndb=# TABLE u;":                                                      "a> TABLE t;\nb> TABLE u;",
		"-- T1\nBEGIN;\nSELECT '-- T3';\n\n-- Session 2: the reader\nTABLE t":                                             "T1> BEGIN;\nT1> SELECT '-- T3';\nS2> TABLE t;",
		"UPDATE t -- t1\nSET n = 1;\nTABLE t; -- T2. Shows 1\nTABLE t; -- either":                                         "T1> UPDATE t\nSET n = 1;\nT2> TABLE t; -- Shows 1\nother> TABLE t; -- either",
	} {
		if c, err := read(0, text); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := stepsOf(c); got != want {
			t.Errorf("%q gives\n%s\nwant\n%s", text, got, want)
		}
	}
}

func TestAFileMayBeSavedInAnyWay(t *testing.T) {
	for _, name := range []string{"labelled.sql", "two-windows.txt", "statements.log", "deadlock-entry.log"} {
		clean := sample(name)
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		wide := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))
		for _, text := range []string{"\ufeff" + windows, wide, strings.TrimSpace(clean), strings.Replace(clean, " ", "\u00a0", 5)} {
			if got, want := stepsOf(must(read(0, text))), stepsOf(must(read(0, clean))); got != want {
				t.Errorf("%s gives\n%s\nwant\n%s", name, got, want)
			}
		}
	}
}

func TestEachLinePrefix(t *testing.T) {
	want := stepsOf(must(read(0, sample("statements.log"))))
	for _, prefix := range []string{
		"$1 UTC [$2] ", "$1 UTC:10.0.0.7(50412):app@shop:[$2]:", "$1 CET [$2]: [3-1] user=app,db=shop,client=[local] ",
		"$1 UTC [$2-12] app@shop ", "$1 +02 $2 app ", "time=$1 pid=$2 db=shop ", "[$2] ", "pg-1  | $1 UTC [$2] ",
	} {
		if got := stepsOf(must(read(0, linePrefix.ReplaceAllString(sample("statements.log"), prefix)))); got != want {
			t.Errorf("%q gives\n%s", prefix, got)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT 1; -- T1\nSELECT f(\na=> 1);":                            "line 1: this is nothing that can be imported",
		"# Notes\n```\n" + sample("statements.log") + "```\n":            "line 1: this is nothing that can be imported",
		"-- t1 is the parent\nTABLE t1;\n-- t2: its child\nTABLE t2;":    "line 1: this is nothing that can be imported",
		"INSERT INTO t VALUES ('2026-01-01 10:00:00 [7] ERROR:  full');": "line 1: this is nothing that can be imported",
		"\x1f\x8b\x08": "line 1: this file is compressed",
		"db=# BEGIN;\ndb=*# TABLE t;\ndb=# TABLE t;":            "line 3: this prompt is outside the transaction",
		"db=# SELECT 1;\ndb=# SELECT '\xe9';":                   "line 2: this line is not UTF-8",
		"db=# SELECT 1;" + strings.Repeat("\n", 1<<20):          "line 1: the file is larger than 1 MiB",
		"[1] LOG:  statement: SELECT 1":                         "line 1: this log shows no deadlock and no lock wait",
		"[1] LOG:  a\n[1] LOG:  " + strings.Repeat("x", 17<<20): "line 2: an entry here is longer than 16 MiB",
	} {
		if _, err := read(0, text); !errors.As(err, new(*capture.Fault)) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %s", text, err, want)
		}
	}
	log := strings.NewReader(strings.Repeat("[1] LOG:  statement: SELECT 1\n", 100_000))
	if _, err := Read([]File{{Size: MaxLogBytes + 1, Reader: log}}, 0); err == nil || !strings.Contains(err.Error(), "1 GiB") || log.Len() == 0 {
		t.Errorf("a log past the limit gives %v, with %d bytes unread", err, log.Len())
	}
}
