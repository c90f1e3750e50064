package transcript

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

var (
	comments = []string{
		"-- meanwhile, in the other window", "--no space", "   -- indented", "-- B> SELECT 1;", "-- and so on...", "/* a note */",
		"/* two\nSELECT lines; */", "--------\n-- Part two\n--------", "-- nobody waits for A", "-- wait until it ends", "-- B wants the row",
	}
	strays = []string{
		"UPDATE tank SET litres = 40;", "  select 1;", "commit", "SELECT *\nFROM tank;", "UPDTE tank SET n = 1; -- oops", `\set x 1`,
		"db=# SELECT 1;", "db=*> COMMIT;", "  B> SELECT 1;", "# a comment", "-- B waits", "--B resumes", "-- B waits for commit",
	}
)

// deceptive values look like anything but a value.
func deceptive() *rapid.Generator[string] {
	return rapid.SampledFrom([]string{
		"a", "-- note", "--", "---", "-- B resumes", "-- B waits", "SELECT 1;", "commit", `\x`, "db=# x", "/* x", "(1 row)", "DETAIL:  x", "x\n-- y",
	})
}

func deceptiveOutputs() *rapid.Generator[Output] {
	event := rapid.Custom(func(t *rapid.T) protocol.Frame {
		report := protocol.Report{Severity: "ERROR", Code: "23505", Message: rapid.SampledFrom([]string{"no", "near COMMIT;"}).Draw(t, "message")}
		report.Detail = rapid.SampledFrom([]string{"", "One.", "One\nand then two more."}).Draw(t, "detail")
		switch rapid.IntRange(0, 5).Draw(t, "kind") {
		case 0:
			return protocol.Error{Report: report}
		case 1:
			return protocol.Result{Tag: rapid.SampledFrom([]string{"BEGIN", "UPDATE 1", "CREATE TABLE"}).Draw(t, "tag")}
		case 2:
			return protocol.Echo{Text: "Time: 0.5 ms", IsTiming: true}
		}
		result := protocol.Result{IsTable: true, Columns: rapid.SliceOfN(deceptive(), 1, 2).Draw(t, "columns")}
		result.Types = slices.Repeat([]protocol.ValueType{protocol.Text}, len(result.Columns))
		row := rapid.SliceOfN(rapid.Ptr(deceptive(), true), len(result.Columns), len(result.Columns))
		result.Rows = rapid.SliceOfN(row, 0, 3).Draw(t, "rows")
		return result
	})
	return rapid.Custom(func(t *rapid.T) Output {
		output := Output{newSegment("A", false, rapid.SliceOfN(event, 0, 2).Draw(t, "own"))}
		if rapid.Bool().Draw(t, "resumes") {
			resumed := protocol.Resumed{Origin: protocol.Origin{Session: "B"}}
			output = append(output, newSegment("B", true, []protocol.Frame{resumed, event.Draw(t, "resumed")}))
		}
		return output
	})
}

// update does what verify --update does with the output of A's step, which B's follows.
func update(body string, output Output) (string, *scenario.Error) {
	const head, tail = "```lockstep\nA> SELECT 1;\n", "B> SELECT 2;\n```\n"
	file, fault := scenario.Parse([]byte(head + body + tail))
	if fault != nil {
		return "", fault
	}
	recording := Recording{file.Scenarios[0], []Output{output, {{}}}}
	if fault := recording.Misread(); fault != nil {
		return "", fault
	}
	after := string(Rewrite([]byte(head+body+tail), []Recording{recording}))
	return strings.TrimSuffix(strings.TrimPrefix(after, head), tail), nil
}

func TestUpdateKeepsWhatTheAuthorWroteOrRefusesItsLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output := deceptiveOutputs().Draw(t, "output")
		old := rapid.OneOf(rapid.Just(output), rapid.Just(Output{{}}), deceptiveOutputs()).Draw(t, "old")
		var lines, kept []string
		var refused []int
		write := func() {
			for range rapid.IntRange(0, 2).Draw(t, "additions") {
				text := rapid.SampledFrom(slices.Concat(comments, comments, comments, strays, []string{"", "", "", ""})).Draw(t, "text")
				for line := range strings.SplitSeq(text, "\n") {
					if lines = append(lines, line); slices.Contains(strays, text) {
						refused = append(refused, 2+len(lines))
					} else if line != "" {
						kept = append(kept, line)
					}
				}
			}
		}
		for _, segment := range old {
			write()
			for _, line := range segment.Lines {
				if lines = append(lines, line.Text); line.report != nil && rapid.Bool().Draw(t, "has fields") {
					lines = append(lines, texts(line.fields())...)
				}
			}
		}
		write()
		before := strings.Join(append(lines, ""), "\n")
		after, fault := update(before, output)
		if fault != nil || refused != nil {
			if fault == nil || !slices.Contains(refused, fault.Line) {
				t.Fatalf("got %v, want one of the lines %v, counted from 3, of\n%s", fault, refused, before)
			}
			return
		}
		rest := strings.Split(after, "\n")
		if again, fault := update(after, output); again != after || !output.Matches(rest) {
			t.Fatalf("from\n%s\nto\n%s\nand then %v\n%s", before, after, fault, again)
		}
		for _, line := range kept {
			at := slices.Index(rest, line)
			if at < 0 {
				t.Fatalf("%q is lost, or out of order, from\n%s\nto\n%s", line, before, after)
			}
			rest = rest[at+1:]
		}
	})
}

func TestAValueIsNeverTakenForAComment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := func(values ...*string) Output {
			result := protocol.Result{IsTable: true, Columns: []string{"v"}, Types: []protocol.ValueType{protocol.Text}}
			for _, value := range values {
				result.Rows = append(result.Rows, []*string{value})
			}
			return Output{newSegment("A", false, []protocol.Frame{result})}
		}
		value := deceptive().Draw(t, "value")
		lines := strings.Split(table(&value).String(), "\n")
		// Out of its table, a value may also stand for the rule or the count.
		if rapid.Bool().Draw(t, "is cut") && strings.Trim(value, "-") != "" && value != "(1 row)" {
			lines = slices.Concat([]string{"..."}, lines[2:len(lines)-1], []string{"..."})
		}
		if !table(&value).Matches(lines) || table(nil).Matches(lines) || table(new("other")).Matches(lines) {
			t.Fatalf("wrong about\n%s", strings.Join(lines, "\n"))
		}
	})
}

func TestWhatIsComparedOfCommentsReportsAndTimes(t *testing.T) {
	failure := protocol.Error{Report: protocol.Report{
		Severity: "ERROR", Code: "42703", Message: "no x", Detail: "One.\nTwo.", Hint: "Try y.", Context: "SQL function f",
		Query: "SELECT 1,\n   x;", Position: 14,
	}}
	deadlock := protocol.Error{Report: protocol.Report{
		Severity: "ERROR", Code: "40P01", Message: "deadlock detected", Detail: "Process 7 waits for ShareLock on transaction 8; blocked by process 9.",
	}}
	begin, timed := protocol.Result{Tag: "BEGIN"}, protocol.Echo{Text: "Time: 0.512 ms", IsTiming: true}
	for _, c := range []struct {
		events         []protocol.Frame
		holds, differs []string
	}{
		{
			[]protocol.Frame{failure},
			[]string{
				"ERROR:  no x", "ERROR: 42703: no x\nHINT: Try ...", "ERROR:  no x\nLINE 2:    x;\n           ^", "ERROR:  no x\nLINE 2: x;\n        ^",
				"ERROR:  ...\nDETAIL:  One.\nTwo.\n-- why\nCONTEXT:  SQL function f",
			},
			[]string{
				"ERROR:  no y", "ERROR:  42704: no x", "FATAL:  no x", "ERROR:  no x\nDETAIL:  Three.", "ERROR:  no x\nDETAIL:  One.\nThree.",
				"ERROR:  no x\nLINE 1: x;", "ERROR:  no x\nLINE 2: x;\n         ^", "DETAIL:  One.", "ERROR:  no x\nQUERY:  ...", "-- ERROR:  42703: no x",
			},
		},
		{
			[]protocol.Frame{deadlock},
			[]string{"ERROR:  deadlock detected\nDETAIL:  Process 41 waits for ShareLock on transaction 750; blocked by process 42."},
			[]string{"ERROR:  deadlock detected\nDETAIL:  Process 41 waits for ExclusiveLock on transaction 750; blocked by process 42."},
		},
		{[]protocol.Frame{begin, timed}, []string{"", "BEGIN", "BEGIN\nTime: 1002.1 ms (00:01.002)", "Time: 3 ms"}, []string{"Time: 1 ms\nBEGIN"}},
		{[]protocol.Frame{begin}, []string{"-- note", "-- a\nBEGIN\n/* b */"}, []string{"BEGIN\nTime: 1 ms", "-- skipped", "-- A ...", "/* a\nCOMMIT"}},
		{[]protocol.Frame{protocol.Echo{Text: "ERROR:  no\nLINE 1: x\n        ^"}}, []string{"ERROR:  no\nLINE 1: x\n        ^"}, []string{"ERROR:  no"}},
		{[]protocol.Frame{protocol.Echo{Text: "-- one"}}, []string{"", "-- one", "-- one\n-- note"}, []string{"-- two"}},
		{[]protocol.Frame{protocol.Echo{Text: "-[ RECORD 1 ]\n-- a | 1"}}, []string{"-[ RECORD 1 ]\n-- a | 1\n-- note"}, []string{"-[ RECORD 1 ]\n-- a | 1\n-- b | 2"}},
		{[]protocol.Frame{protocol.Running{Origin: protocol.Origin{Session: "B"}}}, []string{"-- B ..."}, []string{"-- note"}},
	} {
		output := Output{newSegment("A", false, c.events)}
		for _, expected := range slices.Concat(c.holds, c.differs) {
			if got := output.Matches(strings.Split(expected, "\n")); got != slices.Contains(c.holds, expected) {
				t.Errorf("%q against\n%s\ngot %v", expected, output, got)
			}
		}
	}
}

func TestWhereUpdatePutsThings(t *testing.T) {
	failure := protocol.Error{Report: protocol.Report{Severity: "ERROR", Code: "23505", Message: "twice", Detail: "Key 3.", Hint: "Do not."}}
	output := Output{newSegment("A", false, []protocol.Frame{protocol.Result{Tag: "BEGIN"}, failure, protocol.Echo{Text: "Time: 1 ms", IsTiming: true}})}
	const filled = "BEGIN\nERROR:  23505: twice\nTime: ... ms\n"
	for before, want := range map[string]string{
		"-- on B\n":                   filled + "\n-- on B\n",
		"-- on A\n\n-- on B\n":        "-- on A\n" + filled + "\n-- on B\n",
		"   -- on A\n":                "   -- on A\n" + filled + "\n",
		"-- on A\nCOMMIT\n-- on B\n":  "-- on A\n" + filled + "-- on B\n",
		"ERROR:  twice\nTime: 7 ms\n": "BEGIN\nERROR:  twice\nTime: 7 ms\n",
		"COMMIT\n-- why\nERROR:  twice\nDETAIL:  Key 4.\nHINT:  Do ...\n": "BEGIN\n-- why\nERROR:  twice\nDETAIL:  Key 3.\nHINT:  Do ...\nTime: ... ms\n",
		"BEGIN\n\n-- B resumes\n-- at last\nUPDATE 1\n":                   filled + "-- at last\n",
	} {
		if got, fault := update(before, output); got != want {
			t.Errorf("from\n%sgot %v\n%swant\n%s", before, fault, got, want)
		}
	}
	for _, before := range []string{"Now the other one goes.\n", "ERROR:  twice -- as it should\n", "...\nCOMMIT;\n", "DETAIL:  x\nCOMMIT;\n"} {
		if got, fault := update(before, output); fault == nil || fault.Line != 2+strings.Count(before, "\n") {
			t.Errorf("from\n%sgot %v\n%s", before, fault, got)
		}
	}
}
