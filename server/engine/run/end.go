package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"lockstep/server/engine/psql"
	"lockstep/server/engine/stage"
	"lockstep/server/protocol"
)

// ErrNotEnded means that a session would not let go. Restart then takes a new server.
var ErrNotEnded = errors.New("a session could not be reset")

// EndSessions ends the sessions' waits and transactions, frees their locks and clears their memory, reporting nothing.
func (r *Run) EndSessions(ctx context.Context) error {
	r.emit = func(protocol.Frame) {}
	err := r.cancelAll(ctx)
	if err == nil {
		err = r.resetAll(ctx, r.needs.Connections)
	}
	if errors.Is(err, errResetFailed) {
		err = r.resetAll(ctx, true)
	}
	if errors.Is(err, errResetFailed) || errors.Is(err, ErrNotEnded) {
		r.Close()
		return ErrNotEnded
	}
	return err
}

func (r *Run) cancelAll(ctx context.Context) error {
	r.forgetAll()
	if hasCrashed, err := r.crashClients(ctx); hasCrashed {
		if err = cmp.Or(err, r.awaitSessions(ctx, stage.Settled)); err != nil {
			return err
		}
	}
	for _, lane := range r.lanes {
		if !lane.IsBusy() {
			continue
		}
		if err := lane.Cancel(ctx, time.Second); err != nil {
			return err
		}
		if err := r.awaitSessions(ctx, stage.Settled); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(r.lanes, (*psql.Lane).IsBusy) {
		return ErrNotEnded
	}
	return nil
}

var errResetFailed = errors.New("a session's reset failed")

func (r *Run) resetAll(ctx context.Context, mustQuit bool) error {
	var failure error
	r.emit = func(event protocol.Frame) {
		if _, isError := event.(protocol.Error); isError {
			failure = errResetFailed
		}
	}
	for _, lane := range r.lanes {
		lane.Reset(mustQuit)
		if err := lane.Proceed(ctx); err != nil {
			return err
		}
	}
	if err := r.awaitSessions(ctx, stage.Idle); err != nil {
		return err
	}
	if slices.ContainsFunc(r.lanes, (*psql.Lane).IsBusy) {
		return ErrNotEnded
	}
	r.forgetAll()
	return failure
}

func (r *Run) forgetAll() {
	for _, lane := range r.lanes {
		lane.Forget()
	}
}

func (r *Run) awaitSessions(ctx context.Context, pace stage.Pace) error {
	r.stage.Unsettle()
	return r.stage.Await(ctx, func() bool { return r.stage.Pace() >= pace })
}

// Finish is Close for a run whose server other work may have next. It follows EndSessions.
func (r *Run) Finish(ctx context.Context) {
	if r.box == nil || r.Use != Repeated || r.needs.Server || !r.Pool.KeepsUsed() || r.resetAll(ctx, true) != nil {
		r.Close()
		return
	}
	r.side.quit(ctx)
	r.disconnect()
	r.Pool.PutBack(r.box)
	r.box = nil
}
