// Package recordings holds a real run of each built-in scenario that needs PgBouncer, for a machine that has none.
package recordings

//go:generate go run ./remake

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/site/library"
)

// Folder has a file for each run, with a frame on each line.
const Folder = "runs"

//go:embed runs
var files embed.FS

// Of gives the frames of a run of this scenario, or nil. It goes by what the scenario does, so a changed one has none.
func Of(s *scenario.Scenario) []json.RawMessage {
	names, _ := fs.Glob(files, Folder+"/*"+suffix(s)) // the pattern is well formed
	if len(names) == 0 {
		return nil
	}
	data, _ := files.ReadFile(names[0]) // reading an embedded file cannot fail
	var frames []json.RawMessage
	for line := range bytes.Lines(data) {
		frames = append(frames, bytes.TrimSpace(line))
	}
	return frames
}

// Wanted gives the built-in scenarios that must have a recording, by the name of its file.
func Wanted() (map[string]*scenario.Scenario, error) {
	builtIn, err := library.Open("")
	if err != nil {
		return nil, err
	}
	wanted := map[string]*scenario.Scenario{}
	for _, entry := range builtIn.Entries() {
		if entry.Err != nil {
			return nil, fmt.Errorf("%s:%w", entry.Path, entry.Err)
		}
		for i, s := range entry.File.Scenarios {
			if s.Pooler != nil && s.Challenge == nil {
				wanted[fmt.Sprintf("%s.%d%s", strings.ReplaceAll(entry.ID, "/", "."), i+1, suffix(s))] = s
			}
		}
	}
	return wanted, nil
}

// suffix ends a file's name with a hash of all that the frames depend on. Prose and line numbers are no part of it.
func suffix(s *scenario.Scenario) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%+v %q %q %q %q\n", s.Pooler, s.Standby, s.Databases, s.Limited, scenario.SetupText(s.Setup))
	for _, step := range s.Steps {
		fmt.Fprintf(sum, "%q %q %q\n", step.Session, step.Text, step.Written())
	}
	// A frame says which choice of a prediction came true.
	for _, block := range s.Blocks {
		if block.Prediction != nil {
			for _, choice := range block.Prediction.Choices {
				fmt.Fprintf(sum, "%d %+v\n", block.First, choice.Outcome)
			}
		}
	}
	return fmt.Sprintf(".%x.jsonl", sum.Sum(nil)[:8])
}
