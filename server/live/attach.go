package live

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/script"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

var (
	errCannotAttach = protocol.Refused{Message: "no client can connect to this run"}
	errNotAttached  = protocol.Refused{Message: "no client can connect yet; send attach first"}
	errWouldDetach  = protocol.Refused{
		Message: "pausing inside a statement or moving the clock takes another server, which would disconnect your client; close it first",
	}
)

// attach gives the run a password, unless it has one.
func (s *server) attach(ctx context.Context, op protocol.Op) error {
	if s.options.Proxy == nil {
		return errCannotAttach
	}
	if s.clients == nil {
		s.Stage().DismissAhead(ctx) // the clients may need their places
		login, err := s.options.Proxy.NewLogin(s.Stage())
		if err != nil {
			return protocol.Refused{Message: fmt.Sprintf("the port for clients cannot be opened (%v); the operator can set --attach-addr", err)}
		}
		s.clients = &run.Clients{Run: s.Run, Login: login, Allow: s.allow}
	}
	login := s.clients.Login
	attached := protocol.Attached{
		ID: op.ID, Port: login.Address.Port, User: sandbox.LearnerRole, Password: login.Password, Database: sandbox.Database,
		IsLocal: login.Address.IP.IsLoopback(),
	}
	if !login.Address.IP.IsUnspecified() {
		attached.Host = login.Address.IP.String()
	}
	op.Reply(attached)
	return nil
}

// allow holds a client's step to the limits of a typed one, so that the run can be replayed.
func (s *server) allow(sql string) error {
	switch {
	case s.turns >= maxTurns:
		return errTooManySteps
	case len(sql) > maxTypedBytes:
		return fmt.Errorf("a statement with its values is longer than %d KiB; send less at a time", maxTypedBytes>>10)
	case s.options.AllowStep != nil:
		return s.options.AllowStep(sql)
	}
	return nil
}

// moveClients lets the password reach a run that has started again.
func (s *server) moveClients() {
	if s.clients != nil {
		s.clients.Login.Aim(s.Stage())
		s.clients = &run.Clients{Run: s.Run, Login: s.clients.Login, Allow: s.allow, HoldsNew: s.clients.HoldsNew}
		s.publishedClients.HoldsNew = false // a room's history starts again
	}
}

// closeLogin also tells whoever goes on watching a room's run.
func (s *server) closeLogin() {
	if s.clients != nil {
		s.clients.Login.Close()
		s.clients = &run.Clients{}
		s.publishClients()
	}
}

func (s *server) hasClients() bool { return s.clients != nil && !s.clients.AreGone() }

// control carries out hold, release and pass.
func (s *server) control(op protocol.Op) error {
	if s.clients == nil {
		return errNotAttached
	}
	defer s.publishClients()
	if op.Op == "pass" {
		return s.clients.Pass(op.Session)
	}
	return s.clients.Hold(op.Session, op.Op == "hold")
}

// checkNotClient refuses what would put a statement between a client and its backend.
func (v *visit) checkNotClient(session string, inputs ...script.Input) error {
	isAboutEarlier := len(inputs) == 1 && inputs[0].IsAboutEarlier()
	if v.IsClient(session) && (!isAboutEarlier || v.Lane(session).IsAside() && !inputs[0].Is(script.Crash)) {
		return protocol.Refused{Message: session + ` is your own client's connection, and can take only \cancel or \crash from here`}
	}
	return nil
}

// serveClients lets an op go first, so that a busy client cannot keep it out. It reports whether it did anything.
func (s *server) serveClients(ctx context.Context) (bool, error) {
	if s.clients == nil || s.replay != nil {
		return false, nil
	}
	defer s.publishClients()
	if slices.ContainsFunc(s.backlog, s.mayRun) || slices.ContainsFunc(s.backlog, isStep) && s.Stage().Pace() < stage.Still {
		return false, nil
	}
	hasWorked, err := s.clients.Serve(ctx)
	s.isActive = s.isActive || hasWorked
	return hasWorked, s.answer(protocol.Op{}, err)
}

func isStep(op protocol.Op) bool { return op.Op == "step" || op.Op == "replay" }

func (s *server) publishClients() {
	now := s.clients.State()
	isFirst := s.publishedClients.Clients == nil && len(now.Clients) == 0 && !now.HoldsNew
	if !isFirst && !reflect.DeepEqual(now, s.publishedClients) {
		s.publishedClients = now
		s.options.Send(now)
	}
}
