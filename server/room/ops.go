package room

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"lockstep/server/protocol"
)

const maxAgendaBytes = 500

var trainersOps = map[string]func(*Room, protocol.RoomOp) error{
	"go":      (*Room).moveTo,
	"agenda":  (*Room).chooseAgenda,
	"gather":  func(r *Room, _ protocol.RoomOp) error { return r.setMode(follow) },
	"project": (*Room).project,
	"remove":  func(r *Room, o protocol.RoomOp) error { return r.remove(o.Member) },
	"reopen":  (*Room).reopen,
	"lower":   (*Room).lowerHand,
	"delete":  nil,
}

var learnersOps = map[string]func(*Room, *member, protocol.RoomOp) error{
	"vote":   (*Room).vote,
	"fork":   (*Room).fork,
	"return": (*Room).giveUpFork,
	"help":   (*Room).raiseHand,
}

// Do carries out a frame from the room's socket, and returns the frame that answers it.
func (r *Room) Do(v Visitor, frame []byte) []byte {
	var o protocol.RoomOp
	err := error(Refusal(`a frame is one JSON object, such as {"op": "fork"}`))
	if json.Unmarshal(frame, &o) == nil {
		err = r.do(v, o)
	}
	if err != nil {
		return protocol.Encode(protocol.Refused{ID: &o.ID, Message: err.Error()})
	}
	return protocol.Encode(protocol.Done{ID: o.ID})
}

func (r *Room) do(v Visitor, o protocol.RoomOp) error {
	lead, isTrainers := trainersOps[o.Op]
	take, isLearners := learnersOps[o.Op]
	switch {
	case o.Op == "ping":
		return nil
	case isTrainers && !v.isTrainer:
		return Refusal("only the trainer can do this")
	case isLearners && v.isTrainer:
		return Refusal("only a learner can do this")
	case !isTrainers && !isLearners:
		return Refusal(fmt.Sprintf("unknown op %.40q", o.Op))
	case o.Op == "delete":
		return r.delete()
	}
	return r.change(func() error {
		switch {
		case !r.admits(v):
			return errClosed
		case isTrainers:
			return lead(r, o)
		}
		return take(r, v.member, o)
	})
}

func (r *Room) moveTo(o protocol.RoomOp) error {
	subject, mode := protocol.Subject{}, cmp.Or(o.Mode, follow)
	if o.Scenario != "" {
		subject = protocol.Subject{Scenario: o.Scenario, Part: max(o.Part, 1)}
	}
	if subject != r.subject() {
		delete(r.subjects, subject) // the file may have been saved since
	}
	switch found := r.materialOf(subject); {
	case found == nil:
		return Refusal(fmt.Sprintf("there is no scenario %.200q", subject))
	case !slices.Contains([]string{follow, pair, practise}, mode):
		return Refusal("mode must be follow, pair or practise")
	case mode == pair && found.scenario.Challenge != nil:
		return Refusal("a challenge is worked alone; choose practise")
	case o.Agenda != nil && len(*o.Agenda) > maxAgendaBytes:
		return Refusal("there is no such agenda")
	}
	r.Agenda, r.Item = *cmp.Or(o.Agenda, &r.Agenda), *cmp.Or(o.Item, &r.Item)
	if subject != r.subject() {
		r.changeStage(subject)
	} else if mode == practise && r.Mode == practise {
		return nil // a second click must not wipe everyone's work
	}
	return r.setMode(mode)
}

// chooseAgenda moves nobody.
func (r *Room) chooseAgenda(o protocol.RoomOp) error {
	if o.Agenda == nil || len(*o.Agenda) > maxAgendaBytes {
		return Refusal("there is no such agenda")
	}
	r.Agenda, r.Item = *o.Agenda, -1
	return nil
}

func (r *Room) setMode(mode string) error {
	r.Mode, r.Projected = mode, ""
	for _, m := range r.Members {
		m.Run, m.Sessions, m.WantsHelp, m.activeAt = "", nil, false, time.Now()
		if mode == practise {
			r.place(m)
		}
	}
	if mode == pair {
		r.pairUp()
	}
	return nil
}

func (r *Room) project(o protocol.RoomOp) error {
	if o.Run != "" && r.Runs[o.Run] == nil {
		return Refusal("that run is over")
	}
	r.Projected = o.Run
	return nil
}

func (r *Room) fork(m *member, _ protocol.RoomOp) error {
	if r.Mode != follow {
		return Refusal("you have a run of your own already")
	}
	stage := r.Runs[r.Stage]
	copied := &record{Subject: stage.Subject, Worker: stage.Worker, Moves: slices.Clone(stage.Moves), Queue: stage.Queue}
	m.Run, m.activeAt = r.addRun(copied), time.Now()
	return nil
}

func (r *Room) giveUpFork(m *member, _ protocol.RoomOp) error {
	if r.Mode != follow {
		return Refusal("the room is not following the stage")
	}
	m.Run = ""
	return nil
}

func (*Room) raiseHand(m *member, o protocol.RoomOp) error {
	m.WantsHelp = o.On
	return nil
}

func (r *Room) lowerHand(o protocol.RoomOp) error {
	m, err := r.memberWith(o.Member)
	if err == nil {
		m.WantsHelp = false
	}
	return err
}

func (r *Room) addRun(made *record) (id string) {
	r.Serial++
	id = strconv.Itoa(r.Serial)
	r.Runs[id] = made
	return id
}

func (r *Room) dropUnusedRuns() {
	inUse := map[string]bool{r.Stage: true}
	for _, m := range r.Members {
		inUse[m.Run] = true
	}
	maps.DeleteFunc(r.Runs, func(id string, _ *record) bool { return !inUse[id] })
	if !inUse[r.Projected] {
		r.Projected = ""
	}
}
