package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

// These bound a report. Past either, orders are told apart by their claims and whether they are stuck.
const (
	maxOutcomes     = 100
	maxOutcomeBytes = 16 << 20
)

// Report is what a search found.
type Report struct {
	Isolation string `json:"isolation,omitempty"`
	Orders    int    `json:"orders"`
	// Complete is true if there is no other order.
	Complete bool           `json:"complete"`
	Stuck    int            `json:"stuck"`
	Raced    int            `json:"raced"`
	Claims   []*ClaimReport `json:"claims"`
	// Outcomes has the commonest first, once the search is over.
	Outcomes []*Outcome `json:"outcomes"`
	// Reduced is true if each order stands for all that differ from it only in turns that cannot affect each other.
	Reduced bool `json:"reduced,omitempty"`
	protocol.Extent
	protocol.Coverage
	// WrongSQL is from the simplest order that has any, which is WrongOrder.
	WrongSQL   *protocol.WrongSQL `json:"wrong_sql,omitempty"`
	WrongOrder *Order             `json:"-"`
	// Fault is what a program did that rules out a proof. Notes say what else is wrong with one in some order.
	Fault string   `json:"fault,omitempty"`
	Notes []string `json:"notes,omitempty"`

	faultOrder *Order
	variants   []scenario.Variant
	// hang says which order did not end, if that ended the search or used up its time.
	hang string
	// hangFlag gives an order more time.
	hangFlag string
	outcomes map[string]*Outcome
	// outcomeBytes adds up their errors and rows.
	outcomeBytes int
}

// ClaimReport is how one claim fared.
type ClaimReport struct {
	protocol.ClaimResult
	// Witness is the simplest order that breaks an always or a never, or that shows a sometimes. It may be nil.
	Witness *Order `json:"-"`
	// Example is the witness as a scenario, once somebody has written it.
	Example string `json:"example,omitempty"`
	// IsUnrepeated is true if the witness did not break the claim again on a new server.
	IsUnrepeated bool `json:"unrepeated,omitempty"`
	// FaultOrder is the simplest order after which the query failed.
	FaultOrder *Order `json:"-"`

	brokenIn int
	// variants are those in which it has been true.
	variants map[int]bool
}

// missingVariant is the first in which the claim has never been true, or -1.
func (c *ClaimReport) missingVariant(all []scenario.Variant) int {
	for number := range len(all) + 1 {
		if !c.variants[number] {
			return number
		}
	}
	return -1
}

// Outcome is the orders that ended alike.
type Outcome struct {
	// ID counts outcomes as they are found, from 0.
	ID     int `json:"-"`
	Orders int `json:"orders"`
	Raced  int `json:"raced"`
	protocol.Ending
	// IsMixed is true for the orders past those bounds, whose errors and rows differ and are not kept.
	IsMixed bool `json:"mixed,omitempty"`
	// IsVoid is true if a program failed, so that the claims were not judged.
	IsVoid bool `json:"void,omitempty"`
	// Simplest is the turns of its simplest order.
	Simplest      []string `json:"simplest"`
	SimplestOrder *Order   `json:"-"`
}

func newReport(s *scenario.Scenario, isolation string, d *depth) *Report {
	r := &Report{Isolation: isolation, Claims: []*ClaimReport{}, Outcomes: []*Outcome{}, outcomes: map[string]*Outcome{}}
	r.variants, r.WholeStatements, r.Reduced = s.Variants, d.isWhole, d.isReduced
	if r.hangFlag = "--timeout"; d.options.programs != nil {
		r.hangFlag = "--order-timeout"
	}
	if !d.isWhole {
		r.Undivided = d.routines.gapsInSetup(s)
	}
	r.Undivided = append(r.Undivided, gapsInCluster(s.Cluster)...)
	for _, claim := range s.Claims {
		result := protocol.ClaimResult{Kind: claim.Kind, Line: claim.Line, Text: claim.Text}
		r.Claims = append(r.Claims, &ClaimReport{ClaimResult: result, variants: map[int]bool{}})
	}
	return r
}

// Holds reports whether every claim does. It is known once the search is over.
func (r *Report) Holds() bool {
	return r.Fault == "" && !slices.ContainsFunc(r.Claims, func(claim *ClaimReport) bool { return !claim.Holds })
}

// IsBroken reports whether an order so far is a counterexample to a claim, or left one unchecked.
func (r *Report) IsBroken() bool {
	return slices.ContainsFunc(r.Claims, func(claim *ClaimReport) bool {
		return claim.Kind != scenario.Sometimes && (claim.Witness != nil || claim.FaultOrder != nil)
	})
}

// IsShown reports whether every claim is a sometimes that has come true, so that no further order can change them.
func (r *Report) IsShown() bool {
	return !slices.ContainsFunc(r.Claims, func(claim *ClaimReport) bool {
		return claim.Kind != scenario.Sometimes || claim.missingVariant(r.variants) >= 0
	})
}

func (r *Report) add(order *Order) *Outcome {
	outcome := r.outcomeOf(order)
	r.Orders++
	outcome.Orders++
	if order.Stuck {
		r.Stuck++
	}
	if order.Raced {
		r.Raced++
		outcome.Raced++
	}
	outcome.SimplestOrder = simpler(outcome.SimplestOrder, order)
	outcome.Simplest = outcome.SimplestOrder.Shown
	for _, note := range order.undivided {
		if !slices.Contains(r.Undivided, note) {
			r.Undivided = append(r.Undivided, note)
		}
	}
	if order.Variant == 0 {
		r.Alike = order.alike
	}
	if order.wrong != nil {
		r.WrongOrder = simpler(r.WrongOrder, order)
	}
	if order.fault != "" {
		r.faultOrder = simpler(r.faultOrder, order)
	}
	for _, mistake := range order.mistakes {
		r.Notes = with(r.Notes, mistake.String()+".")
	}
	for _, gap := range order.gaps {
		r.Notes = with(r.Notes, "In the scenarios below: "+gap)
	}
	for i, claim := range r.Claims {
		claim.add(order, i)
	}
	return outcome
}

func (c *ClaimReport) add(order *Order, index int) {
	switch {
	case order.isVoid:
		return
	case order.claimFaults[index] != "":
		c.FaultOrder = simpler(c.FaultOrder, order)
		c.Fault = c.FaultOrder.claimFaults[index]
		return
	case order.Claims[index]:
		c.TrueIn++
		c.variants[order.Variant] = true
	default:
		c.brokenIn++
	}
	if order.Claims[index] == (c.Kind == scenario.Sometimes) {
		c.Witness = simpler(c.Witness, order)
	}
}

func (r *Report) outcomeOf(order *Order) *Outcome {
	ending := protocol.Ending{Stuck: order.Stuck, Claims: order.Claims, Errors: []protocol.SessionError{}, Tables: []protocol.Table{}}
	candidate := &Outcome{ID: len(r.Outcomes), Ending: ending, IsVoid: order.isVoid}
	mixed := *candidate
	mixed.IsMixed = true
	candidate.Errors = append(candidate.Errors, order.Errors...)
	slices.SortStableFunc(candidate.Errors, func(a, b protocol.SessionError) int { return cmp.Compare(a.Session, b.Session) })
	candidate.Errors = slices.Compact(candidate.Errors)
	candidate.Tables = append(candidate.Tables, order.Tables...)
	key := candidate.key()
	if r.outcomes[key] == nil && (len(r.Outcomes) >= maxOutcomes || r.outcomeBytes >= maxOutcomeBytes) {
		candidate, key = &mixed, mixed.key()
	}
	if r.outcomes[key] == nil {
		r.outcomes[key] = candidate
		r.outcomeBytes += len(key)
		r.Outcomes = append(r.Outcomes, candidate)
	}
	return r.outcomes[key]
}

func (o *Outcome) key() string {
	key, _ := json.Marshal(o) // it holds only strings, numbers and booleans
	return string(key)
}

func (r *Report) finish(left *agenda) {
	if r.Complete = left.isComplete(); r.Complete {
		r.EndedBy = ""
	} else if r.EndedBy != protocol.Decided {
		r.Switches = left.switches()
	}
	r.conclude()
	if order := r.faultOrder; order != nil && len(order.Shown) > 0 {
		r.endByProgram(fmt.Sprintf("in the order %s, %s", abridged(order.Shown), order.fault))
	} else if order != nil {
		r.endByProgram(order.fault)
	}
}

func (r *Report) conclude() {
	for _, claim := range r.Claims {
		claim.Status = r.statusOf(claim)
		claim.Holds = claim.Status == protocol.Holds
	}
	if order := r.WrongOrder; order != nil {
		r.WrongSQL = &protocol.WrongSQL{Line: order.wrong.Line, Message: fmt.Sprintf("in the order %s, %s", order, order.wrong.Message)}
	}
	slices.SortFunc(r.Undivided, func(a, b protocol.Undivided) int { return cmp.Or(a.Line-b.Line, cmp.Compare(a.Reason, b.Reason)) })
	slices.SortFunc(r.Outcomes, func(a, b *Outcome) int { return cmp.Or(b.Orders-a.Orders, slices.Compare(a.Simplest, b.Simplest)) })
}

func (r *Report) statusOf(claim *ClaimReport) protocol.ClaimStatus {
	isSometimes := claim.Kind == scenario.Sometimes
	switch {
	case isSometimes && claim.missingVariant(r.variants) < 0:
		return protocol.Holds
	case !isSometimes && claim.Witness != nil:
		return protocol.Broken
	case claim.FaultOrder != nil:
		return protocol.Unchecked
	case !r.Complete:
		return protocol.Unproved
	case isSometimes:
		return protocol.Broken
	}
	return protocol.Holds
}
