// Package explore runs every order of a scenario's steps, and says in which its claims hold.
package explore

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

// Options set the budget and the manner of a search.
type Options struct {
	Pool      *sandbox.Pool
	MaxOrders int
	// Timeout bounds the search, and OrderTimeout, if set, each order. Neither counts time spent waiting for a slot.
	Timeout, OrderTimeout time.Duration
	// Isolation, if set, is the sessions' default level.
	Isolation string
	// WholeStatements stops inside no step.
	WholeStatements bool
	// Unreduced stops at every place and runs every order, also those that cannot differ. It is what the reduction is tested against.
	Unreduced bool
	// StopWhenDecided is for a search that only needs its verdict. It ends at the first counterexample, and shortens that.
	StopWhenDecided bool
	// SkipExamples leaves counterexamples as they were found: not shortened, explained or run again.
	SkipExamples bool
	// Stop, once it is closed, ends the search as a spent budget does.
	Stop <-chan struct{}
	// Servers is how many sandboxes may run orders at once. It changes no result.
	Servers int
	// SkipRows leaves the final rows out of outcomes.
	SkipRows bool
	// Scheduler, if set, decides when each order may run.
	Scheduler *Scheduler
	// OnWait, if set, is told the search's place while the scheduler holds it back, and 0 when it goes on. It must not block.
	OnWait func(place int)
	// OnOrder, if set, sees each order as it ends, one at a time. It returns false to end the search.
	OnOrder func(order *Order, outcome *Outcome, sofar *Report) bool
	// Programs, if set, are the sessions. The scenario is then one from WithProgramClaims.
	Programs []Program
	programs *programs
}

// ordersPerServer is how many orders pay for starting one more server.
const ordersPerServer = 20

// cutoff is the error that ends a search early.
type cutoff protocol.Cutoff

func (c cutoff) Error() string { return "the search was cut short: " + string(c) }

// Search returns what it has found even when ctx ends first, along with ctx's error.
// A setup that fails gives a *scenario.Error.
func Search(ctx context.Context, s *scenario.Scenario, options Options) (*Report, error) {
	if len(options.Programs) > 0 {
		return searchPrograms(ctx, s, options)
	}
	return searchScenario(ctx, s, options)
}

func searchScenario(ctx context.Context, s *scenario.Scenario, options Options) (*Report, error) {
	sr := &search{Options: options, scenario: s, depth: newDepth(s, options), share: options.Scheduler.join(options.OnWait)}
	defer sr.share.leave()
	sr.report, sr.agenda = newReport(s, options.Isolation, sr.depth), newAgenda(len(s.Variants), sr.depth.isReduced, options.MaxOrders)
	sr.changed = sync.NewCond(&sr.mu)
	players := make([]*player, options.Servers)
	for i := range players {
		players[i] = sr.newPlayer()
		defer players[i].finish(ctx)
	}
	err := sr.runOrders(ctx, players)
	if cut, isCut := errors.AsType[cutoff](err); isCut {
		sr.report.EndedBy, err = protocol.Cutoff(cut), nil
	}
	if sr.report.EndedBy == replanned {
		return sr.report, nil
	}
	sr.report.finish(sr.agenda)
	if err == nil && !options.SkipExamples {
		err = sr.prepareExamples(ctx, players)
	}
	return sr.report, err
}

// search walks the tree of orders. An order is run from a branch, and gives the branches that are to be tried off it.
type search struct {
	Options
	scenario *scenario.Scenario
	depth    *depth
	share    *share

	mu      sync.Mutex
	changed *sync.Cond
	report  *Report
	agenda  *agenda
	// endedBy is set once no more orders are wanted.
	endedBy protocol.Cutoff
}

func (s *search) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *search) newPlayer() *player {
	return &player{source: s.scenario, options: s.Options, depth: s.depth, share: s.share}
}

func (s *search) runOrders(ctx context.Context, players []*player) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() {
		select {
		case <-s.Stop:
			end(cutoff(protocol.Stopped))
		case <-ctx.Done():
		}
	}()
	group, life := errgroup.WithContext(ctx)
	defer context.AfterFunc(life, func() { s.update(func() {}) })()
	for rank, p := range players {
		group.Go(func() error { return s.work(life, p, rank) })
	}
	return group.Wait()
}

func (s *search) work(ctx context.Context, p *player, rank int) error {
	for spent := time.Duration(0); ; {
		task, err := s.next(ctx, rank)
		if task == nil {
			return err
		}
		limit, cause := s.Timeout-spent, protocol.OutOfTime
		if s.OrderTimeout > 0 && s.OrderTimeout < limit {
			limit, cause = s.OrderTimeout, protocol.Hung
		}
		var played *playedOrder
		took, err := s.within(ctx, limit, cause, func(ctx context.Context) (err error) {
			played, err = p.playOrder(ctx, task)
			return err
		})
		if err != nil {
			// An order that took longer than all before it is why the time ran out.
			if errors.Is(err, cutoff(protocol.Hung)) || errors.Is(err, cutoff(protocol.OutOfTime)) && limit > spent {
				hang := p.describeHang(limit)
				if p.run != nil {
					hang = run.WithDoings(hang, p.run.Doings(ctx))
				}
				s.update(func() { s.report.hang = hang })
			}
			p.close()
			return err
		}
		if s.programs.outgrow(s.depth) {
			return cutoff(replanned)
		}
		spent += took
		s.update(func() { s.record(task, played) })
	}
}

// within does some work in its turn, which begins the time that it is given.
func (s *search) within(
	ctx context.Context, limit time.Duration, cause protocol.Cutoff, work func(context.Context) error,
) (took time.Duration, err error) {
	release, err := s.share.acquire(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	start := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, cutoff(cause))
	defer cancel()
	if err = work(ctx); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return time.Since(start), err
}

// next waits for a task. It gives none once the search is over.
func (s *search) next(ctx context.Context, rank int) (*task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch {
		case s.agenda.isComplete():
			return nil, cutoff("") // orders that were only for the count of switches need not end
		case s.endedBy != "" || s.report.Orders >= s.MaxOrders:
			return nil, cutoff(cmp.Or(s.endedBy, protocol.OutOfOrders))
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		}
		if s.report.Orders >= rank*ordersPerServer {
			if task := s.agenda.take(); task != nil {
				return task, nil
			}
		}
		s.changed.Wait()
	}
}

func (s *search) record(done *task, played *playedOrder) {
	done.played = played
	for s.endedBy == "" && !s.agenda.isComplete() {
		order := s.agenda.settleFirst()
		if order == nil {
			return
		}
		outcome := s.report.add(order)
		if s.OnOrder != nil && !s.OnOrder(order, outcome, s.report) || s.StopWhenDecided && s.report.IsBroken() {
			s.endedBy = protocol.Decided
		}
	}
}
