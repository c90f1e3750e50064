package isolation

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"lockstep/server/check/verify"
	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/format/spec"
	"lockstep/server/protocol"
)

// Imported is a scenario file that an import has made.
type Imported struct {
	Markdown string
	// Notes say where it departs from its source. The Markdown has them too.
	Notes []string
	// IsDraft is true if the source holds too little to run, so that the file does not verify yet.
	IsDraft bool
}

// Import writes the permutation as a scenario that it has seen verify.
// The error is a *Fault if the permutation cannot be carried over.
func Import(ctx context.Context, c *spec.Choice, verifier verify.Verifier, title string) (Imported, error) {
	t := translate(c.Spec, c.Permutation)
	if t.fault != nil {
		return Imported{}, t.fault
	}
	draft, err := t.play(ctx, verifier)
	if err != nil {
		return Imported{}, err
	}
	text, err := verifier.Copy(ctx, t.head(c, title), draft)
	if failure, ok := errors.AsType[*verify.Failure](err); ok {
		const format = "permutation %d gives no scenario that verifies, perhaps because its sessions race: %s"
		err = spec.FaultAt(c.Permutation[0].Line, format, c.Number, failure.Message)
	}
	return Imported{Markdown: text, Notes: t.notes}, err
}

var punctuation = regexp.MustCompile("[\\\\`*\\[\\]<>&#~|]|\\b_|_\\b")

// AsProse keeps text from being read as Markdown.
func AsProse(text string) string { return punctuation.ReplaceAllString(printable(text), `\$0`) }

// head is the file up to its steps.
func (t *translation) head(c *spec.Choice, title string) string {
	head := fmt.Sprintf("%s# %s\n\n", t.outline.FrontMatter(), AsProse(title))
	head += fmt.Sprintf("Permutation %d of an isolation spec: %s\n\n", c.Number, AsProse(c.Permutation.String()))
	for _, note := range t.notes {
		head += AsProse(note) + "\n\n"
	}
	if len(t.outline.Setup) > 0 {
		head += t.outline.SetupBlock() + "\n"
	}
	return head
}

// play runs the translation once. Where a spec stalls until a wait ends by itself, a scenario says \wait,
// and only a run can tell where that is.
func (t *translation) play(ctx context.Context, verifier verify.Verifier) (*run.Draft, error) {
	overdue := spec.FaultAt(1, "the setup has not ended after %s", verifier.Deadline)
	ctx, cancel := context.WithTimeoutCause(ctx, verifier.Deadline, overdue)
	defer cancel()
	t.last = map[string]move{}
	r, err := run.Start(ctx, &t.outline, run.Options{Pool: verifier.Pool, Use: run.Live, Options: stage.Options{Emit: t.see}})
	if failed, ok := errors.AsType[*scenario.Error](err); ok {
		message := strings.TrimSuffix(failed.Message, "; "+run.SuperuserAdvice) // a spec has advice of its own
		return nil, &spec.Fault{Line: failed.Line, Message: message, NeedsSuperuser: failed.Code == insufficientPrivilege}
	} else if err != nil {
		return nil, err
	}
	defer r.Close()
	for _, moves := range [][]move{t.moves, t.endingMoves} {
		if at, err := t.playAll(ctx, r, moves); errors.Is(err, overdue) {
			return nil, spec.FaultAt(at.Line, "%s cannot be carried over: the run has not got past it after %s", at.what, verifier.Deadline)
		} else if err != nil {
			return nil, err
		}
	}
	return r.Draft(), nil
}

// playAll leaves no session waiting. With an error it gives the move that it had reached.
func (t *translation) playAll(ctx context.Context, r *run.Run, moves []move) (move, error) {
	for _, m := range moves {
		if err := endWait(ctx, r, m, "is sent to a session that still waits for"); err != nil {
			return m, err
		}
		t.last[m.Session] = m
		if err := r.Play(ctx, m.Move); errors.As(err, new(run.Refusal)) {
			return m, spec.FaultAt(m.Line, "%s cannot be carried over: a scenario would not read it as one step", m.what)
		} else if err != nil {
			return m, err
		}
	}
	for _, session := range t.outline.Sessions {
		if err := endWait(ctx, r, t.last[session.Name], "is left waiting for"); err != nil {
			return t.last[session.Name], err
		}
	}
	return move{}, nil
}

// AwaitTimeout lets a timeout or a signal end the session's wait, if one is pending.
func AwaitTimeout(ctx context.Context, r *run.Run, session string) error {
	const patience = 10 * time.Second
	if within := min(r.PendingTimeout(session), patience); within > 0 && r.IsBusy(session) {
		return r.Play(ctx, protocol.Move{Session: session, SQL: `\wait`, WithinMS: within.Milliseconds()})
	}
	return nil
}

// endWait gives a fault unless the wait of the move's session ends by itself.
func endWait(ctx context.Context, r *run.Run, m move, trouble string) error {
	if err := AwaitTimeout(ctx, r, m.Session); err != nil {
		return err
	}
	if blockers := r.Blockers(m.Session); blockers != nil {
		return spec.FaultAt(m.Line, "this permutation cannot finish: %s %s %s; choose another", m.what, trouble, strings.Join(blockers, " and "))
	}
	return nil
}

func (t *translation) see(event protocol.Frame) {
	failure, _ := event.(protocol.Error)
	if len(failure.Cycle) > 0 {
		t.note("The victim of a deadlock here is the session that closes the cycle. In the spec it is the first whose deadlock_timeout runs out.")
	}
	if failure.Code == insufficientPrivilege {
		t.note("Permission is denied in %s, perhaps because the spec was written for a superuser.", t.last[failure.Session].what)
	}
}
