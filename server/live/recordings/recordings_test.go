package recordings

import (
	"encoding/json"
	"io/fs"
	"path"
	"strings"
	"testing"

	"lockstep/server/format/scenario"
)

const advice = "run go generate ./server/live/recordings"

func TestEachScenarioWithAPoolerHasARunThatMatchesIt(t *testing.T) {
	wanted, err := Wanted()
	if err != nil {
		t.Fatal(err)
	}
	for name, s := range wanted {
		matched := 0
		for _, line := range Of(s) {
			var frame struct {
				Type    string
				Matches bool
			}
			if err := json.Unmarshal(line, &frame); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if frame.Type == "checked" && frame.Matches {
				matched++
			}
		}
		if matched != len(s.Steps) {
			t.Errorf("%s is missing or has %d of its %d steps; %s", name, matched, len(s.Steps), advice)
		}
	}
	shipped, _ := fs.Glob(files, Folder+"/*.jsonl")
	for _, name := range shipped {
		if wanted[path.Base(name)] == nil {
			t.Errorf("%s is of no scenario as it stands; %s", name, advice)
		}
	}
}

func TestARecordingOutlastsOnlyAChangeOfProse(t *testing.T) {
	const text = "---\nlockstep: {pooler: {mode: transaction, size: 2}}\n---\nA story.\n\n" +
		"```sql lockstep setup\nCREATE TABLE t ();\n```\n\n```sql lockstep\nA> BEGIN;\n-- A uses server connection 1\n```\n"
	suffixOf := func(text string) string {
		file, fault := scenario.Parse([]byte(text))
		if fault != nil {
			t.Fatal(fault)
		}
		return suffix(file.Scenarios[0])
	}
	if suffixOf(strings.Replace(text, "A story.", "A longer\n\nstory.", 1)) != suffixOf(text) {
		t.Error("a change of prose makes a recording stale")
	}
	for old, changed := range map[string]string{
		"transaction": "session", "size: 2": "size: 3", "}}": "}, standby: [A]}", "TABLE t": "TABLE u", "BEGIN": "COMMIT", "connection 1": "connection 2",
	} {
		if suffixOf(strings.Replace(text, old, changed, 1)) == suffixOf(text) {
			t.Errorf("a recording outlasts the change from %q to %q", old, changed)
		}
	}
}
