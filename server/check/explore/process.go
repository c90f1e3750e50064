package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lockstep/server/engine/program"
	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/proxy"
	"lockstep/server/protocol"
)

const (
	// A program with several connections may send on another at any time. It is taken to have sent all that it will
	// once it has been quiet for so long and does not compute, or for longestQuiet whatever it does.
	shortQuiet, longestQuiet = 5 * time.Millisecond, 500 * time.Millisecond
	// listenerQuiet is the same for one that has sent LISTEN, and so may have nothing to send.
	listenerQuiet = 100 * time.Millisecond
	restPoll      = 2 * time.Millisecond
)

// process is a program in one order.
type process struct {
	Program
	running *program.Program
	output  program.Tail
	login   *proxy.Login
	// unnamed are the connections that have sent nothing yet, and lanes the sessions that it has had.
	unnamed     []*proxy.Client
	lanes       []string
	connections []*proxy.Client
	isDialing   bool
	// stirredAt is when it last sent or was told something. It is zero once it has come to rest.
	stirredAt       time.Time
	listens, isOver bool
	conduct
}

// launch starts the programs or, in a serial run, the next one.
func (p *player) launch() error {
	list := p.options.programs.list
	if p.sequence != nil {
		list = p.sequence[:len(p.processes)+1]
	}
	for _, next := range list[len(p.processes):] {
		login, err := p.options.programs.proxy.NewLogin(p.run.Stage())
		if err != nil {
			return err
		}
		started := &process{Program: next, login: login, stirredAt: time.Now()}
		started.history = history{}.and(next.Name)
		started.running, err = program.Start([]string{"/bin/sh", "-c", next.Command}, program.Options{
			Environment: append(login.Environment(), "LOCKSTEP_SESSION="+next.Name),
			Stdout:      &started.output, Stderr: &started.output, OnExit: p.run.Stage().Wake,
		})
		if err != nil {
			login.Close()
			return fmt.Errorf("cannot start %s: %w", next.Name, err)
		}
		p.processes = append(p.processes, started)
	}
	return nil
}

func (p *player) endProcesses() {
	for _, ended := range p.processes {
		ended.running.End()
		ended.login.Close()
	}
	p.processes = nil
}

// processOf is nil for a session that is no program's.
func (p *player) processOf(session string) *process {
	for _, candidate := range p.processes {
		if slices.Contains(candidate.lanes, session) {
			return candidate
		}
	}
	return nil
}

// awaitPrograms returns once each program waits for the database or has exited, having done for them all that is no turn.
// If mustAct, a program that listens is waited for too.
func (p *player) awaitPrograms(ctx context.Context, mustAct bool) error {
	for p.options.programs != nil {
		moves := p.run.Moves()
		if err := p.run.Settle(ctx); err != nil {
			return err
		}
		if p.run.Moves() > moves {
			p.turn.isOpaque = true // a timeout has fired, or a program has cancelled its statement
			if err := p.passPlaces(ctx); err != nil {
				return err
			}
		}
		areAtRest, hasWorked := true, false
		for _, process := range p.processes {
			hasExited, quiet := process.running.HasExited(), p.quietOf(process)
			hasServed, err := p.serve(ctx, process, quiet)
			if err != nil {
				return err
			}
			if hasServed {
				hasWorked, process.stirredAt = true, time.Now()
			}
			areAtRest = !hasServed && p.isAtRest(process, hasExited, quiet, mustAct) && areAtRest
		}
		switch count := len(p.processes); {
		case hasWorked:
			continue
		case areAtRest && count < len(p.sequence) && p.processes[count-1].isOver:
			if err := p.launch(); err != nil {
				return err
			}
			continue
		case areAtRest:
			return nil
		}
		select {
		case <-p.run.Stage().News():
		case <-time.After(restPoll):
		case <-p.run.Stopped():
			return stage.ErrServerStopped
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// serve does one thing for the program that no other can notice, and reports whether there was one.
func (p *player) serve(ctx context.Context, process *process, quiet time.Duration) (bool, error) {
	var arrivals []*proxy.Client
	arrivals, process.isDialing = process.login.Take()
	for _, arrival := range arrivals {
		arrival.Accept()
	}
	if process.connections = append(process.connections, arrivals...); len(process.connections) > 1 {
		p.options.programs.hasSeveral[process.Name] = true
	}
	process.unnamed = proxy.WithoutIdleLeavers(append(process.unnamed, arrivals...))
	speakers := slices.DeleteFunc(slices.Clone(process.unnamed), isSilent)
	for _, lane := range process.lanes {
		if isTurn, err := p.isClientTurn(ctx, lane); err != nil {
			return false, err
		} else if !isTurn {
			return true, p.run.Play(ctx, protocol.Move{Session: lane})
		}
	}
	if len(speakers) == 0 || p.options.programs.hasSeveral[process.Name] && quiet < shortQuiet {
		return len(arrivals) > 0, nil
	}
	// Connections that begin together are named by what they send, since which of them is the quicker is chance.
	slices.SortStableFunc(speakers, func(a, b *proxy.Client) int {
		return strings.Compare(a.Next(false).Input.Text, b.Next(false).Input.Text)
	})
	for _, connection := range speakers {
		p.addLane(process, connection)
	}
	process.unnamed = without(process.unnamed, speakers)
	return true, nil
}

func isSilent(connection *proxy.Client) bool {
	step := connection.Next(false)
	return step == nil || step.Kind == proxy.Quit
}

// isClientTurn is false only if the session has a step that can be taken at once.
func (p *player) isClientTurn(ctx context.Context, lane string) (bool, error) {
	step := p.run.ClientStep(lane)
	if !p.mayBeNoTurn(lane, step) || step.Kind == proxy.Housekeeping {
		return !p.mayBeNoTurn(lane, step), nil
	}
	p.sessions[lane].lastQuit = step
	holdsNothing, err := p.run.HoldsNothing(ctx, lane)
	return !holdsNothing, err
}

func (p *player) mayBeNoTurn(lane string, step *proxy.Step) bool {
	if step == nil {
		return false
	}
	return step.Kind == proxy.Housekeeping || step.Kind == proxy.Quit && !p.depth.isWatched && p.sessions[lane].lastQuit != step
}

func (p *player) addLane(process *process, connection *proxy.Client) {
	name := p.run.NameFor(process.Name)
	if !p.run.HasRoomFor(name) {
		p.order.noteFault(fmt.Sprintf("the programs use more than %d connections at once; make their pools smaller", scenario.MaxSessions), true)
		connection.Refuse(run.ErrTooManySessions.Error())
		return
	}
	p.run.AddClient(connection, name)
	if p.sessions[name] == nil {
		p.scenario.Sessions, process.lanes = append(p.scenario.Sessions, scenario.Session{Name: name}), append(process.lanes, name)
	}
	p.sessions[name] = &progress{isSerializable: p.depth.isSerializable}
}

// quietOf is how long the program has been quiet. It is 0 while the program, or the proxy on its behalf, is at work.
func (p *player) quietOf(process *process) time.Duration {
	quiet := time.Since(process.stirredAt)
	isProxyBusy := func() bool {
		return p.options.programs.proxy.IsLoggingIn() ||
			slices.ContainsFunc(process.connections, func(connection *proxy.Client) bool { return !connection.IsDrained() })
	}
	mayMatter := p.options.programs.hasSeveral[process.Name] || process.listens
	if quiet < longestQuiet && (quiet < shortQuiet || !mayMatter || isProxyBusy() || process.running.IsComputing() || isProxyBusy()) {
		return 0
	}
	return quiet
}

// isAtRest is told how things stood before the program's connections were last looked at.
func (p *player) isAtRest(process *process, hasExited bool, quiet time.Duration, mustAct bool) bool {
	isWaiting, isOpen := false, len(process.unnamed) > 0
	for _, lane := range process.lanes {
		step := p.run.ClientStep(lane)
		if p.mayBeNoTurn(lane, step) {
			return false // it has only just come
		}
		isWaiting = isWaiting || p.run.IsBusy(lane) || step != nil && step.Kind != proxy.Quit
		isOpen = isOpen || step == nil && p.run.IsClient(lane)
	}
	switch {
	case process.isDialing, slices.ContainsFunc(process.unnamed, func(connection *proxy.Client) bool { return !isSilent(connection) }):
		return false
	case isWaiting && p.options.programs.hasSeveral[process.Name] && quiet < shortQuiet:
		return false
	case isWaiting:
	case hasExited && !isOpen:
		p.noteExit(process)
	case !process.listens || mustAct || quiet < listenerQuiet:
		return false
	}
	process.stirredAt = time.Time{}
	return true
}

// haveExited reports whether every program has.
func (p *player) haveExited() bool {
	return !slices.ContainsFunc(p.processes, func(process *process) bool { return !process.isOver })
}

// describeSilence names the programs that an order is waiting for. It is empty if there are none.
func (p *player) describeSilence() string {
	var parts []string
	for _, process := range p.processes {
		hasTurn := slices.ContainsFunc(process.lanes, func(lane string) bool { return p.run.IsBusy(lane) || p.run.ClientStep(lane) != nil })
		switch {
		case process.isOver || hasTurn && process.stirredAt.IsZero():
		case len(process.connections) == 0:
			parts = append(parts, process.Name+" hangs, and has never connected"+process.lastWords())
		case !slices.ContainsFunc(process.lanes, p.run.IsBusy) && time.Since(process.stirredAt) > longestQuiet:
			parts = append(parts, process.Name+" hangs: it neither sends a statement nor exits"+process.lastWords())
		}
	}
	return strings.Join(parts, "; ")
}

func (process *process) lastWords() string {
	const maxLength = 200
	if gist := []rune(strings.Join(strings.Fields(process.output.Gist()), " ")); len(gist) > 0 {
		return fmt.Sprintf(" (it said: %s)", string(gist[:min(len(gist), maxLength)]))
	}
	return ""
}
