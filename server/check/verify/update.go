package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/format/transcript"
	"lockstep/server/site/library"
)

// Fill returns the file with PostgreSQL's answers written in. A file that changes is run twice,
// and what differs between the runs becomes three dots. The error is a *Failure if the file
// cannot be run to its end, or if something that the author wrote would be lost.
func (v Verifier) Fill(ctx context.Context, file []byte) ([]byte, error) {
	parsed, fault := scenario.ParseIn(v.folder, file)
	if fault != nil {
		return nil, &Failure{Line: fault.Line, Message: fault.Message}
	}
	first, err := v.record(ctx, parsed)
	if err != nil {
		return nil, err
	}
	if bytes.Equal(transcript.Rewrite(file, first), file) {
		return file, nil
	}
	second, err := v.record(ctx, parsed)
	if err != nil {
		return nil, err
	}
	for n, recording := range first {
		if first[n], err = v.steady(ctx, recording, second[n].Outputs); err != nil {
			return nil, err
		}
	}
	return transcript.Rewrite(file, first), nil
}

// steady puts three dots for what a second run gave differently, and for what would differ on another day.
func (v Verifier) steady(ctx context.Context, first transcript.Recording, second []transcript.Output) (transcript.Recording, error) {
	anotherDay := first.Scenario.OnAnotherDay()
	if anotherDay == nil {
		return first.Steady(second), nil
	}
	later, err := v.play(ctx, anotherDay, ignoreOutput)
	if err != nil && !errors.As(err, new(*Failure)) {
		return first, err
	}
	// If the altered SQL could not be run to its end, there is no output of it, and the second run is all there is to go by.
	for i := range later {
		later[i] = second[i].WithValuesOf(later[i])
	}
	if later == nil {
		later = second
	}
	return first.Steady(later), nil
}

func (v Verifier) record(ctx context.Context, file *scenario.File) ([]transcript.Recording, error) {
	var recordings []transcript.Recording
	for _, s := range file.Scenarios {
		if s.Challenge != nil || run.Unmet(s, v.Pool.Installation) != "" {
			continue
		}
		outputs, err := v.play(ctx, s, ignoreOutput)
		if err != nil {
			return nil, err
		}
		recording := transcript.Recording{Scenario: s, Outputs: outputs}
		if fault := recording.Misread(); fault != nil {
			return nil, &Failure{Line: fault.Line, Message: fault.Message}
		}
		recordings = append(recordings, recording)
	}
	return recordings, nil
}

// Update is what became of one file.
type Update struct {
	Entry   *library.Entry
	Changed bool
	// Failure says why the file was left alone.
	Failure *Failure
}

// UpdateAll rewrites the entries' files, each whole or not at all, and the entries with them.
func (v Verifier) UpdateAll(ctx context.Context, entries []*library.Entry, report func(Update)) error {
	var jobs []func(context.Context) (Update, error)
	for _, entry := range entries {
		if entry.Err != nil {
			continue
		}
		jobs = append(jobs, func(ctx context.Context) (Update, error) {
			changed, err := v.update(ctx, entry)
			if failure, ok := errors.AsType[*Failure](err); ok {
				return Update{Entry: entry, Failure: failure}, nil
			}
			return Update{Entry: entry, Changed: changed}, err
		})
	}
	return inOrder(ctx, v.atOnce(), jobs, report)
}

func (v Verifier) update(ctx context.Context, entry *library.Entry) (bool, error) {
	path, err := filepath.EvalSymlinks(entry.Path)
	if err != nil {
		return false, err
	}
	before, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	if !utf8.Valid(before) {
		return false, &Failure{Line: 1, Message: "--update writes only UTF-8; save the file as UTF-8"}
	}
	v.folder = entry.Folder
	after, err := v.Fill(ctx, before)
	if err != nil || bytes.Equal(before, after) {
		return false, err
	}
	file, fault := scenario.ParseIn(v.folder, after)
	if fault != nil {
		return false, &Failure{Line: 1, Message: fmt.Sprintf("the output cannot be written into this file (line %v)", fault)}
	}
	if now, err := os.ReadFile(path); err != nil || !bytes.Equal(now, before) {
		return false, errors.Join(err, &Failure{Line: 1, Message: "the file changed while its scenarios ran; run --update again"})
	}
	if err := renameio.WriteFile(path, after, 0o644, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return false, err
	}
	entry.File = file
	return true, nil
}
