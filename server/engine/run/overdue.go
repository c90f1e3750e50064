package run

import (
	"context"
	"errors"
	"strings"

	"lockstep/server/format/scenario"
)

// Overdue is the cause of a deadline that has passed, and what each session was doing then.
type Overdue struct {
	Cause  error
	Doings []string
}

func (o Overdue) Error() string { return WithDoings(o.Cause.Error(), o.Doings) }

func (o Overdue) Unwrap() error { return o.Cause }

// WithDoings adds what the sessions were doing to a message of one line.
func WithDoings(message string, doings []string) string {
	if len(doings) == 0 {
		return message
	}
	return message + " [" + strings.Join(doings, "; ") + "]"
}

// Doings says what each session is doing, and the setup or a claim if one is under way.
func (r *Run) Doings(ctx context.Context) []string {
	if r.stage == nil {
		return nil
	}
	others := map[uint32]string{}
	if r.side.conn != nil {
		others[r.side.conn.PID] = "Lockstep's own connection"
	}
	return r.stage.Doings(ctx, others)
}

// explain leaves an error as it is, unless the deadline of ctx is its cause.
func (r *Run) explain(ctx context.Context, err error) error {
	if err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return err
	}
	if fault, isFault := errors.AsType[*scenario.Error](err); isFault {
		fault.Message = WithDoings(fault.Message, r.Doings(ctx))
		return err
	}
	return Overdue{err, r.Doings(ctx)}
}
