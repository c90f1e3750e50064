package explore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/postgres/proxy"
	"lockstep/server/protocol"
)

// Program is a command for the shell, whose connections are the sessions of a search.
type Program struct{ Name, Command string }

const (
	// byProgram ends a search in which a program failed, or did not repeat itself. replanned ends one that is begun again.
	byProgram, replanned protocol.Cutoff = "program", "replanned"
	// maxReplans and maxLearnt bound what programs that keep sending new SQL can cost.
	maxReplans, maxLearnt = 12, 2000
	// learntSession has the statements that the programs have sent. No lane has its name.
	learntSession = " "
)

// These claims are the search's own. They have neither a query nor outcomes.
var (
	serialClaim = scenario.Claim{Kind: scenario.Always, Text: "the programs leave rows that they could leave one after the other"}
	unlockClaim = scenario.Claim{Kind: scenario.Always, Text: "a connection unlocks only keys that it holds"}
)

func isOwn(claim scenario.Claim, own scenario.Claim) bool {
	return claim.Line == 0 && claim.Text == own.Text
}

// WithProgramClaims is the scenario to search with programs. Its last claim is reported only if it is broken.
func WithProgramClaims(s *scenario.Scenario) *scenario.Scenario {
	whole := *s
	if len(s.Claims) == 0 {
		whole.Claims = []scenario.Claim{serialClaim}
	}
	whole.Claims = append(slices.Clone(whole.Claims), unlockClaim)
	return &whole
}

// programs is what a search knows of them across its orders, which it runs one at a time.
type programs struct {
	list  []Program
	proxy *proxy.Server
	// source has no steps, and learnt are the statements that have been seen, in the order in which they were.
	source   *scenario.Scenario
	learnt   []scenario.Step
	isLearnt map[string]bool
	// plannedFor is how many of those the search has been checked against.
	plannedFor int
	// hasSeveral is true for a program that has opened more than one connection in some order. plannedSeveral counts those known in time.
	hasSeveral     map[string]bool
	plannedSeveral int
	// sequels has what a program did next, by all that it had sent and been told before.
	sequels map[history]string
	// serialRows are those that each order of whole programs leaves, as JSON.
	serialRows []string
}

// searchPrograms plans as for a scenario whose steps are the statements seen so far, and begins again when one changes the plan.
func searchPrograms(ctx context.Context, s *scenario.Scenario, options Options) (report *Report, err error) {
	all := &programs{list: options.Programs, proxy: proxy.NewServer(proxy.Loopback, 0), source: s}
	all.isLearnt, all.hasSeveral, all.sequels = map[string]bool{}, map[string]bool{}, map[history]string{}
	defer all.proxy.Close()
	options.Servers, options.SkipRows, options.programs = 1, false, all
	deadline := time.Now().Add(options.Timeout)
	if isOwn(s.Claims[0], serialClaim) {
		report, err = all.runSerially(ctx, options)
	}
	for plans := 1; err == nil && (report == nil || report.EndedBy == replanned); plans++ {
		all.plannedFor, all.plannedSeveral, options.Timeout = len(all.learnt), len(all.hasSeveral), time.Until(deadline)
		if report, err = searchScenario(ctx, all.withLearntSteps(), options); report.EndedBy == replanned && plans == maxReplans {
			report.endByProgram("the programs keep sending statements of new kinds")
		}
	}
	if last := len(s.Claims) - 1; report != nil && report.Claims[last].Witness == nil {
		report.Claims = report.Claims[:last]
		for _, outcome := range report.Outcomes {
			outcome.Claims = outcome.Claims[:last]
		}
	}
	return report, err
}

func (all *programs) withLearntSteps() *scenario.Scenario {
	s := *all.source
	s.Steps = slices.Clone(all.learnt)
	return &s
}

// learn is false if there is no room for the statement.
func (all *programs) learn(text string) bool {
	if !all.isLearnt[text] && len(all.learnt) < maxLearnt {
		all.isLearnt[text] = true
		all.learnt = append(all.learnt, scenario.Step{Session: learntSession, Input: script.Input{Text: text}})
	}
	return all.isLearnt[text]
}

// outgrow reports whether the orders so far were chosen without something that is known now.
func (all *programs) outgrow(d *depth) bool {
	if all == nil || len(all.learnt) == all.plannedFor && len(all.hasSeveral) == all.plannedSeveral {
		return false
	}
	all.plannedFor = len(all.learnt)
	now := newDepth(all.withLearntSteps(), d.options)
	// Whether a time is only stored depends on every statement.
	isNewKind := slices.ContainsFunc(all.learnt[len(d.source.Steps):], func(step scenario.Step) bool {
		return !slices.ContainsFunc(d.source.Steps, func(known scenario.Step) bool {
			return script.OutlineOf(known.Text).Skeleton() == script.OutlineOf(step.Text).Skeleton()
		})
	})
	readsClock := now.clock.all.Mention(startClocks...) || now.clock.all.Mention(runningClocks...)
	return len(all.hasSeveral) > all.plannedSeveral || !d.plansAs(now) || readsClock && isNewKind
}

// runSerially finds what the programs leave one after the other. It gives a report only if that ends the search.
func (all *programs) runSerially(ctx context.Context, options Options) (*Report, error) {
	options.WholeStatements = true
	s := &search{Options: options, scenario: all.source, depth: newDepth(all.source, options)}
	report, p := newReport(all.source, options.Isolation, s.depth), s.newPlayer()
	report.WholeStatements = false
	defer p.finish(ctx)
	deadline, fault := time.Now().Add(options.Timeout), ""
	// The first runs twice, to show that the rows are not left to chance.
	for i, sequence := range append([][]Program{all.list}, permutations(all.list)...) {
		limit := min(time.Until(deadline), cmp.Or(options.OrderTimeout, options.Timeout))
		p.sequence = sequence
		_, err := s.within(ctx, limit, protocol.Hung, func(ctx context.Context) error { return p.follow(ctx, 0, nil, nil) })
		if errors.As(err, new(cutoff)) {
			fault = p.describeHang(limit)
			p.close()
		} else if err != nil {
			return nil, err
		} else if all.serialRows = append(all.serialRows, rowsOf(p.order)); p.order.fault != "" {
			fault = p.order.fault
		} else if i == 1 && all.serialRows[0] != all.serialRows[1] {
			fault = "they left other rows the second time, so there is nothing to compare with; give the file a claim"
		}
		if fault != "" {
			report.endByProgram(fmt.Sprintf("with the programs run one after the other, %s", fault))
			return report, nil
		}
	}
	return nil, nil
}

func rowsOf(order *Order) string {
	rows, _ := json.Marshal([]any{order.Stuck, order.Tables}) // strings always marshal
	return string(rows)
}

func permutations[T any](items []T) (all [][]T) {
	if len(items) <= 1 {
		return [][]T{items}
	}
	for i, first := range items {
		for _, rest := range permutations(slices.Delete(slices.Clone(items), i, i+1)) {
			all = append(all, append([]T{first}, rest...))
		}
	}
	return all
}

// endByProgram takes back any proof.
func (r *Report) endByProgram(fault string) {
	r.Fault, r.Complete, r.Switches = fault, false, nil
	if r.EndedBy == "" || r.EndedBy == replanned {
		r.EndedBy = byProgram
	}
	r.conclude()
}
