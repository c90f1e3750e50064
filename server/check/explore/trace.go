package explore

import (
	"cmp"
	"context"
	"slices"

	"lockstep/server/postgres/observe"
	"lockstep/server/protocol"
)

// stretch is what one session did in one move.
type stretch struct {
	statement
	// from is the place that it left, and to the one that it came to. Either may be nil.
	from, to *protocol.Place
	// before and after are its locks.
	before, after holdings
	isWaiting     bool
}

// holdings are a session's locks, with those on the rows of keyed tables.
type holdings struct {
	observe.Holdings
	rows []resource
}

// trace adds to the turn what a session did in the last move. from is where it was paused before that.
func (p *player) trace(ctx context.Context, name string, from *protocol.Place) error {
	at, lane := p.sessions[name], p.run.Lane(name)
	before, err := at.holdings, error(nil)
	if !p.isRetracing && !at.isInert {
		err = p.readHoldings(ctx, name)
	}
	s := stretch{at.statement, from, lane.Place(), before, at.holdings, lane.Wait() != nil}
	if name != p.turn.session {
		p.turn.woken = with(p.turn.woken, name)
	}
	// Others see a change of the schema when its transaction ends.
	at.changesSchema = at.changesSchema || p.depth.mayChangeSchema(s)
	if !p.isRetracing && !s.isInert {
		p.turn.isOpaque = p.turn.isOpaque || at.changesSchema
		p.addStretch(s)
		if at.isSerializable {
			p.turn.write(serializableLedger, "")
		}
		if p.depth.hasLongSnapshots && !at.hasSnapshot && isQuery(s.words) {
			p.turn.read(committed, "")
		}
	}
	p.story.note(p, name, s)
	at.changesSchema = at.changesSchema && (lane.InTransaction() || lane.IsBusy())
	at.hasSnapshot = lane.InTransaction() && (isQuery(s.words) || at.hasSnapshot && !endsTransaction(s.words)) && !s.isWaiting
	at.hasMoved, at.failure = true, ""
	return err
}

func (p *player) readHoldings(ctx context.Context, name string) (err error) {
	at, lane := p.sessions[name], p.run.Lane(name)
	before := at.holdings
	at.holdings = holdings{}
	if !lane.InTransaction() && !lane.HasRequest() && !p.depth.idleSessionsMatter && !at.mayKeepKeys && p.depth.hasGates() {
		return nil
	}
	if at.holdings.Holdings, err = lane.ReadHoldings(ctx); observe.IsRefusal(err) {
		at.holdings.Holdings, err = observe.Holdings{IsOpaque: true}, nil
	}
	for _, held := range at.holdings.Tables {
		t := p.schema.table(held.Name)
		switch {
		case err != nil || !t.isKeyed || at.holdings.ID == "" || !held.IsWritten && !held.IsLocked:
		case at.holdings.ID == before.ID && !at.outline.Mention(t.name):
			same := slices.DeleteFunc(slices.Clone(before.rows), func(r resource) bool { return r.name != t.name })
			at.holdings.rows = append(at.holdings.rows, same...)
		default:
			var ids []string
			ids, err = t.lockedRows(ctx, p.run, at.holdings.ID)
			for _, id := range ids {
				at.holdings.rows = append(at.holdings.rows, resource{rows, t.name, id})
			}
		}
	}
	return err
}

// endRetracing catches up on the locks, which were not read while the turns were known.
func (p *player) endRetracing(ctx context.Context) (err error) {
	p.isRetracing = false
	for name, at := range p.sessions {
		if p.isTracing && at.step.Session != "" {
			err = cmp.Or(err, p.readHoldings(ctx, name))
		}
	}
	return err
}
