package export

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"lockstep/server/format/scenario"
	"lockstep/server/site/course"
	"lockstep/server/site/lesson"
	"lockstep/server/site/urls"
	"lockstep/static"
)

// DataVersion changes when an embed.js could no longer read the data. web/src/embed/data.ts reads it.
const DataVersion = 1

// Index is embed.json: what the script needs to tell which of a page's blocks it can play.
type Index struct {
	Version int           `json:"version"`
	Files   []IndexedFile `json:"files"`
}

type IndexedFile struct {
	ID        string            `json:"id"`
	Scenarios []IndexedScenario `json:"scenarios"`
	// Others are the fingerprints of the file's code blocks that are not played.
	Others []string `json:"others"`
}

// IndexedScenario names its blocks by their fingerprints.
type IndexedScenario struct {
	Setup  string   `json:"setup,omitempty"`
	Blocks []string `json:"blocks"`
	Run    string   `json:"run"`
}

// RecordedRun is what the script fetches for each scenario that it has found.
type RecordedRun struct {
	Version  int               `json:"version"`
	Postgres string            `json:"postgres"`
	Source   string            `json:"source"`
	Part     int               `json:"part"`
	Sessions []lesson.Session  `json:"sessions"`
	Steps    []lesson.Step     `json:"steps"`
	Blocks   []StepRange       `json:"blocks"`
	Frames   []json.RawMessage `json:"frames"`
	// RecordedOnly tells the reader why no server can run it live.
	RecordedOnly string `json:"recorded_only,omitempty"`
}

type StepRange struct {
	First int `json:"first"`
	End   int `json:"end"`
}

func addEmbedding(files Files, c *course.Course, runs []Run) (err error) {
	all := Index{Version: DataVersion, Files: []IndexedFile{}}
	var code codeBlocks
	for _, run := range runs {
		if run.Part() == 1 {
			code = findCode(run.Entry.File.Source)
			all.Files = append(all.Files, IndexedFile{ID: run.Entry.ID, Scenarios: []IndexedScenario{}})
		}
		file := &all.Files[len(all.Files)-1]
		// A player says that its example was verified, which a skipped one was not.
		if run.Frames != nil && run.Skipped == "" && len(run.Scenario.Blocks) > 0 {
			recorded := newRecordedRun(c, run)
			recorded.Source = addByContent(files, []byte(run.Entry.File.Standalone()), ".md"+sourceSuffix)
			data, err := json.Marshal(recorded)
			if err != nil {
				return err
			}
			found := IndexedScenario{Run: addByContent(files, data, ".json")}
			if run.Scenario.Line != run.Scenario.Blocks[0].Fence.Open && code.isSetup(run.Scenario.Line) {
				found.Setup = code.take(run.Scenario.Line)
			}
			for _, block := range run.Scenario.Blocks {
				found.Blocks = append(found.Blocks, code.take(block.Fence.Open))
			}
			file.Scenarios = append(file.Scenarios, found)
		}
		file.Others = code.rest()
	}
	all.Files = slices.DeleteFunc(all.Files, func(file IndexedFile) bool { return len(file.Scenarios) == 0 })
	files["embed.json"], err = json.Marshal(all)
	if err != nil {
		return err
	}
	// embed.js, and the part that it loads to run an example live.
	scripts, _ := fs.Glob(static.Files, "dist/embed*.js") // the pattern is well formed
	for _, script := range scripts {
		if files[path.Base(script)], err = static.Files.ReadFile(script); err != nil {
			return err
		}
	}
	return nil
}

// addByContent names a file by its checksum, so that no cache and no open page can pair it with another export's files.
func addByContent(files Files, data []byte, extension string) string {
	name := fmt.Sprintf("runs/%.16s%s", checksum(data), extension)
	files[name] = data
	return name
}

func newRecordedRun(c *course.Course, run Run) RecordedRun {
	l := run.lesson(c, urls.Base(""))
	recorded := RecordedRun{
		Version: DataVersion, Postgres: run.Version, Part: run.Part(), Sessions: l.Sessions, Steps: l.Steps, Frames: run.Frames,
	}
	switch {
	case run.NeedsSuperuser:
		recorded.RecordedOnly = "Needs a superuser, so it cannot run live"
	case len(run.Entry.File.Standalone()) > scenario.MaxFileBytes:
		recorded.RecordedOnly = "Too large to run live"
	}
	for _, block := range run.Scenario.Blocks {
		recorded.Blocks = append(recorded.Blocks, StepRange{block.First, block.End})
	}
	return recorded
}
