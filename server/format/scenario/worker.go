package scenario

import (
	"strings"

	"lockstep/server/format/script"
)

const maxBlockOfWorkerSteps = 200

// Worker is psql input without prompts. Its text starts on the line after Line.
type Worker struct {
	Line int
	Text string
}

// steps gives the worker's steps, of no session yet. Each statement is one, so that sharing a line hides no race.
func (w Worker) steps(limit int) ([]Step, *Error) {
	text := WithUnixLineEnds(w.Text)
	inputs, fault := script.SplitStatements(text)
	switch {
	case fault != nil:
		return nil, faultIn(text, w.Line+1, fault)
	case strings.Contains(text, "\x00"):
		return nil, errorAt(w.Line+1, "PostgreSQL cannot take a NUL character; remove it")
	case len(inputs) > limit:
		return nil, errorAt(w.Line+1, "a worker has at most %d statements and commands; shorten it", limit)
	}
	var steps []Step
	for _, input := range inputs {
		last := input.Actions[len(input.Actions)-1]
		line := lineIn(text, w.Line+1, last.Offset)
		if joined, _ := script.SplitStatements(last.SQL); len(joined) > 1 {
			return nil, errorAt(line, `a worker sends its statements one at a time; write ; instead of \;`)
		}
		steps = append(steps, Step{Input: input, Line: line, LastLine: line, IsUnwritten: true})
	}
	return steps, checkBranches(steps, "")
}

// addWorker deals the block's steps out in turn, so that the file's order has the workers overlap.
func (s *Scenario) addWorker(block fence, story string, workers []string) *Error {
	steps, fault := Worker{block.Open, block.body}.steps(maxBlockOfWorkerSteps)
	if fault != nil {
		return fault
	}
	if len(steps) == 0 {
		return errorAt(block.Open, "this worker has no statements; add one, such as SELECT :'me';")
	}
	first := len(s.Steps)
	for _, step := range steps {
		if prompt.MatchString(step.Text) {
			return errorAt(step.Line, "a worker has no prompts; remove this one, and name the sessions in the front matter: workers: [A, B]")
		}
		for _, step.Session = range workers {
			if fault := s.add(step); fault != nil {
				return fault
			}
		}
	}
	s.Blocks = append(s.Blocks, Block{
		Story: story, Prediction: block.prediction, First: first, End: len(s.Steps), Fence: block.Fence, IsWorker: true,
	})
	return nil
}

// WorkerBlock is the scenario's first, or nil. From there on, the file's order passes over a session that waits.
func (s *Scenario) WorkerBlock() *Block {
	for i := range s.Blocks {
		if s.Blocks[i].IsWorker {
			return &s.Blocks[i]
		}
	}
	return nil
}

// finishWorkers frees the later steps from showing their waits and errors, which depend on the workers' order.
func (s *Scenario) finishWorkers() *Error {
	block := s.WorkerBlock()
	if block == nil {
		return nil
	}
	if s.Challenge != nil {
		return errorAt(block.Fence.Open, "a challenge's worker is its starter; remove this block, or begin another scenario with a setup block")
	}
	for i := block.First; i < len(s.Steps); i++ {
		s.Steps[i].IsUnwritten = !s.Steps[i].ShowsOutput()
	}
	return nil
}
