package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lockstep/server/check/verify"
	"lockstep/server/engine/run"
	"lockstep/server/format/capture"
	"lockstep/server/format/script"
)

// maxOrders is how many are tried for one transcript.
const maxOrders = 150

// candidate is an order that has yet to be run. One whose parent had fewer differences goes first.
type candidate struct {
	steps       []capture.Step
	differences int
}

// findOrder looks for an order of the windows' steps that gives the output that they show. It takes the best so far,
// and moves a step whose output is wrong past the other sessions' steps, the nearest first.
func (j *Job) findOrder(ctx context.Context, verifier verify.Verifier) ([]capture.Step, error) {
	queue := []candidate{{steps: inTurns(j.Steps)}, {steps: j.Steps}}
	// One file may well be in order, and files cannot be.
	if j.Steps[0].File == "" {
		slices.Reverse(queue)
	}
	best, tried := candidate{differences: len(j.Steps) + 1}, map[string]bool{}
	p := &player{kind: j.Kind}
	due := time.Now().Add(verifier.Deadline / 2)
	for len(queue) > 0 && best.differences > 0 && len(tried) < maxOrders && (len(tried) == 0 || time.Now().Before(due)) {
		order := queue[0].steps
		if queue = queue[1:]; tried[sessionsOf(order)] {
			continue
		}
		tried[sessionsOf(order)] = true
		err := j.withRun(ctx, verifier, run.Once, p, func(ctx context.Context, r *run.Run) error { return p.play(ctx, r, order) })
		if err != nil {
			return nil, err
		}
		differing := p.differing()
		if p.firstUndefined() != "" && !j.createsAnything() {
			return order, nil
		}
		differences := len(differing)
		if differences < best.differences {
			best = candidate{p.sent, differences}
		}
		for _, o := range differing[:min(len(differing), 2)] {
			for _, moved := range movesOf(order, o.index) {
				queue = append(queue, candidate{moved, differences})
			}
		}
		slices.SortStableFunc(queue, func(a, b candidate) int { return a.differences - b.differences })
		queue = queue[:min(len(queue), 4*maxOrders)]
	}
	if best.differences == 0 {
		j.Note("The transcript does not say in which order the windows took turns. " +
			"The order here gives the output that they show; others may too.")
	} else {
		j.Note("The transcript does not say in which order the windows took turns, and none of the %d that were tried "+
			"gives all the output that they show. The order here came closest. To set it, put the steps in one file, in order.", len(tried))
	}
	return best.steps, nil
}

func sessionsOf(order []capture.Step) string {
	var text strings.Builder
	for _, step := range order {
		fmt.Fprintln(&text, step.Session)
	}
	return text.String()
}

// inTurns lets the sessions take a step each, after the tables that a window starts by making.
func inTurns(steps []capture.Step) []capture.Step {
	turns, turnOf := map[string]int{}, map[capture.Place]int{}
	for _, step := range steps {
		isPreparing := turns[step.Session] == 0 && script.WordsOf(step.SQL).StartWith("create", "drop", "insert")
		if !isPreparing && !step.GivesUp {
			turns[step.Session]++
		}
		turnOf[step.Place] = turns[step.Session]
	}
	return slices.SortedStableFunc(slices.Values(steps), func(a, b capture.Step) int { return turnOf[a.Place] - turnOf[b.Place] })
}

// movesOf gives the orders in which a step comes later or earlier. It takes along those of its session that are in the way.
func movesOf(order []capture.Step, at int) (orders [][]capture.Step) {
	const maxDistance = 24
	session := order[at].Session
	gather := func(from, to int, isOwnFirst bool) {
		moved := slices.Clone(order)
		rank := func(step capture.Step) int {
			if (step.Session == session) == isOwnFirst {
				return 0
			}
			return 1
		}
		slices.SortStableFunc(moved[from:to+1], func(a, b capture.Step) int { return rank(a) - rank(b) })
		orders = append(orders, moved)
	}
	for distance := 1; distance <= maxDistance; distance++ {
		if to := at + distance; to < len(order) && order[to].Session != session {
			gather(at, to, false)
		}
		if from := at - distance; from >= 0 && order[from].Session != session {
			gather(from, at, true)
		}
	}
	return orders
}
