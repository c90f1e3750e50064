package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

const (
	maxTypedBytes = 256 << 10
	maxQueued     = 1000
)

// queue holds typed steps until their sessions can take them.
type queue struct {
	entries []queuedInput
	lastID  int
	// published is what the client was last told.
	published []protocol.Queued
}

type queuedInput struct {
	protocol.Queued
	input script.Input
}

func (q *queue) bytes() (total int) {
	for _, entry := range q.entries {
		total += len(entry.SQL)
	}
	return total
}

func (q *queue) publish(send func(protocol.Frame)) {
	now := make([]protocol.Queued, len(q.entries))
	for i, entry := range q.entries {
		now[i] = entry.Queued
	}
	if !slices.Equal(now, q.published) {
		q.published = now
		send(protocol.Queue{Queue: now})
	}
}

func readTyped(session, sql string) ([]script.Input, error) {
	switch {
	case !scenario.IsSessionName(session):
		return nil, protocol.Refused{Message: "send needs a session, whose name is 1 to 63 letters, digits and _"}
	case len(sql) > maxTypedBytes:
		return nil, protocol.Refused{Message: fmt.Sprintf("the text is longer than %d KiB; send less at a time", maxTypedBytes>>10)}
	case strings.Contains(sql, "\x00"):
		return nil, protocol.Refused{Message: "PostgreSQL cannot take a NUL character; remove it"}
	}
	inputs, fault := script.Split(scenario.WithUnixLineEnds(sql))
	if fault != nil {
		return nil, protocol.Refused{Message: fault.Message}
	}
	if len(inputs) == 0 {
		return nil, protocol.Refused{Message: "there is nothing to send; type a statement"}
	}
	return inputs, nil
}

func (q *queue) checkRoom(more int) error {
	if len(q.entries)+more > maxQueued || q.bytes() > maxTypedBytes {
		const format = "at most %d statements and %d KiB can be queued; send less at a time"
		return protocol.Refused{Message: fmt.Sprintf(format, maxQueued, maxTypedBytes>>10)}
	}
	return nil
}

func (q *queue) add(session string, inputs []script.Input) {
	for _, input := range inputs {
		q.lastID++
		q.entries = append(q.entries, queuedInput{protocol.Queued{ID: q.lastID, Session: session, SQL: input.Text}, input})
	}
}

func (v *visit) sendTyped(ctx context.Context, op protocol.Op) error {
	inputs, err := readTyped(op.Session, op.SQL)
	if err != nil {
		return err
	}
	if inputs[0], err = run.WithPause(inputs[0], op.Pause); err != nil {
		return err
	}
	if err := v.checkNotClient(op.Session, inputs...); err != nil {
		return err
	}
	refusal := v.CanTake(op.Session, inputs[0])
	if refusal != nil && (!op.Queue || !v.IsBusy(op.Session)) {
		return refusal
	}
	if err := v.queue.checkRoom(len(inputs)); err != nil {
		return err
	}
	if refusal == nil {
		if err := v.begin(ctx, protocol.Move{Session: op.Session, SQL: inputs[0].Text}); err != nil {
			return err
		}
		inputs = inputs[1:]
	}
	v.owesSettled = true
	v.queue.add(op.Session, inputs)
	return nil
}

// requeue keeps the entries' ids, which a client may be about to name.
func (v *visit) requeue(entries []protocol.Queued) error {
	for _, entry := range entries {
		inputs, err := readTyped(entry.Session, entry.SQL)
		if err = cmp.Or(err, v.queue.checkRoom(len(inputs))); err != nil {
			return err
		}
		v.queue.lastID = max(v.queue.lastID, entry.ID-1)
		v.queue.add(entry.Session, inputs)
	}
	return nil
}

// sendQueued starts the first entry that is the first of its session, if the session can take it.
func (v *visit) sendQueued(ctx context.Context) (bool, error) {
	passed := map[string]bool{}
	for i, entry := range v.queue.entries {
		isRunning := v.IsBusy(entry.Session) && v.Lane(entry.Session).IsRunning()
		if passed[entry.Session] || isRunning || v.CanTake(entry.Session, entry.input) != nil {
			passed[entry.Session] = true
			continue
		}
		v.queue.entries = slices.Delete(v.queue.entries, i, i+1)
		return true, v.answer(protocol.Op{}, v.begin(ctx, protocol.Move{Session: entry.Session, SQL: entry.SQL}))
	}
	return false, nil
}

func (v *visit) unqueue(id int) error {
	at := slices.IndexFunc(v.queue.entries, func(entry queuedInput) bool { return entry.ID == id })
	if at < 0 {
		return protocol.Refused{Message: "that statement is no longer queued"}
	}
	v.queue.entries = slices.Delete(v.queue.entries, at, at+1)
	return nil
}
