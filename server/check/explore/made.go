package explore

import (
	"slices"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/postgres/sandbox"
)

// A search plans by the scenario's text. \gexec, a variable and an \if inside a statement can send SQL that is not in it.

// implicitBegin is the skeleton of what AUTOCOMMIT off sends.
var implicitBegin = script.OutlineOf("BEGIN").Skeleton()

func writtenSkeletons(s *scenario.Scenario) map[string]bool {
	skeletons := map[string]bool{implicitBegin: true}
	for _, step := range s.Steps {
		// A command inside a statement can stand between two words that belong together.
		if slices.ContainsFunc(step.Actions, func(action script.Action) bool { return !action.Sends() && action.Piece != "" }) {
			continue
		}
		for _, action := range step.Actions {
			skeletons[script.OutlineOf(action.SQL).Skeleton()] = true
		}
	}
	return skeletons
}

// allowsFor reports whether the search would have been planned the same, had this SQL been written as a step.
func (d *depth) allowsFor(sql string) bool {
	written := *d.source
	written.Steps = append(slices.Clone(written.Steps), scenario.Step{Input: script.Input{Text: sql}})
	return d.plansAs(newDepth(&written, d.options))
}

func (d *depth) plansAs(other *depth) bool {
	return other.traits == d.traits && len(other.routines) == len(d.routines) &&
		other.clock.isRead == d.clock.isRead && other.clock.hidden == d.clock.hidden &&
		sandbox.NeedsOf(other.source.SQL()) == sandbox.NeedsOf(d.source.SQL())
}
