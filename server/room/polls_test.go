package room

import (
	"encoding/json"
	"strings"
	"testing"

	"lockstep/server/protocol"
)

func TestSlowMotionThatIsOvertakenLeavesItsPollOpen(t *testing.T) {
	c := newClass(t, 0)
	stage := c.room.Stage
	state := func() string {
		room, _ := c.view(c.trainer())
		return string(must(json.Marshal(room.Polls[0])))
	}
	first, slow := protocol.Op{Op: "step"}, protocol.Op{Op: "step", Pause: "1"}
	finish := protocol.Op{Op: "send", Session: "B", SQL: `\continue`}
	c.run(c.trainer(), stage, first, slow)
	c.expect("while paused", state(), `{"step":1,"voted":0,"closed":true,"tally":[0,0]}`)
	c.run(c.trainer(), stage, protocol.Op{Op: "step", Session: "A"}, finish)
	c.expect("overtaken", state(), `{"step":1,"voted":0,"closed":false}`)

	c.run(c.trainer(), stage, protocol.Op{Op: "reset"}, first, slow, protocol.Op{Op: "reset"})
	c.expect("started over", state(), `{"step":1,"voted":0,"closed":false}`)

	c.run(c.trainer(), stage, first, slow)
	c.restart()
	c.run(c.trainer(), stage, finish)
	c.expect("finished", state(), `{"step":1,"voted":0,"closed":true,"tally":[0,0],"answer":1}`)
}

func TestTheStoryGoesOnPastAPollThatWasNeverAsked(t *testing.T) {
	c := newClass(t, 0)
	step := protocol.Op{Op: "step"}
	c.changeMode(pair)
	c.run(c.trainer(), c.room.Stage, step, step, step)
	c.changeMode(follow)
	room, lesson := c.view(c.learner(0))
	c.expect("voting, and the two answers", []bool{room.IsVoting, strings.Contains(lesson, "FIRST"), strings.Contains(lesson, "SECOND")}, "[true true false]")
}

func TestAParkedStageIsDroppedIfItsFileHasChanged(t *testing.T) {
	c := newClass(t, 0)
	c.run(c.trainer(), c.room.Stage, protocol.Op{Op: "step"})
	movesAfterAVisit := func(meanwhile func()) int {
		c.ask(c.trainer(), `{"op": "go", "scenario": "queue"}`)
		meanwhile()
		c.ask(c.trainer(), `{"op": "go", "scenario": "polls"}`)
		return len(c.room.Runs[c.room.Stage].Moves)
	}
	c.expect("after a restart", movesAfterAVisit(c.restart), 1)
	c.expect("after an edit", movesAfterAVisit(func() {
		edited, _ := c.room.registry.Lookup(protocol.Subject{Scenario: "polls", Part: 1})
		edited.Steps[0].Text = "SELECT 'edited';"
	}), 0)
}
