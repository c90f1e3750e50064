package importer

import (
	"context"
	"fmt"
	"slices"

	"lockstep/server/check/isolation"
	"lockstep/server/engine/run"
	"lockstep/server/format/capture"
	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// player sends a capture's steps, and keeps what each gave.
type player struct {
	kind capture.Kind
	// at is the step that it has reached.
	at capture.Place
	// sent has every step so far, and played those whose output is compared.
	sent   []capture.Step
	played []*outcome
	// latest is each session's last step, to which its events belong.
	latest map[string]*outcome
	notes  []string
}

// outcome is a step and what came of it.
type outcome struct {
	capture.Step
	// index is its place in the order that was asked for.
	index  int
	events []protocol.Frame
	// woken is what other sessions gave during the step. One file for all windows may show that under it.
	woken     []protocol.Frame
	hasWaited bool
}

func (p *player) see(event protocol.Frame) {
	own, hasOrigin := event.(interface{ From() protocol.Origin })
	if !hasOrigin || p.latest[own.From().Session] == nil {
		return
	}
	o, isOutput := p.latest[own.From().Session], false
	switch e := event.(type) {
	case protocol.Waiting:
		o.hasWaited = true
	case protocol.Error:
		isOutput, o.hasWaited = true, o.hasWaited || len(e.Cycle) > 0
	case protocol.Result:
		isOutput = true
	case protocol.Echo:
		isOutput = !e.IsTiming
	}
	if !isOutput {
		return
	}
	o.events = append(o.events, event)
	if current := p.latest[p.sent[len(p.sent)-1].Session]; current != nil && current != o {
		current.woken = append(current.woken, event)
	}
}

// play holds a step back while its session waits, as psql does with what is typed ahead.
func (p *player) play(ctx context.Context, r *run.Run, order []capture.Step) error {
	p.sent, p.played, p.latest, p.notes = nil, nil, map[string]*outcome{}, nil
	var pending []*outcome
	for i, step := range order {
		pending = append(pending, &outcome{Step: step, index: i})
	}
	for len(pending) > 0 {
		at := nextReady(r, pending)
		if at < 0 {
			if err := p.endWait(ctx, r, pending[0].Session); err != nil {
				return err
			}
			at = 0
		}
		if first := pending[0]; at > 0 && p.notes == nil {
			const note = "%s still waits when its step at %s is due. Such steps are held back until the wait is over."
			p.notes = append(p.notes, fmt.Sprintf(note, first.Session, first.Place))
		}
		if err := p.send(ctx, r, pending[at]); err != nil {
			return err
		}
		pending = slices.Delete(pending, at, at+1)
	}
	for _, session := range r.Scenario.Sessions {
		if err := isolation.AwaitTimeout(ctx, r, session.Name); err != nil {
			return err
		}
	}
	return nil
}

// nextReady finds the first step that its session can take now, or gives -1.
func nextReady(r *run.Run, pending []*outcome) int {
	var passed []string
	for i, o := range pending {
		if slices.Contains(passed, o.Session) {
			continue
		}
		if !r.IsBusy(o.Session) || o.GivesUp || o.is(script.Wait, script.Cancel, script.Crash) {
			return i
		}
		passed = append(passed, o.Session)
	}
	return -1
}

func (o *outcome) is(verbs ...script.Verb) bool {
	inputs, _ := script.Split(o.SQL)
	return len(inputs) == 1 && inputs[0].Is(verbs...)
}

func (p *player) send(ctx context.Context, r *run.Run, o *outcome) error {
	p.at, p.sent = o.Place, append(p.sent, o.Step)
	if o.GivesUp {
		return p.endWait(ctx, r, o.Session)
	}
	if earlier := p.latest[o.Session]; earlier != nil && earlier.SharesOutput {
		o.events = earlier.events
	}
	p.latest[o.Session] = o
	if !o.is(script.Crash, script.Quit, script.Connect) {
		p.played = append(p.played, o)
	}
	return r.Play(ctx, protocol.Move{Session: o.Session, SQL: o.SQL})
}

// endWait cancels a wait that no timeout ends.
func (p *player) endWait(ctx context.Context, r *run.Run, session string) error {
	if err := isolation.AwaitTimeout(ctx, r, session); err != nil || !r.IsBusy(session) {
		return err
	}
	p.notes = append(p.notes, fmt.Sprintf(`The wait of %s at %s is ended with \cancel.`, session, p.latest[session].Place))
	return r.Play(ctx, protocol.Move{Session: session, SQL: `\cancel`})
}
