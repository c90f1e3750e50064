package room

import (
	"slices"

	"lockstep/server/protocol"
	"lockstep/server/site/lesson"
)

// nextStep is the first step that has not run on the stage.
func (r *Room) nextStep() (step int) {
	for hasRun := r.Runs[r.Stage].stepsRun(); hasRun[step]; {
		step++
	}
	return step
}

// stepsInOrder counts the stage's steps up to the first that ran out of the file's order. Workers have no order.
func (r *Room) stepsInOrder() (count int) {
	worker := r.materialOf(r.subject()).scenario.WorkerBlock()
	for _, move := range r.Runs[r.Stage].Moves {
		switch {
		case move.Step == nil:
		case *move.Step == count || worker != nil && count >= worker.First:
			count++
		default:
			return count
		}
	}
	return count
}

// pollAt is nil if the stage's scenario asks nothing about that step. A new poll is not yet among the room's.
func (r *Room) pollAt(step int) *poll {
	subject := r.subject()
	found := r.materialOf(subject)
	if found == nil || found.scenario.PredictionAt(step) == nil {
		return nil
	}
	prediction := found.scenario.PredictionAt(step)
	asked := &poll{Subject: subject, Step: step, Question: prediction.Question, Votes: map[int]int{}}
	for _, choice := range prediction.Choices {
		asked.Choices = append(asked.Choices, choice.Text)
	}
	for _, p := range r.Polls {
		if p.Subject == subject && p.Step == step && p.Question == asked.Question && slices.Equal(p.Choices, asked.Choices) {
			return p
		}
	}
	return asked
}

func (r *Room) keep(p *poll) {
	if !slices.Contains(r.Polls, p) {
		r.Polls = append(r.Polls, p)
	}
}

// isOpen lets the class go on voting while the trainer types, but not while the steps are in another order.
func (r *Room) isOpen(p *poll) bool {
	return r.Mode == follow && !p.IsClosed && p.Step == r.nextStep() && r.stepsInOrder() == len(r.Runs[r.Stage].stepsRun())
}

func (r *Room) vote(m *member, o protocol.RoomOp) error {
	switch p := r.pollAt(o.Step); {
	case p == nil || !r.isOpen(p):
		return Refusal("this poll is not open")
	case o.Choice < 0 || o.Choice >= len(p.Choices):
		return Refusal("this poll has no such choice")
	default:
		p.Votes[m.ID] = o.Choice
		r.keep(p)
		return nil
	}
}

// noteStageStep is for a step that the trainer has run, and no replay. Only the lesson's own closes its poll.
func (r *Room) noteStageStep(step int, isOffScript bool) {
	stage := r.Runs[r.Stage]
	if r.stepsInOrder() == len(stage.stepsRun()) {
		stage.Reached = max(stage.Reached, r.nextStep())
	}
	if p := r.pollAt(step); p != nil && r.Mode == follow && !isOffScript {
		p.IsClosed = true
		r.keep(p)
	}
}

// answerPoll takes the choice that came true. The first answer stands, so going over a lesson again changes no result.
func (r *Room) answerPoll(step, choice int) {
	if p := r.pollAt(step); p != nil && p.IsClosed && p.Answer == nil {
		p.Answer = &choice
		r.touch()
	}
}

// reopenUnanswered is for a stage that has left a poll's step before that could end as it does in the lesson.
func (r *Room) reopenUnanswered() {
	for _, p := range r.stagePolls() {
		p.IsClosed = p.Answer != nil
	}
}

// reopen keeps the votes, which can be changed again once the poll's step is next.
func (r *Room) reopen(o protocol.RoomOp) error {
	p := r.pollAt(o.Step)
	if p == nil {
		return Refusal("this step has no poll")
	}
	p.IsClosed, p.Answer = false, nil
	return nil
}

func (p *poll) view() protocol.Poll {
	view := protocol.Poll{Step: p.Step, Voted: len(p.Votes), IsClosed: p.IsClosed, Answer: p.Answer}
	if p.IsClosed {
		view.Tally = make([]int, len(p.Choices))
		for _, choice := range p.Votes {
			view.Tally[choice]++
		}
	}
	return view
}

// stagePolls has a poll for each prediction of the stage's scenario. One that cannot run here has none.
func (r *Room) stagePolls() (polls []*poll) {
	if found := r.materialOf(r.subject()); found != nil && found.lesson != nil && found.lesson.Unmet == "" {
		for _, block := range found.scenario.Blocks {
			if block.Prediction != nil {
				polls = append(polls, r.pollAt(block.First))
			}
		}
	}
	return polls
}

// withheldFrom is the step of the first poll that is still to come, or -1 if a follower may see the whole lesson.
func (r *Room) withheldFrom(polls []*poll) int {
	if r.Mode != follow || len(polls) == 0 {
		return -1
	}
	reached := min(r.Runs[r.Stage].Reached, r.stepsInOrder())
	if p := find(polls, func(p *poll) bool { return !p.IsClosed && p.Step >= reached }); p != nil {
		return p.Step
	}
	return -1
}

// withoutAnswers leaves out what would give away the prediction at this step: which choice is right, and all later prose.
func withoutAnswers(whole *lesson.Lesson, step int) *lesson.Lesson {
	shown := *whole
	shown.Blocks, shown.Closing = slices.Clone(whole.Blocks), ""
	for i, block := range shown.Blocks {
		if block.First > step {
			shown.Blocks[i].Story, shown.Blocks[i].Prediction = "", nil
		} else if block.First == step {
			asked := &lesson.Prediction{Question: block.Prediction.Question}
			for _, choice := range block.Prediction.Choices {
				asked.Choices = append(asked.Choices, lesson.Choice{Text: choice.Text})
			}
			shown.Blocks[i].Prediction = asked
		}
	}
	return &shown
}
