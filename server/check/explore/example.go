package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

const (
	exampleDeadline = time.Minute
	// maxShortenings bounds the orders that are tried in place of one counterexample.
	maxShortenings = 12
)

// prepareExamples shortens and explains each counterexample. Then it replays it on a new server,
// so that nothing from an earlier order can have made it.
func (s *search) prepareExamples(ctx context.Context, players []*player) error {
	p := players[max(0, slices.IndexFunc(players, func(p *player) bool { return p.run != nil }))]
	for i, claim := range s.report.Claims {
		if claim.Kind == scenario.Sometimes || claim.Witness == nil {
			continue
		}
		if s.report.EndedBy == protocol.Decided {
			if err := s.shorten(ctx, p, i); err != nil {
				return err
			}
		}
		if err := s.explain(ctx, p, i); err != nil {
			return err
		}
	}
	replayed := map[*Order]*Order{}
	for i, claim := range s.report.Claims {
		witness := claim.Witness
		if claim.Kind == scenario.Sometimes || witness == nil {
			continue
		}
		if replayed[witness] == nil {
			p.finish(ctx)
			p.needsNewServer = true
			again, err := s.try(ctx, p, func(ctx context.Context) error { return p.replay(ctx, witness) })
			if err != nil {
				return err
			}
			replayed[witness] = again
		}
		claim.IsUnrepeated = !replayed[witness].breaks(i)
	}
	return nil
}

// try gives an order that is not over if it hung, or if one of its moves was refused.
func (s *search) try(ctx context.Context, p *player, play func(context.Context) error) (*Order, error) {
	_, err := s.within(ctx, cmp.Or(s.OrderTimeout, exampleDeadline), protocol.Hung, play)
	if errors.As(err, new(cutoff)) || errors.As(err, new(run.Refusal)) {
		p.close()
		return &Order{}, nil
	}
	return p.order, err
}

// shorten takes any rearrangement of the counterexample that is simpler and still breaks the claim, and starts again from that.
func (s *search) shorten(ctx context.Context, p *player, index int) error {
	claim := s.report.Claims[index]
	if found := claim.Witness; found.Variant > 0 {
		order, err := s.try(ctx, p, func(ctx context.Context) error { return p.follow(ctx, 0, found.choices, nil) })
		if err != nil {
			return err
		}
		if order.breaks(index) {
			claim.Witness = order // the first data show it too
		}
	}
	var tried [][]choice
	for ideas := rearrangements(claim.Witness.choices); len(ideas) > 0 && len(tried) < maxShortenings; {
		idea := ideas[0]
		if ideas = ideas[1:]; slices.ContainsFunc(tried, func(other []choice) bool { return slices.Equal(other, idea) }) {
			continue
		}
		tried = append(tried, idea)
		order, err := s.try(ctx, p, func(ctx context.Context) error { return p.follow(ctx, claim.Witness.Variant, idea, nil) })
		if err != nil {
			return err
		}
		if order.breaks(index) && simpler(claim.Witness, order) == order {
			claim.Witness, ideas = order, rearrangements(order.choices)
		}
	}
	return nil
}

// rearrangements each join two stretches of one session, or leave out the crash.
func rearrangements(choices []choice) (all [][]choice) {
	var stretches [][]choice
	for i, c := range choices {
		if c.isCrash {
			all = append(all, slices.Delete(slices.Clone(choices), i, i+1))
		}
		if i == 0 || choices[i-1].session != c.session {
			stretches = append(stretches, nil)
		}
		stretches[len(stretches)-1] = append(stretches[len(stretches)-1], c)
	}
	for i, first := range slices.Backward(stretches) {
		gap := slices.IndexFunc(stretches[i+1:], func(later []choice) bool { return later[0].session == first[0].session })
		if gap < 0 {
			continue
		}
		before, between := slices.Concat(stretches[:i]...), slices.Concat(stretches[i+1:i+1+gap]...)
		second, after := stretches[i+1+gap], slices.Concat(stretches[i+2+gap:]...)
		all = append(all, slices.Concat(before, first, second, between, after), slices.Concat(before, between, first, second, after))
	}
	return all
}

// explain plays the counterexample again and notes what each turn does.
func (s *search) explain(ctx context.Context, p *player, index int) error {
	claim, told := s.report.Claims[index], &story{}
	if s.depth.isWhole {
		// A statement's locks can be read only before it commits.
		watchful := *s.depth
		watchful.isWhole, watchful.passesAll, watchful.noGates = false, true, "it has none"
		watchful.facts = &factsCache{}
		p.depth = &watchful
		defer func() { p.depth = s.depth }()
	}
	order, err := s.try(ctx, p, func(ctx context.Context) error {
		return p.follow(ctx, claim.Witness.Variant, claim.Witness.choices, told)
	})
	isSame := func(a, b protocol.Move) bool { return a.Session == b.Session && a.SQL == b.SQL && a.Pause == b.Pause }
	if err == nil && order.breaks(index) && slices.EqualFunc(order.Moves, claim.Witness.Moves, isSame) {
		claim.Reason = told.reason(order, s.scenario.Claims[index])
	}
	return err
}

// follow plays those of the choices that are possible when their time comes, and then whatever is left. told may be nil.
func (p *player) follow(ctx context.Context, variant int, choices []choice, told *story) error {
	if err := p.begin(ctx, variant); err != nil {
		return err
	}
	p.story, p.isTracing, p.isRetracing = told, told != nil, false
	for {
		candidates, _, err := p.whoHasATurn(ctx)
		if err != nil {
			return err
		}
		chosen := p.preferred(candidates)
		if at := slices.IndexFunc(choices, func(c choice) bool { return slices.Contains(candidates, c) }); at >= 0 {
			chosen, choices = choices[at], slices.Delete(slices.Clone(choices), at, at+1)
		}
		if chosen.session == "" {
			return p.end(ctx)
		}
		if err := p.take(ctx, chosen); err != nil {
			return err
		}
	}
}

func (p *player) replay(ctx context.Context, order *Order) error {
	if p.options.programs != nil {
		return p.follow(ctx, 0, order.choices, nil)
	}
	if err := p.begin(ctx, order.Variant); err != nil {
		return err
	}
	for _, move := range order.Moves {
		if move.Variant > 0 {
			continue
		}
		p.turn = turn{choice: choice{session: move.Session, isCrash: move.SQL == crashSQL}}
		if err := p.play(ctx, move); err != nil {
			return err
		}
	}
	return p.end(ctx)
}
