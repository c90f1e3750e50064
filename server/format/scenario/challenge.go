package scenario

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"lockstep/server/format/script"
)

const (
	hintLead       = "**Hint:**"
	maxWorkerSteps = 40
)

// Challenge is a worker with a race, for the learner to mend. Its scenario's Steps are the
// fixed ones around the worker; WithWorker gives the whole.
type Challenge struct {
	// Story is the Markdown before the starter, and Briefing what stands between it and the solution.
	Story, Briefing string
	// Workers are the sessions that each run the worker.
	Workers           []string
	Starter, Solution Worker
	// Hints are inline Markdown.
	Hints []string
	// At is how many of the scenario's steps come before the worker.
	At int
}

type hint struct {
	first, last int
	text        string
}

func (d *document) addHint(quote ast.Node) {
	first, last := d.quoteLines(quote)
	d.hints = append(d.hints, hint{first, last, strings.TrimSpace(strings.TrimPrefix(d.quoteLead(quote), hintLead))})
}

// takeHints is for a file with a challenge. In any other a hint is prose.
func (d *document) takeHints() {
	for _, h := range d.hints {
		mark(d.taken, h.first, h.last)
	}
}

func (s *Scenario) addStarter(block fence, story string, workers []string) *Error {
	if s.Challenge != nil {
		return errorAt(block.Open, "this is a second starter; begin another challenge with a setup block")
	}
	s.Challenge = &Challenge{Story: story, Workers: workers, Starter: Worker{block.Open, block.body}, At: len(s.Steps)}
	for _, name := range workers {
		if fault := s.addSession(name, block.Open); fault != nil {
			return fault
		}
	}
	return nil
}

func (s *Scenario) addSolution(block fence, briefing string, hints []hint) *Error {
	c := s.Challenge
	if c == nil && s.lacksBlock {
		return nil
	}
	if c == nil || c.Solution.Line > 0 {
		return errorAt(block.Open, "this solution has no starter of its own; put a block of sql lockstep starter before it")
	}
	c.Solution, c.Briefing = Worker{block.Open, block.body}, briefing
	for _, h := range hints {
		if s.Line <= h.first && h.first < block.Open {
			c.Hints = append(c.Hints, h.text)
		}
	}
	return nil
}

func (s *Scenario) checkClaims() *Error {
	c := s.Challenge
	switch {
	case c == nil && len(s.Steps) == 0 && len(s.Claims) > 0:
		return errorAt(s.Claims[0].Line, "this claim has no steps to be about; add a block of sql lockstep")
	case c == nil && len(s.Variants) > 0:
		return errorAt(s.Variants[0].Line, "only a challenge has variants; add a block of sql lockstep starter")
	case c == nil:
		return nil
	case c.Solution.Line == 0:
		return errorAt(c.Starter.Line, "this starter has no solution; add a block of sql lockstep solution after it")
	case !slices.ContainsFunc(s.Claims, func(claim Claim) bool { return claim.Kind != Sometimes }):
		return errorAt(c.Starter.Line, "this challenge has nothing to pass; add a block of sql lockstep always")
	}
	for _, variant := range s.Variants {
		for _, step := range variant.Steps {
			if !hasSession(s.Sessions, step.Session) {
				return errorAt(step.Line, "the challenge has no session %s; name one that it has", step.Session)
			}
		}
	}
	_, starterFault := s.WithWorker(c.Starter)
	_, solutionFault := s.WithWorker(c.Solution)
	return join(starterFault, solutionFault)
}

// WithWorker returns the challenge as an ordinary scenario in which each of its workers runs this one.
func (s *Scenario) WithWorker(worker Worker) (*Scenario, *Error) {
	own, fault := worker.steps(maxWorkerSteps)
	if fault != nil {
		return nil, fault
	}
	// A crash of its own choosing would end any wait, and excuse any loss.
	for _, step := range own {
		if step.Has(script.Crash) {
			return nil, errorAt(step.Line, `a challenge's worker cannot choose to crash; remove \crash, or write \quit`)
		}
		if step.Has(script.ClusterVerbs...) {
			return nil, errorAt(step.Line, "a challenge's worker cannot act on the servers; remove %s", Abridged(step.Text))
		}
	}
	var steps []Step
	for _, session := range s.Challenge.Workers {
		for _, step := range own {
			step.Session = session
			steps = append(steps, step)
		}
	}
	if fault := s.checkWorkerClock(steps); fault != nil {
		return nil, fault
	}
	whole := *s
	whole.Challenge, whole.Blocks, whole.workerAt, whole.HasWorker = nil, nil, s.Challenge.At, true
	whole.Steps = slices.Concat(s.Steps[:s.Challenge.At], steps, s.Steps[s.Challenge.At:])
	return &whole, nil
}

// WorkerRole owns nothing and may do only what the setup grants it, so a worker cannot touch what the claims read.
const WorkerRole = "lockstep_worker"

// limitWorkers gives the workers that role if the setup names it.
func (s *Scenario) limitWorkers(workers []string) {
	if slices.ContainsFunc(s.Setup, func(query Query) bool { return script.WordsOf(query.SQL).Mention(WorkerRole) }) {
		s.Limited = workers
	}
}
