package live

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"time"

	"lockstep/server/check/explore"
	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

// A search's budget is in orders. These end one that is slow or hangs, and count no time spent waiting for other searches.
const (
	maxSearchTime = 2 * time.Minute
	maxOrderTime  = time.Minute
)

// ordersOfAFailure is how far a worker that has failed is searched for a client that can replay only plain moves.
// The first counterexample may have others, and a later one none.
const ordersOfAFailure = 100

// openingDeadline keeps a silent socket from holding a place.
const openingDeadline = 30 * time.Second

// Explore runs the search that the first op asks for, until it ends or any other op comes.
func (all *Searches) Explore(ctx context.Context, options Options, ops <-chan protocol.Op) error {
	select {
	case op := <-ops:
		return Answering(op, all.search(ctx, options, op, ops))
	case <-time.After(openingDeadline):
		return protocol.Refused{Message: "no search was asked for"}
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Answering gives a refusal the op's id.
func Answering(op protocol.Op, err error) error {
	if refused, ok := errors.AsType[protocol.Refused](err); ok {
		refused.ID = op.ID
		return refused
	}
	return err
}

func (all *Searches) search(ctx context.Context, options Options, op protocol.Op, ops <-chan protocol.Op) error {
	request, err := newSearchRequest(ctx, op, options, all.maxOrders)
	noteCheck := func(verdict protocol.Verdict) {
		if options.OnCheck != nil && request.worker != nil {
			options.OnCheck(protocol.Check{Worker: *request.worker, Verdict: verdict})
		}
	}
	if errors.As(err, new(unreadableWorker)) {
		noteCheck(protocol.CheckRefused)
	}
	if err != nil {
		return err
	}
	if err := options.makeRoomFor(request.scenario); err != nil {
		return err
	}
	options.Send(request.exploring())
	verdict, err := all.follow(ctx, request, options.Send, ops)
	if err != nil {
		return err
	}
	noteCheck(verdictOf(verdict))
	verdict.ID = op.ID
	options.Send(verdict)
	return nil
}

func verdictOf(explored protocol.Explored) protocol.Verdict {
	isBroken := func(claim protocol.ClaimVerdict) bool { return claim.Status == protocol.Broken }
	switch {
	case explored.Holds:
		return protocol.CheckPassed
	case explored.WrongSQL != nil || slices.ContainsFunc(explored.Claims, isBroken):
		return protocol.CheckFailed
	case explored.EndedBy == protocol.Stopped:
		return protocol.CheckStopped
	}
	return protocol.CheckUnproved
}

// unreadableWorker is a refusal that is the worker's own fault.
type unreadableWorker struct{ error }

func (e unreadableWorker) Unwrap() error { return e.error }

// searchKey is all that a search's frames depend on, within one server.
type searchKey struct {
	// file is parsed anew whenever it is saved, so an edit gives another key. It is nil for Markdown that was sent.
	file             *scenario.Scenario
	markdown, worker [sha256.Size]byte
	part             int
	allMoves         bool
}

// searchRequest is what an op asks to have searched, and how.
type searchRequest struct {
	key      searchKey
	scenario *scenario.Scenario
	options  explore.Options
	// worker is a challenge's, as it was sent.
	worker *string
}

func newSearchRequest(ctx context.Context, op protocol.Op, options Options, maxOrders int) (r searchRequest, err error) {
	s := options.Scenario
	r.key = searchKey{file: s, allMoves: op.AllMoves}
	switch {
	case op.Fault != "":
		return r, protocol.Refused{Message: op.Fault}
	case op.Op != "explore":
		return r, protocol.Refused{Message: `the first frame here must be {"op": "explore"}`}
	case op.Markdown != "" && options.IsFixed:
		return r, protocol.Refused{Message: "a room runs only this server's scenarios"}
	case op.Markdown != "" || s == nil:
		r.key.file, r.key.markdown, r.key.part = nil, sha256.Sum256([]byte(op.Markdown)), max(op.Part, 1)
		s, err = options.pick(ctx, op.Markdown, r.key.part)
		if err != nil {
			return r, err
		}
	}
	isChallenge := s.Challenge != nil
	if isChallenge && op.Worker == nil {
		op.Worker = &s.Challenge.Starter.Text
	}
	if isChallenge {
		r.worker = op.Worker
	}
	if op.Worker != nil {
		// Any other white space, or a comment, can show in a line number or in the text of a statement.
		worker := strings.TrimRight(scenario.WithUnixLineEnds(*op.Worker), " \t\n")
		r.key.worker = sha256.Sum256([]byte(worker))
		if s, err = withWorker(s, worker); err != nil {
			return r, unreadableWorker{err}
		}
	} else if len(s.Steps) == 0 {
		return r, protocol.Refused{Message: "there are no steps to put in order; run a statement first"}
	}
	if reason := run.Unmet(s, options.Pool.Installation); reason != "" {
		return r, cannotRunHere(reason)
	}
	r.scenario, r.options = s, explore.Options{
		Pool: options.Pool, MaxOrders: min(cmp.Or(s.MaxOrders, maxOrders), maxOrders), Timeout: maxSearchTime, OrderTimeout: maxOrderTime,
		StopWhenDecided: isChallenge && op.AllMoves,
	}
	return r, nil
}
