package room

import (
	"fmt"
	"slices"

	"lockstep/server/protocol"
)

const maxParked = 30

// parkedStage is the trainer's run of a scenario that the room has left. It has no sandbox.
type parkedStage struct {
	Run *record `json:"run"`
	// Script is a hash of the scenario's SQL. If the file has changed since, the moves mean something else.
	Script string `json:"script"`
}

// changeStage parks the stage, and takes up the scenario where the trainer left it.
func (r *Room) changeStage(subject protocol.Subject) {
	if left := r.Runs[r.Stage]; len(left.Moves) > 0 || left.Check != nil {
		r.Parked = append(r.Parked, parkedStage{left, r.scriptOf(left.Subject)})
	}
	next := &record{Subject: subject}
	if at := slices.IndexFunc(r.Parked, func(p parkedStage) bool { return p.Run.Subject == subject }); at >= 0 {
		if r.Parked[at].Script == r.scriptOf(subject) {
			next = r.Parked[at].Run
		}
		r.Parked = slices.Delete(r.Parked, at, at+1)
	}
	r.Parked = r.Parked[max(0, len(r.Parked)-maxParked):]
	r.Stage = r.addRun(next)
	if len(next.Moves) == 0 {
		r.reopenUnanswered()
	}
}

func (r *Room) scriptOf(subject protocol.Subject) string {
	found := r.materialOf(subject)
	if found == nil {
		return ""
	}
	texts := found.scenario.SQL()
	for _, step := range found.scenario.Steps {
		texts = append(texts, step.Session)
	}
	return hashOf(fmt.Sprintf("%q", texts))
}
