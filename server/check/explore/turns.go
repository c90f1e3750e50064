package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lockstep/server/engine/psql"
	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// cancelPatience is how long a statement gets to act on \cancel.
const cancelPatience = 5 * time.Second

// whoHasATurn first takes the steps that are no turns. If all must wait, it lets a timeout fire.
func (p *player) whoHasATurn(ctx context.Context) (candidates []choice, isAfterTimeout bool, err error) {
	p.turn = turn{}
	if err := p.awaitPrograms(ctx, false); err != nil {
		return nil, false, err
	}
	for _, session := range p.scenario.Sessions {
		if hasTurn, err := p.reachTurn(ctx, session.Name); err != nil {
			return nil, false, err
		} else if hasTurn {
			candidates = append(candidates, choice{session: session.Name})
		}
	}
	if len(candidates) > 0 {
		return append(p.withoutPollers(candidates), p.possibleCrashes()...), false, nil
	}
	if len(p.waiters()) == 0 && !p.haveExited() {
		if err := p.awaitPrograms(ctx, true); err != nil {
			return nil, false, err
		}
	} else if hasEnded, err := p.sitOutAWait(ctx); !hasEnded {
		return p.possibleCrashes(), false, err
	}
	candidates, _, err = p.whoHasATurn(ctx)
	return candidates, true, err
}

func (p *player) reachTurn(ctx context.Context, name string) (hasTurn bool, err error) {
	if p.sessions[name].hasCrashed {
		return false, nil
	}
	if p.options.programs != nil {
		return p.run.Place(name) != nil || p.run.ClientStep(name) != nil, nil
	}
	for p.run.Place(name) == nil {
		next := p.run.NextStep(name)
		if canGoOn := next >= 0 && p.run.CanTake(name, p.scenario.Steps[next].Input) == nil; !canGoOn {
			return false, nil
		}
		if p.run.Lane(name).ReachesServer(p.scenario.Steps[next].Input) {
			break
		}
		if err := p.goOn(ctx, name); err != nil {
			return false, err
		}
	}
	return true, nil
}

// sitOutAWait waits for a statement that runs in the background, or for the nearest timeout.
func (p *player) sitOutAWait(ctx context.Context) (hasEnded bool, err error) {
	patience := func(name string) time.Duration {
		if p.run.Lane(name).IsRunning() {
			return cmp.Or(p.options.OrderTimeout, p.options.Timeout)
		}
		return p.run.PendingTimeout(name)
	}
	waiters := slices.DeleteFunc(p.waiters(), func(name string) bool { return patience(name) == 0 })
	slices.SortStableFunc(waiters, func(a, b string) int { return cmp.Compare(patience(a), patience(b)) })
	for _, name := range waiters {
		p.share.rest()
		before := len(p.run.Log())
		if err := p.play(ctx, protocol.Move{Session: name, SQL: `\wait`, WithinMS: patience(name).Milliseconds()}); err != nil {
			return false, err
		}
		if len(p.run.Log()) > before {
			return true, p.passPlaces(ctx)
		}
	}
	return false, nil
}

// waiters are the sessions that wait, or run in the background.
func (p *player) waiters() (names []string) {
	for _, session := range p.scenario.Sessions {
		if p.run.IsBusy(session.Name) {
			names = append(names, session.Name)
		}
	}
	return names
}

// take plays one turn. A statement that nobody else can notice, such as BEGIN, shares it with the next.
func (p *player) take(ctx context.Context, c choice) error {
	p.order.choices, p.order.Turns = append(p.order.choices, c), append(p.order.Turns, c.session)
	p.turn = turn{choice: c, isOpaque: !p.isTracing}
	if c.isCrash {
		return p.crash(ctx, c.session)
	}
	at := p.sessions[c.session]
	defer func() { at.hasBegun = true }()
	hadSteps := p.lanesWithSteps()
	for goesOn := true; goesOn; {
		err := p.goOn(ctx, c.session)
		if err == nil {
			goesOn, err = p.sharesTurn(ctx, c.session)
		}
		if err != nil {
			return err
		}
	}
	return p.endClientTurn(ctx, hadSteps)
}

// sharesTurn reports whether the session's next step belongs to the turn of its last.
func (p *player) sharesTurn(ctx context.Context, name string) (bool, error) {
	if !p.isUnnoticed(name) {
		return p.goesOnFromParse(ctx, name)
	}
	if err := p.awaitPrograms(ctx, false); err != nil {
		return false, err
	}
	return p.reachTurn(ctx, name)
}

func (p *player) isUnnoticed(name string) bool {
	at := p.sessions[name]
	return p.depth.isReduced && at.isInert && at.step.CountStatements() == 1 && !at.isUntraced &&
		!p.run.IsBusy(name) && !p.isBeforeFirstCrash(name)
}

// goOn sends the session's next step, or lets it go on from its pause.
func (p *player) goOn(ctx context.Context, name string) error {
	move := protocol.Move{Session: name}
	if p.run.Place(name) != nil {
		move.SQL = cmp.Or(p.depth.nextStop(), script.BeforeRepeat).GoOn().Text
	} else if p.run.IsClient(name) {
		return p.sendClientStep(ctx, name)
	} else if step := p.scenario.Steps[p.run.NextStep(name)]; step.Is(script.Endretry) {
		move.Pause = run.PauseFor(cmp.Or(p.depth.nextStop(), script.BeforeRepeat))
	} else if !step.GoesOn() {
		move.Pause = run.PauseFor(p.depth.nextStop())
	}
	if err := p.play(ctx, move); err != nil {
		return err
	}
	return p.passPlaces(ctx)
}

func (p *player) play(ctx context.Context, move protocol.Move) error {
	reachesServer, from := true, p.run.Place(move.Session)
	if next := p.run.NextStep(move.Session); move.SQL == "" && next >= 0 {
		reachesServer = p.beginStep(p.scenario.Steps[next])
	} else if added, isPaused := p.run.Lane(move.Session).PausedBefore(); isPaused && !move.IsByItself() {
		p.beginAddedStep(move.Session, added)
	}
	before, errorsBefore := map[string]*protocol.Wait{}, len(p.order.Errors)
	for _, name := range p.waiters() {
		if wait := p.run.Lane(name).Wait(); wait != nil {
			before[name] = wait
		}
	}
	moves := p.run.Moves()
	err := p.run.Play(ctx, move)
	if err != nil {
		return err
	}
	if process := p.processOf(move.Session); process != nil {
		p.stir(process)
		reachesServer = p.run.Moves() > moves || move.IsByItself()
	}
	woken := p.wokenSince(before)
	p.noteRace(woken, before, errorsBefore)
	if !move.IsByItself() {
		p.noteEarlyTimeouts(move.Session, p.order.Errors[errorsBefore:])
	}
	if !p.isTracing || !reachesServer {
		return nil
	}
	err = p.trace(ctx, move.Session, from)
	for _, name := range woken {
		err = cmp.Or(err, p.trace(ctx, name, nil))
	}
	return err
}

func (p *player) beginStep(step scenario.Step) (reachesServer bool) {
	at, lane := p.sessions[step.Session], p.run.Lane(step.Session)
	if p.run.Patience = cancelPatience; step.Is(script.Wait) {
		p.run.Patience = p.run.PendingTimeout(step.Session)
	}
	reachesServer = lane.ReachesServer(step.Input)
	if reachesServer && !lane.IsBusy() {
		at.step, at.statement, at.isPastBound = step, statement{}, false
	}
	if reachesServer && step.Is(script.Advance) {
		p.turn.write(clock, "")
		return false // its session has done nothing
	}
	if reachesServer {
		p.noteCommands(at, step.Input)
	}
	return reachesServer
}

// beginAddedStep is beginStep for one that a retry repeats, and for the disconnect that ON_ERROR_STOP makes.
func (p *player) beginAddedStep(name string, added psql.AddedStep) {
	at := p.sessions[name]
	at.statement, at.isPastBound = statement{}, false
	if added.Index != nil {
		at.step = p.scenario.Steps[*added.Index]
	}
	p.noteCommands(at, added.Input)
}

func (p *player) noteCommands(at *progress, input script.Input) {
	isCommand := func(action script.Action) bool { return !action.Sends() && !action.Verb.IsLocal() }
	if !input.Is(script.Quit) && slices.ContainsFunc(input.Actions, isCommand) {
		p.turn.isOpaque, at.isUntraced = true, true
	}
}

// describeHang says what the order under way is held up by.
func (p *player) describeHang(limit time.Duration) string {
	if silence := p.describeSilence(); silence != "" {
		return fmt.Sprintf("after %s, %s", limit.Round(time.Millisecond), silence)
	}
	if p.run == nil || len(p.order.Turns) == 0 && p.processes == nil {
		return fmt.Sprintf("the setup did not end within %s", limit)
	}
	text := fmt.Sprintf("the order %s did not end within %s", abridged(p.run.Turns()), limit.Round(time.Millisecond))
	if p.order.isOver {
		return text + ", held up by a claim's query"
	}
	for _, name := range p.waiters() {
		if step := p.sessions[name].step; p.run.Place(name) == nil {
			return fmt.Sprintf("%s, held up by %s", text, cite(step.Line, step.Headline()))
		}
	}
	return text
}

// abridged leaves out the end of an order that has gone round and round.
func abridged(turns []string) string {
	const shownTurns = 60
	if len(turns) > shownTurns {
		turns = append(turns[:shownTurns:shownTurns], "…")
	}
	return strings.Join(turns, " ")
}
