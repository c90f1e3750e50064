package scenario

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// markdown lets a test write fences with apostrophes.
func markdown(text string) []byte {
	return []byte(strings.NewReplacer("'''", "```", "´", "`").Replace(text))
}

func mustParse(t *testing.T, data []byte) *File {
	t.Helper()
	file, fault := Parse(data)
	if fault != nil {
		t.Fatal(fault)
	}
	return file
}

const sample = `---
title: Ignored
lockstep:
  sessions: {B: Second, A: First}
  requires: 15
---
# The title

Once.

'''sql lockstep setup
CREATE TABLE t (n int);
-- a comment
INSERT INTO t
VALUES (1)
'''

> **Predict:** What does
> A get?
>
> - [ ] Nothing (´A gets no rows and B waits for A, C´)
>   - There is
>     a row.
> - [x] One (´A gets 1´)

'''lockstep
A> SELECT n
   FROM t;
 n

B> \set x 1
'''

The end.
`

func TestParse(t *testing.T) {
	file := mustParse(t, markdown(sample))
	s := file.Scenarios[0]
	for _, c := range []struct{ got, want any }{
		{file.Title, "The title"},
		{s.Requires, 15},
		{s.Sessions, []Session{{"B", "Second"}, {"A", "First"}}},
		{s.Setup, []Query{{Line: 12, SQL: "CREATE TABLE t (n int);"}, {Line: 14, SQL: "INSERT INTO t\nVALUES (1)"}}},
		{s.Blocks[0].Story, "Once."},
		{s.Closing, "The end."},
		{[]int{s.Steps[0].Line, s.Steps[0].LastLine, s.Steps[1].Line}, []int{27, 28, 31}},
		{s.Steps[0].Expected, []string{" n", ""}},
		{s.PredictionAt(0), &Prediction{18, "What does A get?", []Choice{
			{21, "Nothing", "There is a row.", false, Outcome{{"A", "gets", "no rows"}, {"B", "waits", "A, C"}}},
			{24, "One", "", true, Outcome{{"A", "gets", "1"}}},
		}}},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("got %#v, want %#v", c.got, c.want)
		}
	}
}

func TestHowAFileIsSavedMakesNoDifference(t *testing.T) {
	clean := string(markdown(sample))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":              "\uFEFF" + clean,
		"UTF-16":           wide,
		"no final newline": strings.TrimSuffix(clean, "\n"),
		"tabs":             strings.NewReplacer("sql lockstep ", "sql\tlockstep\t", "A> ", "A>\t", "\n  sessions", "\n\tsessions", "\n  requires", "\n\trequires").Replace(clean),
		"no-break space":   strings.Replace(clean, "A> ", "A>\u00a0", 1),
	} {
		got, want := mustParse(t, []byte(text)).Scenarios, mustParse(t, []byte(clean)).Scenarios
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got[0], want[0])
		}
	}
}

func TestWhichBlocksRun(t *testing.T) {
	for text, want := range map[string]int{
		"- item\n\n  '''lockstep\n  A> SELECT 1;\n  '''":                       1,
		"1. '''lockstep\n   A> SELECT 1;\n   '''":                              1,
		"> '''lockstep\n> A> SELECT 1;\n> '''":                                 1,
		"<details>\n\n'''lockstep\nA> SELECT 1;\n'''\n</details>":              1,
		"~~~SQL Lockstep\nA> SELECT 1;\n~~~":                                   1,
		"---\nnot: [yaml\n---\n'''lockstep\nA> SELECT 1;\n'''":                 1,
		"'''lockstep-setup\n'''\n'''lockstep-setup\n'''":                       2,
		"'''´markdown\n'''sql lockstep\nA> oops\n'''\n'''´":                    0,
		"~~~markdown\n'''sql lockstep\nA> oops\n'''\n~~~":                      0,
		"!!! note\n\n    '''´md\n    '''lockstep\n    A> x\n    '''\n    '''´": 0,
		"'''sh title=lockstep.sh\nlockstep verify\n'''":                        0,
		"Write ´ '''sql lockstep ´ to open one.":                               0,
	} {
		if got := len(mustParse(t, markdown(text)).Scenarios); got != want {
			t.Errorf("%q has %d scenarios, want %d", text, got, want)
		}
	}
}

func TestAPoolerOrAStandbyOutsideOurKeyIsRefusedUnlessItIsAGeneratorsOwn(t *testing.T) {
	for line, isOurs := range map[string]bool{
		"pooler: transaction": true, "pooler: session": true, "standby: B": true, "standby: A, B": true,
		"pooler: PgBouncer": false, "standby: draft": false, "standby: true": false,
	} {
		_, fault := Parse([]byte("---\n" + line + "\n---\n```sql lockstep\nB> SELECT 1;\n```\n"))
		if isOurs != (fault != nil) || isOurs && (fault.Line != 2 || !strings.Contains(fault.Message, "belongs under lockstep")) {
			t.Errorf("%q gave %v", line, fault)
		}
	}
}

func TestFaults(t *testing.T) {
	steps := func(body string) string { return "'''lockstep\n" + body + "\n'''\n" }
	predict := func(choices string) string {
		return "> **Predict:** Well?\n" + choices + "\n\n" + steps("A> SELECT 1;")
	}
	const hidden = "Markdown does not read this as a code block; remove its indentation, or put a blank line between it and the HTML above"
	for text, want := range map[string]string{
		steps("A> SELECT 1\nB> SELECT 1;"):                                          "2: the statement is not finished; end it with a semicolon",
		steps("A> SELECT (1;"):                                                      "2: a parenthesis is never closed; add the )",
		steps("A> DO $x$ BEGIN END $$;"):                                            "2: the quote $x$ is never closed; close it",
		"'''lockstep always\nSELECT true;\n'''":                                     "1: this claim has no steps to be about; add a block of sql lockstep",
		"'''lockstep starter\nSELECT 1;\n'''":                                       "1: this starter has no solution; add a block of sql lockstep solution after it",
		"'''lockstep solution\nSELECT 1;\n'''":                                      "1: this solution has no starter of its own; put a block of sql lockstep starter before it",
		"'''lockstep starter\nSELECT 1;\n'''\n'''lockstep solution\nSELECT 2;\n'''": "1: this challenge has nothing to pass; add a block of sql lockstep always",
		steps("A>"):                        "2: the step is empty; write a statement after the prompt",
		steps("A> SELECT 1;\nB>SELECT 1;"): "3: there is no space after the prompt; write B> and a space (or, if this is output, indent it)",
		steps("A> SELECT\n 1 \\g out.txt"): `3: wrong number of arguments to \g; write \g`,
		steps("A> \\set x ´date´"):         "2: a command cannot start a program; remove the backticks, or put them in single quotes",
		steps("A> \\if true\nB> \\endif"):  `2: this \if is never closed; add the step A> \endif`,
		steps("A> \\else"):                 `2: this session has no open \if; add one, or remove this command`,
		steps(""):                          "1: this block has no steps; add one, such as A> SELECT 1;",
		steps("A> SELECT '\xe9';"):         "2: this line is not UTF-8 text; save the file as UTF-8",
		steps("A> \\q\nB> \\q\nC> \\q\nD> \\q\nE> \\q\nF> \\q\nG> \\q\nH> \\q\nI> \\q"): "10: I is a ninth session; a scenario has at most 8",
		steps("A> SELECT 1;" + strings.Repeat("\n", MaxFileBytes)):                      "1: the file is larger than 1 MiB; split it into several",
		"'''lockstep\nA> SELECT 1;\n\n" + steps("A> SELECT 2;"):                         "1: this fence is never closed; end the block with a line of ```",
		"'''sql\nSELECT 1;\n\n" + steps("A> SELECT 2;"):                                 "1: this fence is never closed; end the block with a line of ```",
		"'''bash lockstep\n'''":                                                             `1: "bash lockstep" is not a lockstep info string; write sql lockstep`,
		"'''lockstep setup\nA> SELECT 1;\n'''":                                              "2: this block holds plain SQL; move prompts and commands to a block of steps",
		"<details>\n" + steps("A> SELECT 1;"):                                               "2: " + hidden,
		"A note\n    '''sql lockstep\n    A> SELECT 1;\n    '''":                            "2: " + hidden,
		"A note\n\n\t'''sql lockstep\n\tA> SELECT 1;\n\t'''":                                "3: " + hidden,
		"---\nmay_crash: [A]\n---\n" + steps("A> SELECT 1;"):                                `2: may_crash belongs under lockstep; write lockstep: on a line above it, and indent it`,
		"---\nlockstep:\n  require: 15\n---\n" + steps("A> SELECT 1;"):                      `3: unknown key "require" under lockstep; use sessions, databases, pooler, standby, requires, workers, may_crash, max_orders or whole_statements`,
		"---\nlockstep:\n  databases: billing\n---\n" + steps("A> \\q"):                     "3: databases must be a list of at most 4 names; write databases: [billing]",
		"---\npooler: {size: 2}\n---\n" + steps("A> SELECT 1;"):                             "2: pooler belongs under lockstep; write lockstep: on a line above it, and indent it",
		"---\nstandby: [A]\n---\n" + steps("A> SELECT 1;"):                                  "2: standby belongs under lockstep; write lockstep: on a line above it, and indent it",
		"---\nlockstep:\n  pooler: true\n---\n" + steps("A> SELECT 1;"):                     "3: pooler must have a mode and a size; " + poolerExample,
		"---\nlockstep:\n  pooler: {mode: statement}\n---\n" + steps("A> SELECT 1;"):        "3: a pooler's mode is transaction or session; " + poolerExample,
		"---\nlockstep:\n  pooler: {size: 1.5}\n---\n" + steps("A> SELECT 1;"):              "3: a pooler's size is a whole number from 1 to 8; " + poolerExample,
		"---\nlockstep:\n  pooler: {pool_size: 1}\n---\n" + steps("A> SELECT 1;"):           `3: unknown key "pool_size" under pooler; ` + poolerExample,
		"---\nlockstep:\n  pooler: {}\n  databases: [a = b]\n---\n" + steps("A> SELECT 1;"): `3: "a = b" cannot name a database behind a pooler; choose another name, of letters, digits and _`,
		"---\nlockstep:\n  standby: B\n---\n" + steps("B> SELECT 1;"):                       "3: standby must list the sessions that connect to it; write standby: [B]",
		"---\nlockstep:\n  standby: [b]\n---\n" + steps("B> SELECT 1;"):                     "3: standby names b, which has no step; name a session of this file",
		steps(`A> \promote`):                                                "2: " + NoStandby,
		steps(`A> \replication pause`):                                      `2: wrong argument to \replication; write \replication hold, or \replication resume`,
		steps("A> SELECT 1;\n-- A used server connection 1"):                `3: this is close to the line "-- A uses server connection N"; write it in that form to have it checked, or start the comment with other words`,
		predict("> - [x] Yes (´A waits´)\n> - [x] No (´A fails´)"):          "1: 2 choices are marked right; mark exactly one with [x]",
		predict("> - [x] Yes (´A waits´)\n> - [ ] No (´A fails´)"):          "3: this wrong choice has no explanation; add one as an item under it",
		predict("> - [x] Yes (´A sings´)\n> - [ ] No (´A fails´)"):          `2: unknown outcome "A sings"; write a session, then waits, resumes, succeeds, fails, warns or gets`,
		predict("> - [x] Yes (´Z waits´)\n> - [ ] No (´A fails´)\n>   - x"): "2: the scenario has no session Z; name one that has steps",
	} {
		if _, fault := Parse(markdown(text)); fault == nil || fault.Error() != want {
			t.Errorf("%.200q\n got %v\nwant %s", text, fault, want)
		}
	}
}
