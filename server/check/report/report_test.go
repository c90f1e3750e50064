package report

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"strings"
	"testing"

	"github.com/fatih/color"

	"lockstep/server/check/verify"
	"lockstep/server/format/scenario"
	"lockstep/server/site/library"
)

func written(t *testing.T, format string) (out, aside string) {
	t.Helper()
	parts := []*scenario.Scenario{{Line: 1}, {Line: 9}, {Line: 20}}
	entry := &library.Entry{Path: "docs/a,b:c.md", File: &scenario.File{Scenarios: parts}}
	var outText, asideText strings.Builder
	r := Report{Format: format, Out: &outText, Aside: &asideText}
	r.BeginServer()
	r.Add(verify.Result{Entry: entry, Scenario: parts[0], Version: "18.6"})
	r.Add(
		verify.Result{
			Entry:    entry,
			Scenario: parts[1],
			Version:  "18.6",
			Failure:  &verify.Failure{Line: 12, Message: "100% <wrong>\n::warning::x", Diff: "- t\n+ \x1b[2Jf]]>"},
		},
	)
	r.Add(verify.Result{Entry: entry, Scenario: parts[2], Version: "18.6", Skipped: "too old"})
	if _, err := r.Finish(); err != nil {
		t.Fatal(err)
	}
	return outText.String(), asideText.String()
}

const tally = "1 passed, 1 failed, 1 skipped\n"

func TestAScenariosTextCannotSteerTheTerminal(t *testing.T) {
	want := "ok    docs/a,b:c.md (scenario 1)\ndocs/a,b:c.md:12: 100% <wrong> ::warning::x\n  - expected  + happened\n    - t\n" +
		"    +  [2Jf]]>\n" +
		"skip  docs/a,b:c.md (scenario 3): too old\n" + tally
	defer func(was bool) { color.NoColor = was }(color.NoColor)
	color.NoColor = true
	if out, _ := written(t, "text"); out != want {
		t.Errorf("got\n%s", out)
	}
}

func TestAnAnnotationIsOneEscapedLine(t *testing.T) {
	want := "\n::error file=docs/a%2Cb%3Ac.md,line=12,title=Lockstep on PostgreSQL 18.6::100%25 <wrong>%0A::warning::x%0A- t%0A+  [2Jf]]>\n"
	if out, _ := written(t, "github"); !strings.Contains(out, want) || strings.Count(out, "\n::") != 1 || !strings.HasSuffix(out, tally) {
		t.Errorf("got\n%s", out)
	}
}

func TestJSONStandsAlone(t *testing.T) {
	out, aside := written(t, "json")
	var got struct {
		Tally
		Results []jsonResult
	}
	if err := json.Unmarshal([]byte(out), &got); err != nil || got.String()+"\n" != tally || !strings.HasSuffix(aside, tally) {
		t.Fatalf("%v:\n%s", err, out)
	}
	if second := got.Results[1]; second.Status != "failed" || second.Part != 2 || second.Line != 12 || got.Results[2].Reason != "too old" {
		t.Errorf("got\n%s", out)
	}
}

func TestJUnitStandsAlone(t *testing.T) {
	out, _ := written(t, "junit")
	var got struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(out), &got); err != nil || got.Suite.junitCounts != (junitCounts{3, 1}) || got.Suite.Skipped != 1 {
		t.Fatalf("%v:\n%s", err, out)
	}
	if cases := got.Suite.Cases; cases[0].Failure != nil || !strings.HasSuffix(cases[1].Failure.Text, "f]]>") ||
		cases[2].Skipped.Message != "too old" {
		t.Errorf("got\n%s", out)
	}
}

func TestEachFormatHasEveryFaultOfAMalformedFile(t *testing.T) {
	_, faults := scenario.Parse([]byte("```lockstep\nA>SELECT 1;\nB> SELECT 'open;\n```\n"))
	entry := &library.Entry{Path: "a.md", Err: faults}
	for format, wants := range map[string][]string{
		"text":   {"a.md:2:3: there is no space", "\na.md:3:11: the quote", "\n0 passed, 1 failed\n"},
		"github": {"::error file=a.md,line=2,col=3,", "::error file=a.md,line=3,col=11,"},
		"json":   {`"column": 3,`, `"column": 11,`, `"failed": 1,`},
		"junit":  {`<testsuites tests="1" failures="1">`, "a.md:2:3: ", "a.md:3:11: "},
	} {
		var out strings.Builder
		r := Report{Format: format, Out: &out, Aside: io.Discard}
		r.BeginServer()
		if err := (verify.Verifier{}).CheckAll(t.Context(), []*library.Entry{entry}, r.Add); err != nil {
			t.Fatal(err)
		}
		_, err := r.Finish()
		for _, want := range wants {
			if err != nil || !strings.Contains(out.String(), want) {
				t.Errorf("%s lacks %q (%v):\n%s", format, want, err, out.String())
			}
		}
	}
}

func TestALongSetupLeavesRoomForTheStepsOfACounterexample(t *testing.T) {
	detail := scenario.Fenced("sql lockstep setup", strings.Repeat("```\n", 299)+"x") + "\n" + scenario.Fenced("sql lockstep", "A> COMMIT;")
	want := "````sql lockstep setup|(300 lines of setup, which lockstep explore prints)|````||```sql lockstep|A> COMMIT;|```"
	if got := strings.Join(shownLines(detail), "|"); got != want {
		t.Errorf("got %.300s", got)
	}
}
