package verify

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"

	"lockstep/server/check/explore"
	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

const (
	// These are the budgets of a file that sets none. An order of whole statements is the quicker.
	defaultOrders, defaultWholeOrders = 5000, 50000
	// searchDeadlines is how many times a scenario's time such a search may take, since its orders may all be slow.
	searchDeadlines = 20
	// yieldingSlowdown is how much longer an order may take when it gives way to other work, or must sit out deadlock checks.
	yieldingSlowdown = 8
	// fewestOrders are run even if each claim is a sometimes that has come true, to find wrong SQL.
	fewestOrders = 50
)

func (v Verifier) searchOptions(s *scenario.Scenario) explore.Options {
	options := explore.Options{
		Pool: v.Pool, MaxOrders: defaultOrders, Timeout: searchDeadlines * v.Deadline, OrderTimeout: v.Deadline, StopWhenDecided: true,
		Servers: min(2, runtime.GOMAXPROCS(0)), SkipRows: true, Scheduler: v.Scheduler, WholeStatements: v.WholeStatements,
	}
	switch {
	case s.MaxOrders > 0:
		options.MaxOrders, options.Timeout = s.MaxOrders, math.MaxInt64
	case v.WholeStatements || s.WholeStatements:
		options.MaxOrders = defaultWholeOrders
	}
	if v.Scheduler != nil || v.Pool.IsBorrowed {
		options.Servers, options.OrderTimeout = 1, yieldingSlowdown*v.Deadline
	}
	return options
}

func search(ctx context.Context, s *scenario.Scenario, options explore.Options) (*explore.Report, error) {
	report, err := explore.Search(ctx, s, options)
	if fault, ok := errors.AsType[*scenario.Error](err); ok {
		err = &Failure{Line: fault.Line, Message: fault.Message}
	}
	return report, err
}

// checkClaims starts the message of a failure with lead. The coverage is that of a proof, and empty if no claim needs one.
func (v Verifier) checkClaims(ctx context.Context, s *scenario.Scenario, lead string) (protocol.Coverage, error) {
	options := v.searchOptions(s)
	options.OnOrder = func(_ *explore.Order, _ *explore.Outcome, sofar *explore.Report) bool {
		return sofar.Orders < fewestOrders || !sofar.IsShown()
	}
	report, err := search(ctx, s, options)
	if err != nil {
		return protocol.Coverage{}, err
	}
	// What is known comes before what is not.
	for _, status := range []protocol.ClaimStatus{protocol.Broken, protocol.Unchecked, protocol.Unproved} {
		i := slices.IndexFunc(report.Claims, func(claim *explore.ClaimReport) bool { return claim.Status == status })
		if i >= 0 && (report.WrongSQL == nil || status == protocol.Broken) {
			example, err := v.Example(ctx, s, report, i)
			claim := report.Claims[i]
			message := lead + report.Verdict(claim)
			if claim.Reason != nil {
				message += ". " + claim.Reason.Text
			}
			failure := failureWith(s, example, claim.Line, message)
			if err == nil && v.DrawsCounterexamples && hasCounterexample(claim) {
				failure.Counterexample, err = v.drawCounterexample(ctx, s, claim, s.Claims[i])
			}
			if err != nil && !errors.As(err, new(*Failure)) { // an order that cannot be made again has no picture
				return report.Coverage, err
			}
			return report.Coverage, failure
		}
	}
	if wrong := report.WrongSQL; wrong != nil {
		example, err := v.fillOrder(ctx, s, report.WrongOrder.Write(s, scenario.Claim{}, report.Isolation))
		message := lead + wrong.Message + "; mend the SQL, or show the error in the file"
		return report.Coverage, cmp.Or[error](err, failureWith(s, example, wrong.Line, message))
	}
	if report.IsShown() {
		return protocol.Coverage{}, nil
	}
	return report.Coverage, nil
}

func failureWith(s *scenario.Scenario, example string, line int, message string) *Failure {
	if example != "" && s.ExampleNeedsFrontMatter() {
		example = s.FrontMatter() + example
	}
	return &Failure{Line: line, Message: message, Detail: strings.TrimSpace(example)}
}

// Example writes the witness of a report's claim as a scenario, with the output of a run of its own
// and without front matter. It is empty if the claim has no witness.
func (v Verifier) Example(ctx context.Context, s *scenario.Scenario, report *explore.Report, claim int) (string, error) {
	witness := report.Claims[claim].Witness
	if report.Claims[claim].Status == protocol.Unchecked {
		witness = report.Claims[claim].FaultOrder
	}
	if witness == nil {
		return "", nil
	}
	return v.fillOrder(ctx, s, witness.Write(s, s.Claims[claim], report.Isolation))
}

func (v Verifier) fillOrder(ctx context.Context, s *scenario.Scenario, draft string) (string, error) {
	filled, err := v.Fill(ctx, []byte(s.FrontMatter()+draft))
	if failure, ok := errors.AsType[*Failure](err); ok {
		return "A second run of this order went otherwise (" + failure.Message + "), so here are its steps alone.\n\n" + draft, nil
	}
	return strings.TrimPrefix(string(filled), s.FrontMatter()), err
}

func isLost(claim *explore.ClaimReport) bool {
	return claim.Status == protocol.Broken || claim.Status == protocol.Unchecked
}

// checkChallenge proves that the starter fails, that doing nothing fails, and that the solution passes.
func (v Verifier) checkChallenge(ctx context.Context, s *scenario.Scenario) (protocol.Coverage, error) {
	for _, loser := range []struct {
		worker  scenario.Worker
		message string
	}{
		{s.Challenge.Starter, "no order was found that beats the starter; give it a race, or make the claims stricter"},
		{scenario.Worker{}, "a worker that does nothing passes; add a claim that the work gets done"},
	} {
		whole, _ := s.WithWorker(loser.worker) // the parser has checked it
		options := v.searchOptions(whole)
		options.SkipExamples = true
		report, err := search(ctx, whole, options)
		if err != nil {
			return protocol.Coverage{}, err
		}
		if !slices.ContainsFunc(report.Claims, isLost) {
			return report.Coverage, &Failure{Line: s.Challenge.Starter.Line, Message: loser.message}
		}
	}
	solved, _ := s.WithWorker(s.Challenge.Solution)
	return v.checkClaims(ctx, solved, "with the solution, ")
}
