package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/observe"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

// Order is one interleaving of the steps, and how it ended.
type Order struct {
	// Variant is that of a challenge's data, or 0.
	Variant int
	// Turns names the session each time one went on: with a step that reached the server, or from a pause.
	Turns []string
	// Moves is all that was run, turns or not.
	Moves []protocol.Move
	Raced bool
	protocol.Ending

	choices []choice
	alike   [][]string
	// Shown are the turns as its scenario has them, without the pauses that nobody used.
	Shown []string
	// isOver is true once the sessions have had their last turn.
	isOver bool
	draft  *run.Draft
	// leavers are the sessions that must go before a claim's query sees what it saw here.
	leavers     []string
	undivided   []protocol.Undivided
	wrong       *protocol.WrongSQL
	claimFaults map[int]string

	// The rest are for programs. fault is what one did that rules out a proof, and isVoid is as in noteFault.
	fault    string
	isVoid   bool
	mistakes []run.Mistake
	gaps     []string
	// lockLeftBy is the first session that closed while it had a lock.
	lockLeftBy string
}

func (o *Order) noteClaimFault(claim int, fault string) {
	if o.claimFaults == nil {
		o.claimFaults = map[int]string{}
	}
	o.claimFaults[claim] = fault
}

// Unchecked gives the index of each claim whose query failed after this order.
func (o *Order) Unchecked() []int { return slices.Sorted(maps.Keys(o.claimFaults)) }

// breaks reports whether the order is a counterexample to an always or a never.
func (o *Order) breaks(claim int) bool {
	return o.isOver && !o.isVoid && !o.Claims[claim] && o.claimFaults[claim] == ""
}

func (o *Order) String() string { return strings.Join(o.Shown, " ") }

func (o *Order) switches() int { return len(slices.Compact(slices.Clone(o.Shown))) }

// pauses counts the moves that go on from one.
func (o *Order) pauses() (count int) {
	for _, move := range o.Moves {
		if strings.HasPrefix(move.SQL, `\`) && move.SQL != `\quit` && !move.IsByItself() {
			count++
		}
	}
	return count
}

// simpler prefers an order that repeats reliably, then the first data, fewer pauses, fewer turns, then fewer changes of session.
func simpler(a, b *Order) *Order {
	switch {
	case a == nil:
		return b
	case a.Raced != b.Raced && a.Raced:
		return b
	case a.Raced != b.Raced:
		return a
	case cmp.Or(a.Variant-b.Variant, a.pauses()-b.pauses(),
		len(a.Shown)-len(b.Shown), a.switches()-b.switches(), slices.Compare(a.Shown, b.Shown)) <= 0:
		return a
	}
	return b
}

const locksLeftSQL = "SELECT pid, locktype, mode FROM pg_locks\nWHERE " + observe.CouldBlock + "\n" +
	"AND pid <> pg_backend_pid() ORDER BY pid, locktype, mode;"

// Write gives the order as a scenario without output or front matter. It ends by asking the claim, if that is a question.
func (o *Order) Write(s *scenario.Scenario, claim scenario.Claim, isolation string) string {
	draft := run.Draft{Steps: slices.Clone(o.draft.Steps)}
	asker := scenario.ClaimSession
	if named := slices.Compact(slices.Sorted(slices.Values(o.Shown))); max(len(s.Sessions), len(named)) == scenario.MaxSessions {
		asker = s.Sessions[0].Name
	}
	switch {
	case o.Stuck:
	case asksAboutLocks(claim):
		draft.AddBeforeQuit(o.lockLeftBy, asker, locksLeftSQL)
	case claim.Outcomes == nil && claim.SQL != "":
		for _, session := range o.leavers {
			draft.Add(session, `\quit`)
		}
		draft.Add(asker, claim.Complete())
	}
	var settings []string
	if target := "ROLE learner"; isolation != "" {
		if len(s.Limited) > 0 {
			target = "DATABASE " + sandbox.Database
		}
		settings = append(settings, fmt.Sprintf("ALTER %s SET default_transaction_isolation = '%s';", target, isolation))
	}
	return s.InVariant(o.Variant).SetupBlock(settings...) + "\n" + draft.Block()
}
