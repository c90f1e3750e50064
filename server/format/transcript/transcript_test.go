package transcript

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "42")
	_ = flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

func awkwardText() *rapid.Generator[string] {
	pieces := []string{"a", "é", "日本", " ", "|", "+", "-", "\n", "\t", "\r", "\x01", "B> ", "B>x", "```", "~~~", "-- B resumes", "ERROR:  ", "(1 row)", "\u00a0"}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 4), func(parts []string) string { return strings.Join(parts, "") })
}

func events(session string) *rapid.Generator[protocol.Frame] {
	return rapid.Custom(func(t *rapid.T) protocol.Frame {
		report := protocol.Report{Message: "m" + awkwardText().Draw(t, "message")}
		switch rapid.IntRange(0, 5).Draw(t, "kind") {
		case 0:
			report.Severity, report.Code = "ERROR", "40001"
			return protocol.Error{Report: report}
		case 1:
			report.Severity = rapid.SampledFrom([]string{"NOTICE", "WARNING"}).Draw(t, "severity")
			return protocol.Notice{Report: report}
		case 2:
			return protocol.Echo{Text: strings.ReplaceAll(awkwardText().Draw(t, "echo"), "resumes", "")}
		}
		result := protocol.Result{Origin: protocol.Origin{Session: session}, IsTable: true, Tag: rapid.SampledFrom([]string{"SELECT 1", "UPDATE 1"}).Draw(t, "tag")}
		result.Columns = rapid.SliceOfN(awkwardText(), 0, 3).Draw(t, "columns")
		width := len(result.Columns)
		result.Types = rapid.SliceOfN(rapid.SampledFrom([]protocol.ValueType{protocol.Text, protocol.Number}), width, width).Draw(t, "types")
		result.Rows = rapid.SliceOfN(rapid.SliceOfN(rapid.Ptr(awkwardText(), true), width, width), 0, 3).Draw(t, "rows")
		return result
	})
}

func outputs() *rapid.Generator[Output] {
	return rapid.Custom(func(t *rapid.T) Output {
		output := Output{newSegment("A", false, rapid.SliceOfN(events("A"), 0, 3).Draw(t, "own"))}
		if rapid.Bool().Draw(t, "resumes") {
			output = append(output, newSegment("B", true, []protocol.Frame{protocol.Resumed{Origin: protocol.Origin{Session: "B"}}, events("B").Draw(t, "resumed")}))
		}
		return output
	})
}

func TestWhatIsPrintedMatchesAndWhatIsAlteredDoesNot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output := outputs().Draw(t, "output")
		lines := strings.Split(output.String(), "\n")
		var padded []string
		for _, line := range lines {
			padded = append(padded, "", "\t "+line+" \t")
		}
		if !output.Matches(lines) || !output.Matches(padded) {
			t.Fatalf("does not match itself:\n%s", output)
		}
		at := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
		altered := slices.Clone(lines)
		altered[at] += "z"
		if output.Matches(altered) {
			t.Fatalf("matches with line %d altered:\n%s", at, output)
		}
		hasLandmark := slices.ContainsFunc(output.whole().Lines, func(l Line) bool { return l.kind == landmark })
		if output.Matches([]string{"..."}) == hasLandmark {
			t.Fatalf("three dots are wrong about:\n%s", output)
		}
	})
}

func TestCompare(t *testing.T) {
	row := protocol.Result{IsTable: true, Tag: "UPDATE 1", Columns: []string{"id", "note"}, Types: []protocol.ValueType{protocol.Number, protocol.Text}, Rows: [][]*string{{new("1"), new("a | b  c")}}}
	notice := protocol.Notice{Report: protocol.Report{Severity: "NOTICE", Message: "hm"}}
	warning := protocol.Notice{Report: protocol.Report{Severity: "WARNING", Message: "oh"}}
	notify := protocol.Notification{Channel: "jobs", Payload: "1", Sender: "B"}
	failure := protocol.Error{Report: protocol.Report{Severity: "ERROR", Code: "22012", Message: "division by zero"}}
	for _, c := range []struct {
		events   []protocol.Frame
		expected string
		matches  bool
	}{
		{[]protocol.Frame{row}, "", true},
		{[]protocol.Frame{row}, "id|note\n-+-\n1|a | b  c\n(1 row)\nUPDATE 1", true},
		{[]protocol.Frame{row}, "id|note\n-+-\n1|a|b  c\n(1 row)\nUPDATE 1", false},
		{[]protocol.Frame{row}, "id|note\n-+-\n1|a | b c\n(1 row)\nUPDATE 1", false},
		{[]protocol.Frame{row}, "id|note\n-+-\n1|a | b  c\n(1 row)", false},
		{[]protocol.Frame{row}, "...\n1   |  ...c\n...", true},
		{[]protocol.Frame{row}, "...\n2 | ...\n...", false},
		{[]protocol.Frame{notice, row}, "...\nUPDATE 1", true},
		{[]protocol.Frame{notice}, "", true},
		{[]protocol.Frame{warning, row}, "", false},
		{[]protocol.Frame{warning, row}, "WARNING:  oh", true},
		{[]protocol.Frame{notify, protocol.Result{Tag: "BEGIN"}}, "", true},
		{[]protocol.Frame{notify, protocol.Result{Tag: "BEGIN"}}, "BEGIN", false},
		{[]protocol.Frame{notify, protocol.Result{Tag: "BEGIN"}}, "BEGIN\nNOTIFY:  jobs \"1\" from B", true},
		{[]protocol.Frame{failure}, "ERROR:  22012: ...", true},
		{[]protocol.Frame{failure}, "ERROR:  division by zero", true},
		{[]protocol.Frame{failure}, "...", false},
	} {
		if got := (Output{newSegment("A", false, c.events)}).Matches(strings.Split(c.expected, "\n")); got != c.matches {
			t.Errorf("%q against\n%s\ngot %v", c.expected, Text(Print(c.events)), got)
		}
	}
}

func TestRewriteMatchesKeepsTheRestAndIsDoneInOnePass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		indent := rapid.SampledFrom([]string{"", "> ", "  "}).Draw(t, "indent")
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
		steps := rapid.SliceOfN(outputs(), 1, 3).Draw(t, "steps")
		fixed := []string{"```sql lockstep"}
		lines := []string{"```sql lockstep"}
		for i := range steps {
			step := fmt.Sprintf("A>  SELECT %d; \\echo -- é \t", i)
			fixed = append(fixed, step)
			lines = append(append(lines, step), rapid.SliceOfN(rapid.SampledFrom([]string{"", "stale", "...", "ERROR:  ...", "-- B resumes"}), 0, 3).Draw(t, "old")...)
		}
		head, tail := "\uFEFF# Title  \n\r\n"+indent, lineEnd+indent+"```\n\nno newline"
		before := head + strings.Join(lines, lineEnd+indent) + tail
		rewrite := func(text string) (string, *scenario.Scenario) {
			file, fault := scenario.Parse([]byte(text))
			if fault != nil {
				t.Fatalf("%v in\n%s", fault, text)
			}
			return string(Rewrite([]byte(text), []Recording{{file.Scenarios[0], steps}})), file.Scenarios[0]
		}
		after, _ := rewrite(before)
		again, parsed := rewrite(after)
		if again != after || len(parsed.Steps) != len(steps) || !strings.HasPrefix(after, head) || !strings.HasSuffix(after, tail) {
			t.Fatalf("after one pass:\n%s\nafter two:\n%s", after, again)
		}
		for i, step := range parsed.Steps {
			if !steps[i].Matches(step.Expected) || !strings.Contains(after, lineEnd+indent+fixed[i+1]+lineEnd) {
				t.Fatalf("step %d is wrong in\n%s", i, after)
			}
		}
	})
}
