package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lockstep/server/check/verify"
	"lockstep/server/format/picture"
	"lockstep/server/format/scenario"
	"lockstep/server/site/library"
)

func TestASummaryKeepsWithinGitHubsLimit(t *testing.T) {
	s := &scenario.Scenario{}
	entry := &library.Entry{Path: "<a>\n\n# b.md", File: &scenario.File{Scenarios: []*scenario.Scenario{s}}}
	failure := &verify.Failure{Line: 3, Message: "it is <broken>", Counterexample: picture.New(picture.Run{})}
	r := Report{runs: [][]verify.Result{{{Entry: entry, Scenario: s, Failure: &verify.Failure{}}}}}
	for range 20 {
		r.runs[0] = append(r.runs[0], verify.Result{Entry: entry, Scenario: s, Version: "18.6", Failure: failure})
	}
	for _, c := range []struct {
		room int
		want string
	}{
		{maxSummaryBytes, "<h3><code>&lt;a&gt; # b.md:3</code></h3>\n<p>On PostgreSQL 18.6, it is &lt;broken&gt;</p>\n\n```mermaid\n"},
		{2000, "```\n\nThe summary has no room for "},
		{300, "no room for 20 of Lockstep's 20 counterexamples"},
		{10, ""},
	} {
		path, earlier := filepath.Join(t.TempDir(), "summary"), strings.Repeat("x", maxSummaryBytes-c.room)
		if err := os.WriteFile(path, []byte(earlier), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := r.AppendSummary(path); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(path)
		added, isKept := strings.CutPrefix(string(text), earlier)
		if !isKept || len(added) > c.room || !strings.Contains(added, c.want) {
			t.Errorf("with room for %d bytes, it added %d:\n%.2000s", c.room, len(added), added)
		}
	}
}
