package httpd

import (
	"context"
	"errors"
	"log/slog"

	"lockstep/server/check/verify"
	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/live"
	"lockstep/server/live/recordings"
	"lockstep/server/protocol"
	courses "lockstep/server/site/course"
	"lockstep/server/site/lesson"
	"lockstep/server/site/library"
)

// lessonOf is a scenario as its page shows it here. One that this server cannot run has its shipped recording, if any.
func (s *Server) lessonOf(c *courses.Course, entry *library.Entry, part int) *lesson.Lesson {
	l := c.Lesson(entry, part, s.options.Base)
	if l.Unmet = run.Unmet(entry.Part(part), s.options.Pool.Installation); l.Unmet != "" {
		l.Recording = recordings.Of(entry.Part(part))
	}
	return l
}

// canFinish is false for a file that cannot be read, or whose last part can be neither run nor played here.
func (s *Server) canFinish(id string) bool {
	entry := s.snapshot.Load().Course.Library.Find(id)
	if entry == nil || entry.File == nil {
		return false
	}
	last := entry.Part(len(entry.File.Scenarios))
	return run.Unmet(last, s.options.Pool.Installation) == "" || recordings.Of(last) != nil
}

// recordingOf is a run for visitors to watch while they wait in line. It has no frames if there is none to show.
// Recordings are made one at a time, on a sandbox beyond the limit.
func (s *Server) recordingOf(ctx context.Context, files *snapshot, subject *scenario.Scenario) protocol.Recording {
	select {
	case s.recording <- struct{}{}:
		defer func() { <-s.recording }()
	case <-ctx.Done():
		return protocol.Recording{}
	}
	if known, isKnown := files.recordings[subject]; isKnown || subject.Challenge != nil {
		return known
	}
	// The next in line will want it, even if this visitor leaves.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), verify.DefaultDeadline)
	defer cancel()
	frames, err := live.Record(ctx, s.options.Pool, subject)
	if _, doesNotHold := errors.AsType[*verify.Failure](err); err != nil && !doesNotHold {
		// The fault is not the scenario's, so the next visitor tries again.
		slog.Warn("a scenario could not be recorded", "error", err)
		return protocol.Recording{}
	}
	files.recordings[subject] = protocol.Recording{Frames: frames}
	return files.recordings[subject]
}
