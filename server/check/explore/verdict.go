package explore

import (
	"cmp"
	"fmt"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

const (
	shownUndivided = 5
	wholeStepsOnly = "only whole steps were interleaved, so a race inside a statement or before its commit is left out"
)

func orders(count int) string {
	if count == 1 {
		return "1 order"
	}
	return fmt.Sprintf("%d orders", count)
}

// Verdict says how the claim fared and, where that rests on having tried everything, what was not tried.
func (r *Report) Verdict(claim *ClaimReport) string {
	verdict := "the " + claim.Kind + " claim " + r.finding(claim)
	if claim.Line == 0 {
		verdict = "the claim that " + claim.Text + " " + r.finding(claim)
	}
	restsOnAll := claim.Holds == (claim.Kind != scenario.Sometimes) && claim.Status != protocol.Unchecked
	if caveat := Caveat(r.Coverage); restsOnAll && caveat != "" {
		verdict += "; " + caveat
	}
	return verdict
}

func (r *Report) finding(claim *ClaimReport) string {
	tried, rest := orders(r.Orders), ""
	switch {
	case r.EndedBy == protocol.Decided || r.EndedBy == protocol.Hung || r.EndedBy == protocol.Stopped:
		tried = "the first " + tried
	case r.EndedBy == byProgram:
	case r.EndedBy == protocol.OutOfTime:
		tried = "the " + tried + " that the time allowed"
	case !r.Complete:
		tried = "the " + tried + " that the budget allowed"
	case r.Reduced:
		rest = ", standing for all others"
	}
	isSometimes := claim.Kind == scenario.Sometimes
	switch {
	case claim.Status == protocol.Unchecked:
		return fmt.Sprintf("is not checked: its query failed after %s (%s)", claim.FaultOrder, claim.Fault)
	case isSometimes && claim.Holds:
		return fmt.Sprintf("holds: true in %d of %s; the simplest is %s", claim.TrueIn, tried, claim.Witness)
	case claim.Status == protocol.Unproved && r.Fault != "":
		return "is not proved: " + r.Fault
	case isSometimes && claim.Status == protocol.Unproved:
		return "is not shown by " + tried + r.shortfall()
	case isSometimes && claim.TrueIn > 0:
		return "does not hold: true in no order of " + r.nameOfVariant(claim.missingVariant(r.variants))
	case isSometimes:
		return "does not hold: true in none of " + tried + rest
	case claim.Holds && claim.Kind == scenario.Never:
		return "holds: it happens in none of " + tried + rest
	case claim.Holds && r.Orders == 1:
		return "holds: true in 1 order" + cmp.Or(rest, ", the only one")
	case claim.Holds:
		return "holds: true in all " + tried + rest
	case claim.Status == protocol.Unproved:
		return "is not proved: true in " + tried + r.shortfall()
	}
	finding := fmt.Sprintf("does not hold: broken by %d of %s; the simplest is %s", claim.brokenIn, tried, claim.Witness)
	if claim.Witness.Variant > 0 {
		finding += " in " + r.nameOfVariant(claim.Witness.Variant)
	}
	if claim.Witness.Stuck {
		finding += ", which gets stuck"
	}
	if claim.IsUnrepeated {
		finding += "; on a new server that order did not break it again, so it rests on timing or chance"
	}
	return finding
}

// reach says how far a search got that is not complete. It may be empty.
func (r *Report) reach() string {
	switch {
	case r.Switches == nil:
		return ""
	case *r.Switches == 0:
		return "every order with no switches"
	case *r.Switches == 1:
		return "every order with up to 1 switch"
	}
	return fmt.Sprintf("every order with up to %d switches", *r.Switches)
}

// shortfall ends the verdict on a claim that is not proved.
func (r *Report) shortfall() (text string) {
	if r.Switches != nil {
		text = ", which cover " + r.reach()
	}
	switch r.EndedBy {
	case protocol.OutOfOrders:
		text += "; raise max_orders, take steps out, or search whole statements"
	case protocol.OutOfTime:
		text += "; take steps out, search whole statements, or run `lockstep explore` with a longer --timeout"
	case protocol.Hung:
		text += "; " + r.hang + "; mend that, or on the command line raise " + r.hangFlag
	default:
	}
	return text
}

func (r *Report) nameOfVariant(number int) string {
	if number == 0 {
		return "the first set of data"
	}
	return fmt.Sprintf("the variant %q", r.variants[number-1].Text)
}

// Caveat says what a search left out. It is empty if nothing was.
func Caveat(coverage protocol.Coverage) string {
	var parts, named []string
	if coverage.WholeStatements {
		parts = append(parts, wholeStepsOnly)
	}
	for _, note := range coverage.Undivided[:min(len(coverage.Undivided), shownUndivided)] {
		named = append(named, fmt.Sprintf("%s (%s)", cite(note.Line, note.Statement), note.Reason))
	}
	if more := len(coverage.Undivided) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	if len(named) > 0 {
		parts = append(parts, "not divided: "+strings.Join(named, "; "))
	}
	return strings.Join(parts, "; ")
}

// cite names a statement, which has no line if a program sent it.
func cite(line int, statement string) string {
	if line == 0 {
		return "`" + statement + "`"
	}
	return fmt.Sprintf("line %d, `%s`", line, statement)
}
