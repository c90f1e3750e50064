// Package record runs a program against a sandbox, and writes what it did as a scenario.
package record

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"lockstep/server/check/verify"
	"lockstep/server/engine/program"
	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/proxy"
)

const (
	// MaxSteps is how many are kept. Past it the program runs on unrecorded.
	MaxSteps = 5000
	// stopPatience is how long a program has to act on a signal.
	stopPatience = 5 * time.Second
)

// Job is one program to record.
type Job struct {
	Verifier verify.Verifier
	// Scenario has the setup, and no steps.
	Scenario *scenario.Scenario
	Command  []string
	// Options say where its input and output go.
	Options program.Options
	// Stop gives a signal for the program. It is killed if it does not exit soon after.
	Stop <-chan syscall.Signal
}

// Recording is what a program did.
type Recording struct {
	// Draft has no steps if the program sent no statement.
	Draft    *run.Draft
	Mistakes []run.Mistake
	// Failure is how the program failed, or empty.
	Failure string
	// Cutoff says why the draft ends before the program did, or is empty. Gaps say what else it lacks.
	Cutoff string
	Gaps   []string
}

// Run returns once the program has exited, and its connections have closed. A setup that fails gives a *scenario.Error.
func (j Job) Run(ctx context.Context) (*Recording, error) {
	overdue := fmt.Errorf("it did not end within %s; raise --timeout", j.Verifier.Deadline)
	setupCtx, cancel := context.WithTimeoutCause(ctx, j.Verifier.Deadline, overdue)
	defer cancel()
	r, err := run.Start(setupCtx, j.Scenario, run.Options{Pool: j.Verifier.Pool, Use: run.Live, Patience: j.Verifier.Deadline})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	server := proxy.NewServer(proxy.Loopback, 0)
	defer server.Close()
	login, err := server.NewLogin(r.Stage())
	if err != nil {
		return nil, err
	}
	j.Options.Environment, j.Options.OnExit = login.Environment(), r.Stage().Wake
	running, err := program.Start(j.Command, j.Options)
	if err != nil {
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	defer running.End()
	s := &session{Job: j, program: running, clients: &run.Clients{Run: r, Login: login, IsLazy: true}}
	s.clients.OnFull = func() {
		s.cutOff(fmt.Sprintf("The recording ends where the program used more than %d connections.", scenario.MaxSessions))
	}
	// From here on, a signal is the program's to act on.
	if err := s.follow(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	s.cutOff("")
	s.Mistakes, s.Failure = r.Mistakes(), running.Failure()
	return &s.Recording, nil
}

// session is a recording under way.
type session struct {
	Job
	program *program.Program
	clients *run.Clients
	Recording
}

// cutOff ends the draft, unless it has ended.
func (s *session) cutOff(reason string) {
	if r := s.clients.Run; s.Draft == nil {
		s.Draft, s.Cutoff, s.Gaps, s.clients.IsUnlogged = r.Draft(), reason, r.Gaps(), true
		s.Draft.DropIdleQuits()
	}
}

func (s *session) follow(ctx context.Context) error {
	r := s.clients.Run
	var kill, giveUp <-chan time.Time
	for {
		hasExited := s.program.HasExited()
		if err := s.work(ctx); err != nil {
			return err
		}
		if hasExited && s.clients.AreGone() {
			return nil
		}
		if hasExited && giveUp == nil {
			s.program.End()
			giveUp = time.After(s.Verifier.Deadline)
		}
		select {
		case <-r.Stage().News():
		case signal := <-s.Stop:
			s.program.Signal(signal)
			kill = time.After(stopPatience)
		case <-kill:
			s.program.End()
		case <-giveUp:
			s.cutOff(fmt.Sprintf("The recording ends %s after the program did, with a connection still open or at work.", s.Verifier.Deadline))
			return nil
		case <-r.Stopped():
			return stage.ErrServerStopped
		}
	}
}

// work does all that can be done now.
func (s *session) work(ctx context.Context) error {
	r := s.clients.Run
	for {
		if err := r.Advance(ctx); err != nil {
			return err
		}
		if r.Moves() >= MaxSteps && r.Stage().Pace() >= stage.Still {
			s.cutOff(fmt.Sprintf("The recording ends after %d steps; the program ran on.", MaxSteps))
		}
		hasWorked, err := s.clients.Serve(ctx)
		if !hasWorked || err != nil && !errors.As(err, new(run.Refusal)) {
			return err
		}
	}
}
