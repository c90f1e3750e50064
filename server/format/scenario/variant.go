package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const maxVariants = 8

// Variant is one more set of data and variables on which a challenge must be passed.
type Variant struct {
	Line int
	// Text is the comment that the block starts with.
	Text string
	// Setup runs after the scenario's, and Steps just before the worker.
	Setup []Query
	Steps []Step
}

// addVariant reads plain SQL up to the first prompt, and steps from there on.
func (s *Scenario) addVariant(block fence) (fault *Error) {
	if len(s.Variants) == maxVariants {
		return errorAt(block.Open, "a challenge has at most %d variants; remove one", maxVariants)
	}
	variant := Variant{Line: block.Open, Text: cmp.Or(leadingComment(block.body), fmt.Sprintf("Variant %d", len(s.Variants)+1))}
	lines := slices.Collect(strings.Lines(block.body))
	first := slices.IndexFunc(lines, StartsStep)
	if first >= 0 {
		steps, holder := block, &Scenario{}
		steps.Open, steps.body = block.Open+first, strings.Join(lines[first:], "")
		if fault := holder.addSteps(steps, ""); fault != nil {
			return fault
		}
		variant.Steps, block.body = holder.Steps, strings.Join(lines[:first], "")
	}
	for _, step := range variant.Steps {
		if step.ShowsOutput() {
			return errorAt(step.LastLine+1, "this text belongs to no step; put a variant's plain SQL before its first prompt")
		}
	}
	variant.Setup, fault = parseQueries(block)
	s.Variants = append(s.Variants, variant)
	return fault
}

// InVariant is for a scenario that has its worker. Variant 0 is the scenario itself.
func (s *Scenario) InVariant(number int) *Scenario {
	if number == 0 {
		return s
	}
	varied, variant := *s, s.Variants[number-1]
	varied.Variant = number
	varied.Setup = slices.Concat(s.Setup, variant.Setup)
	varied.Steps = slices.Concat(s.Steps[:s.workerAt], variant.Steps, s.Steps[s.workerAt:])
	return &varied
}
