package script

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWhatPsqlWouldActOnIsRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		`\set ON_ERROR_ROLLBACK interactive`: "psql's ON_ERROR_ROLLBACK cannot be interactive here; remove this command, or set it to on or off",
		`\set FETCH_COUNT 100`:               "FETCH_COUNT cannot be 100",
		`\set QUIET`:                         "QUIET cannot be on",
		`\set ECHO all`:                      "ECHO cannot be all",
		`\set ECHO_HIDDEN noexec`:            "ECHO_HIDDEN cannot be noexec",
		`\set SINGLELINE 1`:                  "SINGLELINE cannot be on",
		`\set SINGLESTEP yes`:                "SINGLESTEP cannot be on",
		`\set VERBOSITY TERSE`:               "VERBOSITY cannot be terse",
		`\set SHOW_CONTEXT always`:           "SHOW_CONTEXT cannot be always",
		`\unset SHOW_ALL_RESULTS`:            "SHOW_ALL_RESULTS cannot be off",
		`\pset format csv`:                   `\pset format is not supported`,
		`SELECT 1 \g (format=csv)`:           "(format=csv) is refused",
		`SELECT 1 \gx (null=x)`:              "(null=x) is refused",
		"SELECT 1\n\\if true\n;":             `an \if inside the statement is never closed`,
	} {
		if _, fault := Split(text); fault == nil || !strings.Contains(fault.Message, want) {
			t.Errorf("%s: %v", text, fault)
		}
	}
	if _, fault := Split("\\set QUIET off\n\\set FETCH_COUNT 0\n\\set VERBOSITY verbose\n\\set quiet on\n\\unset ECHO"); fault != nil {
		t.Error(fault)
	}
}

func TestVariablesThatDoubleEachOtherAreCutShort(t *testing.T) {
	variables := Variables{"v0": ""}
	for i := 1; i <= 100; i++ {
		variables[fmt.Sprint("v", i)] = fmt.Sprintf(":v%d:v%[1]d", i-1)
	}
	var buffer Buffer
	if buffer.Add("SELECT :v100", variables); buffer.Take().Problem != TooMuchFilled {
		t.Error("there was no refusal")
	}
}

func TestOnlyASemicolonFromAVariableDividesABuffer(t *testing.T) {
	var buffer Buffer
	buffer.Add("a; :two (:two) e;", Variables{"two": `b\; c; d`})
	if got, want := buffer.Take().Statements, []string{"a; b; c;", "d (b; c; d) e;"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestProcessIDsAreFollowedThroughAQuery(t *testing.T) {
	var sources PIDSources
	if sources.Trace("SELECT pid FROM product", []string{"pid"})[0] {
		t.Error("a column holds process ids although nothing has asked for one")
	}
	sources.Learn("CREATE VIEW public.waits (who, behind, n) AS SELECT pid, pg_blocking_pids(pid), 1 FROM pg_locks")
	sources.Learn("CREATE FUNCTION holder(k int) RETURNS int LANGUAGE sql AS $$ SELECT pid FROM pg_locks WHERE objid = k $$")
	sources.Learn("CREATE FUNCTION pairs() RETURNS TABLE (who int, n int) LANGUAGE sql AS $$ SELECT pid, 1 FROM pg_locks $$")
	sources.Learn("PREPARE mine AS SELECT pg_backend_pid() AS me")
	// A column that holds them is marked with +.
	for sql, marked := range map[string]string{
		"SELECT a.pid AS waiter, (pg_blocking_pids(a.pid))[1] first, groupid FROM a":             "+waiter +first groupid",
		"SELECT array_agg(pid ORDER BY n), count(pid), cardinality(pg_blocking_pids(pid))":       "+array_agg count cardinality",
		"SELECT 'held by ' || pid, pid + 1, CASE WHEN pid = 1 THEN groupid END":                  "+?column? ?column? case",
		"SELECT (SELECT groupid FROM m WHERE groupid = pg_backend_pid()), rapid, pid.n":          "groupid rapid n",
		"SELECT b, n FROM pg_locks, unnest(pg_blocking_pids(pid)) AS b":                          "+b n",
		"SELECT u.x, u.i FROM unnest(pg_blocking_pids(1)) WITH ORDINALITY u (x, i)":              "+x i",
		`WITH RECURSIVE tree (who, depth) AS (SELECT pid, 1 FROM a) SELECT who "Who", depth`:     "+Who depth",
		"SELECT * FROM (SELECT groupid, x AS y FROM (SELECT pg_backend_pid() x) a) b":            "groupid +y",
		"SELECT * FROM (SELECT 1, pid FROM pg_locks) l (a, b)":                                   "a +b",
		"SELECT NULL AS who UNION SELECT DISTINCT ON (n) leader_pid::text FROM pg_stat_activity": "+who",
		"UPDATE job SET n = 1 RETURNING n, pg_backend_pid() AS by":                               "n +by",
		"TABLE waits":                        "+who +behind n",
		"SELECT who FROM other":              "who",
		"SELECT holder(1) AS h, 1 AS holder": "+h holder",
		"SELECT * FROM pairs()":              "+who n",
		"EXECUTE mine":                       "+me",
	} {
		var columns []string
		var want []bool
		for column := range strings.FieldsSeq(marked) {
			name, holds := strings.CutPrefix(column, "+")
			columns, want = append(columns, name), append(want, holds)
		}
		if got := sources.Trace(sql, columns); !slices.Equal(got, want) {
			t.Errorf("%s: got %v for %s", sql, got, marked)
		}
	}
}

func BenchmarkTraceOfHostileSQL(b *testing.B) {
	deep := strings.Repeat("(SELECT ", 23) + strings.Repeat("a, ", 2000)
	for b.Loop() {
		for _, sql := range []string{deep, strings.Repeat("SELECT ", 9000), strings.Repeat("(SELECT ", 9000), strings.Repeat("unnest(a) ", 9000)} {
			(&PIDSources{isUsed: true}).Trace(sql, nil)
		}
	}
}

func FuzzFillAndTrace(f *testing.F) {
	for _, seed := range []string{
		"CREATE FUNCTION a.b() RETURNS TABLE (a int) AS 'SELECT pid'", "CREATE VIEW v (a) AS (SELECT DISTINCT ON (a) unnest(pid) b (c))", `:x '\x4' :'x' :{?x}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		sources := PIDSources{isUsed: true}
		sources.Learn(text)
		if holds := sources.Trace(text, []string{"a", "pid"}); !holds[1] {
			t.Errorf("got %v", holds)
		}
		var buffer Buffer
		buffer.Add(text, Variables{"x": text})
		if filled := buffer.Take(); !strings.Contains(text, ":") && !slices.Equal(filled.Statements, []string{strings.TrimSpace(text)}) {
			t.Errorf("got %q", filled.Statements)
		}
		Variables{"x": text}.Arguments(text)
	})
}
