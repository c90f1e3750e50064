package script

import (
	"fmt"
	"testing"
)

func TestAQueryBecomesOneStepThatSendsItWhole(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT 1":                      "SELECT 1;",
		"/* tag */ SELECT 1 -- why":     "SELECT 1;",
		";BEGIN;;\n SELECT ';' ; END; ": `BEGIN \; SELECT ';' \; END;`,
		"CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)": "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2);",
		"CREATE FUNCTION f() BEGIN ATOMIC SELECT 1; END":          "CREATE FUNCTION f() BEGIN ATOMIC SELECT 1; END;",
		"SELECT 'open":  `SELECT 'SELECT ''open' \gexec`,
		`SELECT (1`:     `SELECT 'SELECT (1' \gexec`,
		`SELECT 1 \q`:   `SELECT 'SELECT 1 \q' \gexec`,
		"-- ping":       "",
		" ; /* x */ ; ": "",
	} {
		if got := StepOf(query).Text; got != want {
			t.Errorf("%q gives %q, want %q", query, got, want)
		}
	}
}

// Whatever a client sends, its step is read back as one statement and no command of its choosing.
func FuzzStepOf(f *testing.F) {
	for _, query := range []string{"SELECT 1; SELECT $a$;$a$", "SELECT 1 \\! ls", "a\n\nB> b", "E'\\", "/*", "x) ; (y", "begin ; atomic ; 1"} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		step := StepOf(query)
		inputs, fault := Split(step.Text)
		if step.Text != "" && (fault != nil || len(inputs) != 1 || len(inputs[0].Actions) != 1 || !inputs[0].Actions[0].Sends()) {
			t.Errorf("%q gives %q, which reads as %+v, %v", query, step.Text, inputs, fault)
		}
	})
}

func TestParametersAreFilledOutsideQuotesAndNames(t *testing.T) {
	const sql, want = `SELECT $1, $10::int, '$1', "$1", $q$ $1 $q$, a$1, $3 -- $1`, `SELECT <1>, <10>::int, '$1', "$1", $q$ $1 $q$, a$1, $3 -- $1`
	got := FillParameters(sql, func(number int) string { return map[bool]string{true: fmt.Sprint("<", number, ">")}[number != 3] })
	if got != want {
		t.Errorf("got %s", got)
	}
	if got := Literal("it's\\\r\n"); got != `E'it''s\\\r`+"\n'" {
		t.Errorf("got %s", got)
	}
}
