package picture

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

// Decode reads the frames that a picture shows, and passes over the others.
func Decode(encoded []json.RawMessage) ([]protocol.Frame, error) {
	decoders := map[string]func([]byte) (protocol.Frame, error){
		"statement": decodeAs[protocol.Statement], "result": decodeAs[protocol.Result], "error": decodeAs[protocol.Error],
		"notice": decodeAs[protocol.Notice], "echo": decodeAs[protocol.Echo], "skipped": decodeAs[protocol.Skipped],
		"notification": decodeAs[protocol.Notification], "served": decodeAs[protocol.Served], "waiting": decodeAs[protocol.Waiting],
		"running": decodeAs[protocol.Running], "paused": decodeAs[protocol.Paused], "resumed": decodeAs[protocol.Resumed],
		"sessions": decodeAs[protocol.Sessions], "locks": decodeAs[protocol.Locks], "tables": decodeAs[protocol.Tables],
	}
	var frames []protocol.Frame
	for i, text := range encoded {
		var head struct{ Type string }
		if err := json.Unmarshal(text, &head); err != nil {
			return nil, fmt.Errorf("frame %d is no object with a type", i+1)
		}
		decode := decoders[head.Type]
		if decode == nil {
			continue
		}
		frame, err := decode(text)
		if err != nil {
			return nil, fmt.Errorf("frame %d is not a well-formed %s frame", i+1, head.Type)
		}
		frames = append(frames, frame)
	}
	return frames, nil
}

func decodeAs[F protocol.Frame](text []byte) (protocol.Frame, error) {
	var frame F
	err := json.Unmarshal(text, &frame)
	return frame, err
}

// Check says why a run that a client has sent cannot be drawn. The engine's own runs need no check.
func (run Run) Check() error {
	const maxFrames = 20_000
	if len(run.Frames) > maxFrames {
		return fmt.Errorf("a run of more than %d frames is not drawn", maxFrames)
	}
	names := run.sessionNames()
	if len(names) > scenario.MaxSessions {
		return fmt.Errorf("a picture has at most %d sessions", scenario.MaxSessions)
	}
	for _, name := range names {
		if !scenario.IsSessionName(name) {
			return fmt.Errorf("%.70q is not the name of a session", name)
		}
	}
	if run.Finding != nil && len(run.Finding.Turns) > maxSteps || slices.ContainsFunc(run.Frames, isOversized) {
		return errors.New("the run has more turns, sessions or locks in one place than a server sends")
	}
	return nil
}

// isOversized finds the lists that each step reads again.
func isOversized(frame protocol.Frame) bool {
	const maxRequests = 1000 // those of a server and its standby
	switch f := frame.(type) {
	case protocol.Sessions:
		return len(f.Sessions) > scenario.MaxSessions
	case protocol.Locks:
		requests := 0
		for _, lock := range f.Locks {
			requests += max(1, len(lock.Holders))
			if len(lock.ID)+len(lock.Name) > maxTextBytes/4 {
				return true
			}
		}
		return requests > maxRequests
	}
	return false
}

// sessionNames stops at one too many.
func (run Run) sessionNames() (names []string) {
	add := func(name string) {
		if len(names) <= scenario.MaxSessions && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, session := range run.Sessions {
		add(session.Name)
	}
	for _, frame := range run.Frames {
		if origin, hasOrigin := originOf(frame); hasOrigin {
			add(origin.Session)
		}
	}
	return names
}

func originOf(frame protocol.Frame) (origin protocol.Origin, hasOrigin bool) {
	switch f := frame.(type) {
	case protocol.Notification:
		return protocol.Origin{Session: f.Session}, true
	case interface{ From() protocol.Origin }:
		return f.From(), true
	}
	return origin, false
}
