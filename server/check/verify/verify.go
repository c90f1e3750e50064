package verify

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
	"lockstep/server/site/library"
)

// Check verifies one scenario. An error means that it could not be tried.
func (v Verifier) Check(ctx context.Context, s *scenario.Scenario) (Result, error) {
	result := Result{Scenario: s, Version: v.Pool.Version, Skipped: run.Unmet(s, v.Pool.Installation)}
	if result.Skipped != "" {
		return result, nil
	}
	start := time.Now()
	var err error
	if result.PassedOver, err = v.passedOver(ctx, s); err == nil {
		result.Coverage, err = v.check(ctx, s)
	}
	result.Duration = time.Since(start)
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.nameHiddenCause()
		if v.Pool.CouldBeSuperuser() {
			failure.suggestSuperuser()
		}
		result.Failure, err = failure, nil
	}
	return result, err
}

// passedOver runs the setup by itself if it has a dump, since only this server can say what it lacks.
func (v Verifier) passedOver(ctx context.Context, s *scenario.Scenario) ([]string, error) {
	if !s.HasDump() {
		return s.PassedOver.Lines(), nil
	}
	overdue := fmt.Errorf("the setup did not end within %s; leave out rows, or raise --timeout", v.Deadline)
	ctx, cancel := context.WithTimeoutCause(ctx, v.Deadline, overdue)
	defer cancel()
	r, err := run.Start(ctx, s, run.Options{Pool: v.Pool})
	if err != nil {
		return nil, failureAt(ctx, s.Line, err, overdue)
	}
	defer r.Close()
	return r.PassedOver(), nil
}

func (v Verifier) check(ctx context.Context, s *scenario.Scenario) (protocol.Coverage, error) {
	if s.Challenge != nil {
		return v.checkChallenge(ctx, s)
	}
	if _, err := v.play(ctx, s, compareOutput); err != nil || len(s.Claims) == 0 {
		return protocol.Coverage{}, err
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
	return inOrder(ctx, v.atOnce(), jobs, report)
}

// atOnce is how many scenarios run together. On a borrowed server they would see each other's locks.
func (v Verifier) atOnce() int {
	if v.Pool == nil || v.Pool.IsBorrowed {
		return 1
	}
	return 2 * runtime.GOMAXPROCS(0) // a scenario spends much of its time waiting
}

// inOrder runs jobs in parallel. It reports each result once all before it have been reported.
func inOrder[T any](ctx context.Context, atOnce int, jobs []func(context.Context) (T, error), report func(T)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1 + atOnce)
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
