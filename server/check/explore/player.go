package explore

import (
	"context"
	"slices"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

const (
	inFailedTransaction  = "25P02"
	serializationFailure = "40001"
	deadlock             = "40P01"
)

// player plays one order after another, each from the state after setup.
type player struct {
	// source has all the variants, and scenario is the one that is being played.
	source, scenario *scenario.Scenario
	options          Options
	depth            *depth
	share            *share
	run              *run.Run
	variantFacts
	needsNewServer bool

	order    *Order
	sessions map[string]*progress
	// survivors are the steps that a deadlock has woken from a wait for a row.
	survivors []scenario.Step
	// turn is the one under way.
	turn turn
	// isTracing is true if the order needs footprints, and isRetracing while it takes turns whose footprints are known.
	isTracing, isRetracing bool
	hasCrashed             bool
	// isBetweenOrders is true from the end of one to the start of the next.
	isBetweenOrders bool
	// story is nil unless the order is to be explained.
	story *story
	// events is what the sessions have done, if a claim asks about that.
	events []protocol.Frame
	// processes are the order's programs. If sequence is set, they are run one after the other, in that order.
	processes []*process
	sequence  []Program
}

// begin starts an order.
func (p *player) begin(ctx context.Context, variant int) (err error) {
	p.scenario, p.order = p.source.InVariant(variant), &Order{Variant: variant}
	p.sessions, p.events, p.survivors, p.story = map[string]*progress{}, nil, nil, nil
	p.isTracing, p.isRetracing, p.hasCrashed, p.isBetweenOrders = false, true, false, false
	if p.endProcesses(); p.options.programs != nil {
		p.scenario = new(*p.scenario)
		p.scenario.Sessions = nil // they come as the programs connect
	}
	for _, session := range p.scenario.Sessions {
		p.sessions[session.Name] = &progress{isSerializable: p.depth.isSerializable}
	}
	if p.run != nil {
		p.run.Scenario = p.scenario
		err = p.run.Restart(ctx)
	} else {
		options := run.Options{Pool: p.options.Pool, Use: run.Repeated, OnSQL: p.seeSQL, HasGates: p.depth.hasGates()}
		options.Emit, options.Isolation, options.IsFirst = p.see, p.options.Isolation, p.needsNewServer
		if p.options.Scheduler != nil {
			options.Use = run.RepeatedYielding
		}
		p.run, err = run.Start(ctx, p.scenario, options)
	}
	if err == nil {
		p.variantFacts, err = p.depth.learnVariant(ctx, p.run)
		p.order.alike = p.alike
	}
	if err == nil && p.options.programs != nil {
		return p.launch()
	}
	if err != nil || variant == 0 {
		return err
	}
	return p.run.Begin(ctx, protocol.Move{Variant: variant})
}

func (p *player) close() {
	p.endProcesses()
	if p.run != nil {
		p.run.Close()
	}
	p.run = nil
}

// finish leaves the server to other searches, unless an order was cut short on it.
func (p *player) finish(ctx context.Context) {
	if p.run != nil && p.isBetweenOrders {
		p.run.Finish(ctx)
	}
	p.close()
}

func (p *player) see(event protocol.Frame) {
	p.story.see(p, event)
	if p.processes != nil {
		p.hear(event)
	}
	// A crash that the search brings about is no failure of the session.
	if failure, isError := event.(protocol.Error); isError && p.turn.isCrash && failure.Session == p.turn.session {
		p.order.Errors = append(p.order.Errors, protocol.SessionError{Session: failure.Session, Message: failure.Message})
		return
	}
	if slices.ContainsFunc(p.scenario.Claims, func(claim scenario.Claim) bool { return claim.Outcomes != nil }) {
		p.events = append(p.events, event)
	}
	switch e := event.(type) {
	case protocol.Waiting:
		p.sessions[e.Session].hasWaited = true
	case protocol.Error:
		p.order.Errors = append(p.order.Errors, protocol.SessionError{Session: e.Session, Code: e.Code, Message: e.Message})
		p.noteWrongSQL(e)
		if e.Code != "" && e.Code != inFailedTransaction {
			at := p.sessions[e.Session]
			at.failure, at.isInert = e.Code, false
			// An idle session that is ended has no turn of its own to show that in.
			p.turn.isOpaque = p.turn.isOpaque || e.Severity != "ERROR" || p.schema == nil
		}
	}
}

// playOrder plays the turns up to the branch, and then chooses.
func (p *player) playOrder(ctx context.Context, start *task) (*playedOrder, error) {
	if err := p.begin(ctx, start.from.variant); err != nil {
		return nil, err
	}
	p.isTracing = start.from.isReduced
	var given []choice
	path := start.from.path()[1:]
	for _, n := range path {
		given = append(given, n.arrival.choice)
	}
	known, played, covered := len(given), &playedOrder{Order: p.order, leaf: start.from}, start.covered
	if start.session != "" {
		given = append(given, start.choice)
	}
	for isNew := true; ; {
		candidates, isAfterTimeout, err := p.whoHasATurn(ctx)
		if err != nil {
			return nil, err
		}
		at := len(p.order.choices)
		if isNew && at < len(given) && !slices.Contains(candidates, given[at]) {
			// A race went the other way than when this branch was found.
			isNew, p.order.Raced = false, true
			p.noteRaced(given[at].session)
			if p.options.programs != nil {
				p.noteDivergence(given[at].session, "it had none where it had one before")
			}
		}
		chosen := p.preferred(candidates)
		switch {
		case !isNew:
			p.isTracing = false
		case at >= len(given):
			played.leaf.candidates, played.leaf.isAfterTimeout = candidates, isAfterTimeout
			chosen, isNew = p.choose(played)
		default:
			chosen = given[at]
		}
		if chosen.session == "" {
			return played, p.end(ctx)
		}
		if isNew && at == known {
			if err := p.endRetracing(ctx); err != nil {
				return nil, err
			}
		}
		if err := p.take(ctx, chosen); err != nil {
			return nil, err
		}
		if isNew && at < known && p.turn.sent != path[at].arrival.sent {
			p.noteDivergence(chosen.session, "`"+scenario.Abridged(p.sessions[chosen.session].step.Text)+"` is new")
		}
		if isNew && at >= known {
			played.leaf = played.leaf.after(p.turn, covered)
			covered = played.leaf.asleep
		}
	}
}

// preferred stays with the last session if it can. It is never a crash, and has no session if the order is over.
func (p *player) preferred(candidates []choice) (chosen choice) {
	for _, c := range candidates {
		if last := len(p.order.choices) - 1; !c.isCrash && (chosen.session == "" || last >= 0 && c.session == p.order.choices[last].session) {
			chosen = c
		}
	}
	return chosen
}

// choose goes on from the leaf. isNew is false if all that could follow is covered by other orders.
func (p *player) choose(played *playedOrder) (chosen choice, isNew bool) {
	n := played.leaf
	n.mirrors = p.mirrorsAmong(n.candidates)
	awake := slices.DeleteFunc(slices.Clone(n.candidates), n.isAsleep)
	chosen = p.preferred(awake)
	n.planned = []choice{chosen}
	// A \cancel or a \wait is a turn only until the wait ends, so an order that passes it by shows no race with it.
	// Nor does a crash that has not happened by the end.
	for _, c := range slices.Backward(awake) {
		if !n.isReduced || chosen.session == "" || !c.isCrash && p.run.Blockers(c.session) != nil {
			played.untried = append(played.untried, n.plan(c)...)
		}
	}
	if chosen.session == "" {
		return p.preferred(n.candidates), false
	}
	return chosen, true
}
