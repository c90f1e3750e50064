package httpd

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"lockstep/server/format/scenario"
	"lockstep/server/httpd/admission"
	"lockstep/server/httpd/monitor"
	"lockstep/server/live"
	"lockstep/server/protocol"
)

const prepareInterval = 500 * time.Millisecond

// liveWork is live.Serve, a search or the import of a spec.
type liveWork func(context.Context, live.Options, <-chan protocol.Op) error

// privateRun gives one visitor the scenario that their socket's address names, and a recording of it if they must wait.
func (s *Server) privateRun(kind monitor.Kind, work liveWork) socketHandler {
	return func(ctx context.Context, on socket) error {
		files := s.snapshot.Load()
		subject, err := files.requestedScenario(on.request)
		if err != nil {
			return err
		}
		var recorder sync.WaitGroup
		defer recorder.Wait()
		startRecorder := sync.OnceFunc(func() {
			recorder.Go(func() {
				if recording := s.recordingOf(ctx, files, subject); recording.Frames != nil {
					on.send(recording)
				}
			})
		})
		send := func(frame protocol.Frame) {
			on.send(frame)
			if _, isInLine := frame.(protocol.InLine); isInLine && subject != nil {
				startRecorder()
			}
		}
		options := live.Options{Scenario: subject, WatchTables: on.request.URL.Query().Get("tables") == "1", Send: send}
		return s.withSlot(kind, work)(ctx, s.clientOf(on.request), options, on.ops)
	}
}

// withSlot makes the client wait in line for one of the server's sandboxes before the work starts.
func (s *Server) withSlot(kind monitor.Kind, work liveWork) func(context.Context, netip.Addr, live.Options, <-chan protocol.Op) error {
	return func(ctx context.Context, client netip.Addr, options live.Options, ops <-chan protocol.Op) error {
		run := s.monitor.Follow(kind, client)
		options.Send = run.Watch(options.Send)
		ticket, err := s.gate.Enter(ctx, client, options.Sandboxes(), func(place int) { options.Send(protocol.InLine{Place: place}) })
		if _, isOverLimit := errors.AsType[admission.PerClientError](err); isOverLimit {
			run.Met(monitor.PerClient)
		}
		if err != nil {
			return err
		}
		defer ticket.Leave()
		options.Resize, options.Parsing = ticket.Resize, s.parsing
		options.Pool, options.Proxy, options.IdleAfter = s.options.Pool, s.proxy, s.options.Limits.Idle
		run.Start()
		err = work(ctx, options, ops)
		run.End(ctx, err)
		return err
	}
}

// prepareForRooms has a server started ahead for each learner in a room, as far as there are free places.
func (s *Server) prepareForRooms(ctx context.Context) {
	for tick := time.Tick(prepareInterval); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		s.options.Pool.Expect(min(s.rooms.Expected(), s.gate.Slots-s.gate.State().Taken))
	}
}

// requestedScenario is nil for an empty playground.
func (files *snapshot) requestedScenario(r *http.Request) (*scenario.Scenario, error) {
	id, part := r.URL.Query().Get("scenario"), requestedPart(r)
	entry := files.Course.Library.Find(id)
	switch {
	case id == "":
		return nil, nil
	case entry == nil:
		return nil, fmt.Errorf("there is no scenario %.200q", id)
	case entry.Err != nil:
		return nil, protocol.Refused{Message: entry.Err.Message, Line: entry.Err.Line}
	case entry.Part(part) == nil:
		return nil, fmt.Errorf("part must be a number from 1 to %d", len(entry.File.Scenarios))
	}
	return entry.Part(part), nil
}
