package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lockstep/server/check/explore"
	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/picture"
	"lockstep/server/format/scenario"
	"lockstep/server/format/transcript"
	"lockstep/server/protocol"
)

// Title names the scenario in a picture.
func (r Result) Title() string {
	title := cmp.Or(r.Entry.File.Title, r.Entry.ID)
	if len(r.Entry.File.Scenarios) > 1 {
		title += fmt.Sprintf(", part %d", r.Part())
	}
	return title
}

// Draw gives the picture of a scenario that has passed. For a challenge, that is the order that beats its starter.
// The error is a *Failure if the scenario now goes another way.
func (v Verifier) Draw(ctx context.Context, passed Result) (*picture.Picture, error) {
	s := passed.Scenario
	if s.Challenge != nil {
		return v.drawStarter(ctx, passed)
	}
	play := func(ctx context.Context, r *run.Run, outputs []transcript.Output) (picture.Run, error) {
		drawn := picture.OfScenario(passed.Title(), s, v.Pool.Version, nil)
		for {
			i, err := r.PlayNext(ctx)
			if err == nil && i >= 0 && r.Scenario == s {
				err = CheckStep(s.Steps[i], outputs[i])
			}
			if err != nil || i < 0 {
				return drawn, err
			}
		}
	}
	return v.drawSteadily(ctx, s, mover{play: play})
}

func (v Verifier) drawStarter(ctx context.Context, passed Result) (*picture.Picture, error) {
	starter := passed.Scenario.Challenge.Starter
	whole, _ := passed.Scenario.WithWorker(starter) // the parser has checked it
	report, err := search(ctx, whole, v.searchOptions(whole))
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(report.Claims, hasCounterexample)
	if i < 0 {
		return nil, &Failure{Line: starter.Line, Message: "no single order breaks a claim of the starter, so there is none to draw"}
	}
	drawn, err := v.drawCounterexample(ctx, whole, report.Claims[i], whole.Claims[i])
	if err != nil {
		return nil, err
	}
	return drawn.Titled(passed.Title()), nil
}

func hasCounterexample(claim *explore.ClaimReport) bool {
	return claim.Status == protocol.Broken && claim.Kind != scenario.Sometimes && claim.Witness != nil
}

// drawCounterexample gives a picture without a title.
func (v Verifier) drawCounterexample(
	ctx context.Context, s *scenario.Scenario, found *explore.ClaimReport, claim scenario.Claim,
) (*picture.Picture, error) {
	order, reason := found.Witness, cmp.Or(found.Reason, &protocol.Reason{})
	footer := "A counterexample, found by Lockstep on " + picture.Server(v.Pool.Version) + "."
	if order.Variant > 0 {
		footer += fmt.Sprintf(" Its data are those of the variant “%s”.", s.Variants[order.Variant-1].Text)
	}
	if found.IsUnrepeated {
		footer += " On a new server this order did not break the claim again, so it rests on timing or chance."
	}
	play := func(ctx context.Context, r *run.Run, _ []transcript.Output) (picture.Run, error) {
		finding := &protocol.Finding{Heading: failureOf(claim, order), IsFault: true, Reason: reason.Text, IsRaced: order.Raced}
		turn := 0
		for i, move := range order.Moves {
			if err := r.Play(ctx, move); err != nil {
				return picture.Run{}, err
			}
			if move.Variant > 0 || move.IsByItself() {
				continue
			}
			turn++
			if slices.Contains(reason.Moves, i) {
				finding.Turns = append(finding.Turns, turn)
			}
		}
		return picture.Run{Sessions: s.Sessions, Finding: finding, Footer: footer}, nil
	}
	return v.drawSteadily(ctx, s.InVariant(order.Variant), mover{play, order.Moves})
}

// failureOf says what has gone wrong. The claim's own words alone would say the opposite.
func failureOf(claim scenario.Claim, order *explore.Order) string {
	switch {
	case order.Stuck:
		return "A session waits forever."
	case claim.Otherwise != "":
		return claim.Otherwise
	case claim.Kind == scenario.Never && claim.Text == "":
		return "It happens that " + strings.NewReplacer("\n", ", or ", scenario.Anyone, "a session").Replace(claim.SQL) + "."
	}
	return "This claim is broken: “" + cmp.Or(claim.Text, claim.SQL) + "”"
}

// mover makes the moves of a run, and says what to draw beside its frames. outputs fills up with those of the steps.
type mover struct {
	play func(ctx context.Context, r *run.Run, outputs []transcript.Output) (picture.Run, error)
	// moves are known beforehand only for an order of a search, whose picture also shows the committed rows.
	moves []protocol.Move
}

// drawSteadily runs twice, and once more as if on another day, to leave out the values that vary.
func (v Verifier) drawSteadily(ctx context.Context, s *scenario.Scenario, move mover) (*picture.Picture, error) {
	first, err := v.drawOnce(ctx, s, move)
	if err != nil {
		return nil, err
	}
	second, err := v.drawOnce(ctx, s, move)
	if err != nil {
		return nil, err
	}
	first.Steady(second)
	if anotherDay := s.OnAnotherDay(); anotherDay != nil {
		later, err := v.drawOnce(ctx, anotherDay, move)
		switch {
		case err == nil:
			first.Steady(later)
		case !errors.As(err, new(*Failure)): // the altered SQL need not run to its end
			return nil, err
		}
	}
	return first, nil
}

func (v Verifier) drawOnce(ctx context.Context, s *scenario.Scenario, move mover) (*picture.Picture, error) {
	overdue := fmt.Errorf("the run for the picture did not end within %s; raise --timeout", v.Deadline)
	ctx, cancel := context.WithTimeoutCause(ctx, v.Deadline, overdue)
	defer cancel()
	var frames []protocol.Frame
	keep := func(frame protocol.Frame) { frames = append(frames, frame) }
	outputs := make([]transcript.Output, len(s.Steps))
	r, err := run.Start(ctx, s, run.Options{
		Pool: v.Pool, Patience: 2 * v.Deadline, HasGates: slices.ContainsFunc(move.moves, run.NeedsGates),
		OnStep:  func(_, i int, output transcript.Output) { outputs[i] = output },
		Options: stage.Options{WatchLocks: true, WatchTables: move.moves != nil, Emit: keep},
	})
	if err != nil {
		return nil, failureAt(ctx, s.Line, err, overdue)
	}
	defer r.Close()
	if err := r.Stage().PublishTables(ctx); err != nil {
		return nil, failureAt(ctx, s.Line, err, overdue)
	}
	drawn, err := move.play(ctx, r, outputs)
	if err != nil {
		return nil, failureAt(ctx, s.Line, err, overdue)
	}
	drawn.Frames = frames
	return picture.New(drawn), nil
}
