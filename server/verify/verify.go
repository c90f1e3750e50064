package verify

import (
	"context"
	"errors"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"lockstep/server/library"
	"lockstep/server/scenario"
	"lockstep/server/setup"
)

// Result is the verdict on one scenario, or on a file that cannot be read.
type Result struct {
	Entry *library.Entry
	// Scenario is nil for a file that cannot be read.
	Scenario *scenario.Scenario
	// Skipped says why the scenario was not run.
	Skipped  string
	Failure  *Failure
	Duration time.Duration
}

// Check verifies one scenario. An error means that it could not be tried.
func (v Verifier) Check(ctx context.Context, s *scenario.Scenario) (Result, error) {
	result := Result{Scenario: s, Skipped: setup.Unmet(s, v.Pool.Installation)}
	if result.Skipped != "" {
		return result, nil
	}
	start := time.Now()
	err := v.check(ctx, s)
	result.Duration = time.Since(start)
	if failure, ok := errors.AsType[*Failure](err); ok {
		result.Failure, err = failure, nil
	}
	return result, err
}

func (v Verifier) check(ctx context.Context, s *scenario.Scenario) error {
	if s.Challenge != nil {
		return v.checkChallenge(ctx, s)
	}
	if _, err := v.play(ctx, s, compareOutput); err != nil || len(s.Claims) == 0 {
		return err
	}
	return v.checkClaims(ctx, s, "")
}

// CheckAll verifies the entries' scenarios in parallel, and reports them in the entries' order.
func (v Verifier) CheckAll(ctx context.Context, entries []*library.Entry, report func(Result)) error {
	var jobs []func(context.Context) (Result, error)
	for _, entry := range entries {
		if entry.Err != nil {
			jobs = append(jobs, func(context.Context) (Result, error) {
				return Result{Entry: entry, Failure: &Failure{Line: entry.Err.Line, Message: entry.Err.Message}}, nil
			})
			continue
		}
		for _, s := range entry.File.Scenarios {
			jobs = append(jobs, func(ctx context.Context) (Result, error) {
				result, err := v.Check(ctx, s)
				result.Entry = entry
				return result, err
			})
		}
	}
	return inOrder(ctx, jobs, report)
}

// inOrder runs jobs in parallel. It reports each result once all before it have been reported.
func inOrder[T any](ctx context.Context, jobs []func(context.Context) (T, error), report func(T)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1 + 2*runtime.GOMAXPROCS(0)) // a scenario spends much of its time waiting
	results := make([]chan T, len(jobs))
	for i := range results {
		results[i] = make(chan T, 1)
	}
	group.Go(func() error {
		for _, next := range results {
			select {
			case result := <-next:
				report(result)
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return nil
	})
	for i, job := range jobs {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			result, err := job(ctx)
			if err == nil {
				results[i] <- result
			}
			return err
		})
	}
	return group.Wait()
}
