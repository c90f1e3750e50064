package live

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lockstep/server/check/verify"
	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

// copy answers with the run so far as a file. Its output comes from a run of its own, on another goroutine.
func (s *server) copy(ctx context.Context, op protocol.Op) error {
	draft := s.Draft()
	if len(draft.Steps) == 0 {
		return protocol.Refused{Message: "nothing has run yet; run a statement first"}
	}
	if s.copiesAsked.Load() == maxCopies {
		return protocol.Refused{Message: "copies of this run are still being made; ask again when they are done"}
	}
	if len(s.queue.entries) > 0 {
		draft.Notes = append(draft.Notes, "What is still queued has not run, and is left out.")
	}
	// may_crash cannot name a session that has no step.
	copied := *s.Scenario
	copied.MayCrash = slices.DeleteFunc(slices.Clone(copied.MayCrash), func(name string) bool {
		return !slices.ContainsFunc(draft.Steps, func(step run.DraftStep) bool { return step.Session == name })
	})
	head := copied.FrontMatter()
	if len(draft.Notes) > 0 {
		head += strings.Join(draft.Notes, " ") + "\n\n"
	}
	if len(s.Scenario.Setup) > 0 {
		head += s.Scenario.SetupBlock() + "\n"
	}
	if len(head) > scenario.MaxFileBytes {
		return protocol.Refused{Message: "with the files that its setup includes, a copy would be larger than 1 MiB; share the page's address"}
	}
	s.copiesAsked.Add(1)
	s.tasks.Go(func() {
		defer s.copiesAsked.Add(-1)
		s.copying.Lock()
		defer s.copying.Unlock()
		text, err := verify.Verifier{Pool: s.options.Pool, Deadline: verify.DefaultDeadline}.Copy(ctx, head, draft)
		answer := protocol.Markdown{ID: op.ID, Text: text, Notes: draft.Notes}
		if failure, ok := errors.AsType[*verify.Failure](err); ok {
			answer.Problem = "line " + failure.Error()
		} else if err != nil {
			op.Reply(protocol.Refused{ID: op.ID, Message: "the copy could not be made: " + RefusalOf(err).Message})
			return
		}
		op.Reply(answer)
	})
	return nil
}
