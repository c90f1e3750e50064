package live

import (
	"context"
	"slices"
	"sync"

	"lockstep/server/check/explore"
	"lockstep/server/protocol"
)

const (
	// maxLogBytes bounds the frames that are kept of one search. Past it, nobody else can join that search.
	maxLogBytes = 4 << 20
	// The searches that are remembered are bounded in number and in the size of their frames.
	maxRemembered      = 500
	maxRememberedBytes = 32 << 20
	// MaxServersOfASearch is for one that has the cores to itself. Among others, a second server only adds the cost of its start.
	MaxServersOfASearch = 4
)

// Searches runs a server's searches, and runs the same one only once. It is safe for concurrent use.
type Searches struct {
	// MaxServers bounds those of one search. It may be lowered before the first.
	MaxServers int

	scheduler *explore.Scheduler
	maxOrders int

	// mu also guards each sharedSearch. The scheduler's mutex is taken before it, never after.
	mu sync.Mutex
	// joinable has those under way and those that are remembered.
	joinable map[searchKey]*sharedSearch
	// remembered has the one that was last asked for at its end.
	remembered []*sharedSearch
	counts     SearchCounts
}

// SearchCounts says how many requests began a search, joined one under way, or got one that was remembered.
type SearchCounts struct{ Begun, Joined, Remembered int }

// NewSearches starts nothing. No search runs more than maxOrders, whatever its file says.
func NewSearches(scheduler *explore.Scheduler, maxOrders int) *Searches {
	return &Searches{MaxServers: MaxServersOfASearch, scheduler: scheduler, maxOrders: maxOrders, joinable: map[searchKey]*sharedSearch{}}
}

// Counts is for metrics.
func (all *Searches) Counts() SearchCounts {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.counts
}

// sharedSearch is one search and those who follow it. Its last follower ends it, and waits for that.
type sharedSearch struct {
	key       searchKey
	followers []*follower
	// log has the frames so far, for whoever joins late.
	log      []protocol.Frame
	logBytes int
	// place is the last that the scheduler gave, and sofar is the report of the orders that have been sent.
	place int
	sofar *explore.Report

	stop    chan struct{}
	abandon context.CancelCauseFunc
	// done is closed once it has a verdict or an error, and has given back its servers.
	done    chan struct{}
	isOver  bool
	verdict protocol.Explored
	err     error
}

type follower struct{ send func(protocol.Frame) }

// follow sends all the frames of a search but its last, which it returns. Any op stops it for this follower.
func (all *Searches) follow(
	ctx context.Context, request searchRequest, send func(protocol.Frame), ops <-chan protocol.Op,
) (protocol.Explored, error) {
	self := &follower{send}
	shared := all.join(ctx, request, self)
	select {
	case <-shared.done:
	case <-ops:
		if sofar, othersRemain := all.leave(shared, self); othersRemain {
			if sofar == nil {
				sofar = explore.Unsearched(request.scenario, request.options)
			}
			return request.explored(sofar), nil
		}
	case <-ctx.Done():
		if _, othersRemain := all.leave(shared, self); othersRemain {
			return protocol.Explored{}, context.Cause(ctx)
		}
	}
	defer context.AfterFunc(ctx, func() { shared.abandon(context.Cause(ctx)) })()
	<-shared.done
	if ctx.Err() != nil {
		return protocol.Explored{}, context.Cause(ctx)
	}
	return shared.verdict, shared.err
}

func (all *Searches) join(ctx context.Context, request searchRequest, self *follower) *sharedSearch {
	all.mu.Lock()
	defer all.mu.Unlock()
	shared := all.joinable[request.key]
	switch {
	case shared == nil:
		all.counts.Begun++
		shared = &sharedSearch{key: request.key, stop: make(chan struct{}), done: make(chan struct{})}
		all.joinable[request.key] = shared
		ctx, shared.abandon = context.WithCancelCause(context.WithoutCancel(ctx))
		go all.run(ctx, request, shared)
	case shared.isOver:
		all.counts.Remembered++
		all.remember(shared)
	default:
		all.counts.Joined++
	}
	for _, frame := range shared.log {
		self.send(frame)
	}
	if !shared.isOver {
		shared.followers = append(shared.followers, self)
		if shared.place > 0 {
			self.send(protocol.SearchWaiting{Place: shared.place})
		}
	}
	return shared
}

// leave stops the search if this is its last follower, who then goes on getting its frames.
// sofar is nil before the first order.
func (all *Searches) leave(shared *sharedSearch, self *follower) (sofar *explore.Report, othersRemain bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(shared.followers) > 1 {
		shared.followers = slices.DeleteFunc(shared.followers, func(other *follower) bool { return other == self })
		return shared.sofar, true
	}
	if !shared.isOver {
		all.forget(shared)
		close(shared.stop)
	}
	return nil, false
}

func (all *Searches) run(ctx context.Context, request searchRequest, shared *sharedSearch) {
	defer close(shared.done)
	defer shared.abandon(nil)
	options := request.options
	options.Stop, options.Scheduler = shared.stop, all.scheduler
	options.Servers = max(1, min(all.scheduler.Spare(), all.MaxServers))
	options.OnWait = func(place int) {
		all.mu.Lock()
		defer all.mu.Unlock()
		shared.place = place
		shared.send(protocol.SearchWaiting{Place: place})
	}
	options.OnOrder = func(order *explore.Order, outcome *explore.Outcome, sofar *explore.Report) bool {
		all.publish(shared, sofar.AsStopped(), request.framesOf(order, outcome))
		return !request.scenario.HasWorker || !sofar.IsBroken() || sofar.Orders < ordersOfAFailure
	}
	report, err := explore.Search(ctx, request.scenario, options)
	isRepeatable := err == nil && report.IsRepeatable(request.scenario)

	all.mu.Lock()
	defer all.mu.Unlock()
	shared.isOver, shared.followers, shared.sofar, shared.err = true, nil, nil, refusedByLine(err)
	if err == nil {
		shared.verdict = request.explored(report)
	}
	if isRepeatable && all.joinable[shared.key] == shared {
		shared.logBytes += len(protocol.Encode(shared.verdict))
		all.remember(shared)
	} else {
		all.forget(shared)
	}
}

func (all *Searches) publish(shared *sharedSearch, sofar *explore.Report, frames []protocol.Frame) {
	all.mu.Lock()
	defer all.mu.Unlock()
	shared.sofar = sofar
	for _, frame := range frames {
		shared.send(frame)
		if all.joinable[shared.key] == shared {
			shared.log, shared.logBytes = append(shared.log, frame), shared.logBytes+len(protocol.Encode(frame))
		}
	}
	if shared.logBytes > maxLogBytes {
		all.forget(shared)
	}
}

func (shared *sharedSearch) send(frame protocol.Frame) {
	for _, each := range shared.followers {
		each.send(frame)
	}
}

// remember makes room by forgetting those that have gone unused the longest.
func (all *Searches) remember(shared *sharedSearch) {
	all.remembered = append(slices.DeleteFunc(all.remembered, func(other *sharedSearch) bool { return other == shared }), shared)
	size := 0
	for _, each := range all.remembered {
		size += each.logBytes
	}
	for len(all.remembered) > maxRemembered || size > maxRememberedBytes {
		size -= all.remembered[0].logBytes
		all.forget(all.remembered[0])
		all.remembered = slices.Delete(all.remembered, 0, 1)
	}
}

// forget makes the next such request begin a search of its own.
func (all *Searches) forget(shared *sharedSearch) {
	if all.joinable[shared.key] == shared {
		delete(all.joinable, shared.key)
	}
	shared.log = nil
}
