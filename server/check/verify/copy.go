package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/format/transcript"
)

// Copy writes a run as a file: head, and then the draft's steps with the output of a run of their own.
// The error is a *Failure if the file does not verify, or differs from the run that it was made from.
// The text is then as good as it could be made.
func (v Verifier) Copy(ctx context.Context, head string, draft *run.Draft) (string, error) {
	text, original := []byte(head+draft.Block()), draft.Outputs()
	s, err := onlyScenario(text)
	if err != nil {
		return string(text), err
	}
	first, err := v.play(ctx, s, ignoreOutput)
	if err != nil {
		return string(text), err
	}
	// Where the two runs differ, a third tells a clock from a real difference.
	second := first
	if !slices.EqualFunc(original, first[:len(original)], func(a, b transcript.Output) bool { return a.String() == b.String() }) {
		if second, err = v.play(ctx, s, ignoreOutput); err != nil {
			return string(text), err
		}
	}
	steady, err := v.steady(ctx, transcript.Recording{Scenario: s, Outputs: first}, second)
	if err != nil {
		return string(text), err
	}
	text = transcript.Rewrite(text, []transcript.Recording{steady})
	if s, err = onlyScenario(text); err != nil {
		return string(text), err
	}
	for i, step := range s.Steps {
		if err := cmp.Or(CheckStep(step, first[i]), CheckStep(step, second[i])); err != nil {
			return string(text), err
		}
		if i < len(original) && !original[i].Matches(step.Expected) {
			return string(text), differs(step, original[i])
		}
	}
	return string(text), nil
}

func differs(step scenario.Step, original transcript.Output) error {
	message := step.Headline() + " goes otherwise in the copy than it did in the run"
	if inCopy, inRun := original.Contrast(step.Expected); inCopy != "" {
		message += fmt.Sprintf(" (the run: %.100s; the copy: %.100s)", inRun, inCopy)
	}
	return &Failure{Line: step.Line, Message: message}
}

func onlyScenario(text []byte) (*scenario.Scenario, error) {
	file, fault := scenario.Parse(text)
	if fault != nil {
		return nil, &Failure{Line: fault.Line, Message: fault.Message}
	}
	return file.Scenarios[0], nil
}
