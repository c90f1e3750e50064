// Package export makes verified scenarios into files that need no server: a site that plays
// recorded runs, and embed.js with its data. docs/embedding.md describes them.
package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"lockstep/server/check/verify"
	"lockstep/server/engine/run"
	"lockstep/server/live"
	"lockstep/server/live/recordings"
	"lockstep/server/site/course"
)

// Files are contents by path, with slashes.
type Files map[string][]byte

// Run is a scenario that has passed, or was skipped.
type Run struct {
	verify.Result
	// Frames is nil for a challenge, and for a scenario that was skipped and has no shipped recording.
	Frames []json.RawMessage
	// NeedsSuperuser is true if its steps go another way for an ordinary role.
	NeedsSuperuser bool
}

// Record runs each scenario that passed once more, to keep its frames. A run that now goes
// another way gets a Failure.
func Record(ctx context.Context, verifier verify.Verifier, results []verify.Result) ([]Run, error) {
	runs := make([]Run, len(results))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, result := range results {
		runs[i].Result = result
		if result.Skipped != "" {
			runs[i].Frames = recordings.Of(result.Scenario)
		}
		if result.Failure == nil && result.Skipped == "" && result.Scenario.Challenge == nil {
			group.Go(func() error { return runs[i].record(ctx, verifier) })
		}
	}
	return runs, group.Wait()
}

func (r *Run) record(ctx context.Context, verifier verify.Verifier) error {
	overdue := fmt.Sprintf("the recording did not end within %s; raise --timeout", verifier.Deadline)
	ctx, cancel := context.WithTimeoutCause(ctx, verifier.Deadline, &verify.Failure{Line: r.Scenario.Line, Message: overdue})
	defer cancel()
	frames, err := live.Record(ctx, verifier.Pool, r.Scenario)
	if err == nil {
		r.Frames = frames
		return nil
	}
	if failure, ok := errors.AsType[*verify.Failure](errors.Join(context.Cause(ctx), err)); ok {
		if late, isLate := errors.AsType[run.Overdue](err); isLate {
			failure.Detail = strings.Join(late.Doings, "\n")
		}
		r.Failure = failure
		return nil
	}
	return fmt.Errorf("cannot record %s: %w", r.Name(), err)
}

// Build makes every file of an export. runs are those of the course's library.
func Build(ctx context.Context, c *course.Course, runs []Run) (Files, error) {
	files, err := buildSite(ctx, c, runs)
	if err != nil {
		return nil, err
	}
	if err := addPictures(files, runs); err != nil {
		return nil, err
	}
	return files, addEmbedding(files, c, runs)
}
