package live

import (
	"context"
	"errors"
	"fmt"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

func (o Options) pick(ctx context.Context, markdown string, part int) (*scenario.Scenario, error) {
	var file *scenario.File
	var fault *scenario.Error
	if err := o.Parsing.Take(ctx, func() { file, fault = scenario.Parse([]byte(markdown)) }); err != nil {
		return nil, err
	}
	switch {
	case fault != nil:
		return nil, protocol.Refused{Message: fault.Message, Line: fault.Line}
	case markdown == "":
		return &scenario.Scenario{}, nil
	case len(file.Scenarios) == 0:
		return bareOf(file)
	case part > len(file.Scenarios):
		return nil, protocol.Refused{Message: fmt.Sprintf("there is no scenario %d; this text has %d", part, len(file.Scenarios))}
	}
	return file.Scenarios[part-1], nil
}

func bareOf(file *scenario.File) (*scenario.Scenario, error) {
	switch bare, fault := file.Bare(); {
	case fault != nil:
		return nil, refusedByLine(fault)
	case bare == nil:
		return nil, protocol.Refused{Message: "there is no scenario here; add a block that opens with ```sql lockstep", Line: 1}
	default:
		return bare, nil
	}
}

// withWorker counts a fault's line from the start of the worker.
func withWorker(s *scenario.Scenario, worker string) (*scenario.Scenario, error) {
	if s.Challenge == nil {
		return nil, protocol.Refused{Message: "this scenario is no challenge, so it takes no worker"}
	}
	whole, fault := s.WithWorker(scenario.Worker{Text: worker})
	if fault != nil {
		return nil, refusedByLine(fault)
	}
	return whole, nil
}

func scriptOf(s *scenario.Scenario) []protocol.ScriptStep {
	steps := []protocol.ScriptStep{}
	for _, step := range s.Steps {
		steps = append(steps, protocol.ScriptStep{Session: step.Session, SQL: step.Text})
	}
	return steps
}

// refusedByLine makes a fault in a scenario into a refusal, and leaves any other error as it is.
func refusedByLine(err error) error {
	if fault, ok := errors.AsType[*scenario.Error](err); ok {
		return protocol.Refused{Message: fault.Message, Line: fault.Line}
	}
	return err
}

func cannotRunHere(reason string) error {
	return protocol.Refused{Message: "this scenario cannot run here: " + reason}
}

// Sandboxes is how many the run takes with its present scenario.
func (o Options) Sandboxes() int {
	if o.Scenario == nil {
		return 1
	}
	return o.Scenario.Sandboxes()
}

// makeRoomFor keeps the sandboxes of the scenario so far, in case the next one fails to start.
func (o Options) makeRoomFor(next *scenario.Scenario) error {
	return o.resize(max(next.Sandboxes(), o.Sandboxes()))
}

func (o Options) resize(sandboxes int) error {
	if o.Resize == nil {
		return nil
	}
	if err := o.Resize(sandboxes); err != nil {
		return cannotRunHere(err.Error())
	}
	return nil
}
