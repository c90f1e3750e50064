package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/format/transcript"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// end notes how the order ended: who is stuck, and otherwise the rows and the claims once the sessions have gone.
func (p *player) end(ctx context.Context) (err error) {
	defer func() { p.isBetweenOrders = err == nil }()
	order := p.order
	order.Stuck, order.isOver = len(p.waiters()) > 0, true
	p.story.end(p, p.run.Compact())
	order.draft, order.Moves, order.Shown = p.run.Draft(), p.run.Log(), p.run.Turns()
	if p.options.programs != nil {
		p.endPrograms()
		defer p.endProcesses()
		defer p.judgeOwnClaims()
	}
	order.Claims = make([]bool, len(p.scenario.Claims))
	if !order.Stuck {
		if err := p.judgeOutcomes(ctx); err != nil {
			return err
		}
	}
	err = p.run.EndSessions(ctx)
	if order.Stuck && errors.Is(err, run.ErrNotEnded) {
		return nil
	}
	if err != nil || order.Stuck {
		return err
	}
	if !p.options.SkipRows {
		if order.Tables, err = p.readTables(ctx); err != nil {
			return err
		}
	}
	return p.askClaims(ctx)
}

func asksAboutLocks(claim scenario.Claim) bool {
	return slices.Contains(slices.Concat(claim.Outcomes...), scenario.LockIsLeft)
}

// judgeOutcomes settles the claims about what happened, while the sessions still have their locks.
func (p *player) judgeOutcomes(ctx context.Context) (err error) {
	for _, session := range p.scenario.Sessions {
		lane := p.run.Lane(session.Name)
		if lane.InTransaction() || lane.IsConnected() && (p.run.CanTellReuse() || p.depth.claimsSeeLocks) {
			p.order.leavers = append(p.order.leavers, session.Name)
		}
	}
	isLockLeft := p.order.lockLeftBy != ""
	if !isLockLeft && slices.ContainsFunc(p.scenario.Claims, asksAboutLocks) {
		isLockLeft, err = p.run.Stage().HoldsLocks(ctx, p.run.Stage().Backends())
	}
	isFalse := func(fact scenario.Fact) bool {
		if fact == scenario.LockIsLeft {
			return !isLockLeft
		}
		return !slices.ContainsFunc(p.aboutLanes(fact), func(fact scenario.Fact) bool { return transcript.Happened(fact, p.events) })
	}
	for i, claim := range p.scenario.Claims {
		if claim.Outcomes != nil {
			happened := slices.ContainsFunc(claim.Outcomes, func(outcome scenario.Outcome) bool { return !slices.ContainsFunc(outcome, isFalse) })
			p.order.Claims[i] = happened == (claim.Kind == scenario.Sometimes)
		}
	}
	return err
}

func (p *player) askClaims(ctx context.Context) error {
	hasAsked := false
	for i, claim := range p.scenario.Claims {
		if claim.Outcomes != nil || claim.SQL == "" {
			continue
		}
		hasAsked = true
		result, err := p.run.Query(ctx, claim.SQL)
		switch refusal, isRefusal := errors.AsType[*wire.Error](err); {
		case isRefusal:
			p.order.noteClaimFault(i, refusal.Error())
		case err != nil:
			return err
		case !slices.Equal(result.Types, []protocol.ValueType{protocol.Bool}) || len(result.Rows) != 1:
			const format = "it must return one row with one boolean, and returned %d of %v"
			p.order.noteClaimFault(i, fmt.Sprintf(format, len(result.Rows)+result.Omitted, result.Types))
		default:
			p.order.Claims[i] = result.Rows[0][0] != nil && *result.Rows[0][0] == "t"
		}
	}
	if hasAsked {
		p.run.EndQueries(ctx)
	}
	return nil
}
