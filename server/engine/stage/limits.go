package stage

import (
	"context"
	"fmt"
	"time"

	"lockstep/server/protocol"
)

const (
	// hogAfter is the processor time from which a backend gets only the CPU that nobody else wants.
	hogAfter = 500 * time.Millisecond
	// escalation is how long a statement has to obey a cancel, and then a terminate.
	escalation = 2 * time.Second
	// heartbeat is how often a waiter is looked at: it may catch its own timeout and run on, in silence.
	heartbeat = 2 * time.Second
)

// Overrun is a limit that costs the run its sandbox.
type Overrun struct {
	Limit   protocol.Limit
	Message string
}

func (o Overrun) Error() string { return o.Message }

func overrun(limit protocol.Limit, format string, args ...any) error {
	return Overrun{limit, fmt.Sprintf(format, args...)}
}

// measure is what has been done against a statement.
type measure int

const (
	demoted measure = iota + 1
	cancelled
	terminated
	abandoned
)

// Meter is one statement's running time. The zero value is that of a new statement.
type Meter struct {
	ran, worked time.Duration
	taken       measure
}

// charge is the one place that all of a visitor's SQL passes as it runs. It gives the measure that has now become due, if any.
// PL/pgSQL can swallow a cancel, but not a terminate.
func (s *Stage) charge(m *Meter, pid uint32, stretch time.Duration) (due measure, _ error) {
	if !s.box.Limits.AreSet() {
		return 0, nil
	}
	worked := s.work.Within(stretch, pid)
	if s.disk.IsOverQuota(s.box, stretch, worked) {
		const format = "this sandbox has filled its %d MiB of disk, so it was stopped; start over with less data"
		return 0, overrun(protocol.LimitDisk, format, s.box.Limits.DiskMiB)
	}
	m.ran, m.worked = m.ran+stretch, m.worked+worked
	limit := s.box.Limits.RunningTime
	switch {
	case m.taken < demoted && m.worked > hogAfter:
		m.taken = demoted
		s.box.Demote(pid)
	case m.taken < cancelled && m.ran > limit:
		m.taken, m.ran = cancelled, limit
	case m.taken >= cancelled && m.ran > limit+escalation:
		m.taken, m.ran = m.taken+1, limit
	default:
		return 0, nil
	}
	return m.taken, nil
}

// ChargeOutside is for a statement of the setup or a claim. The run cannot go on without it, so a limit ends the run at once.
func (s *Stage) ChargeOutside(m *Meter, pid uint32, stretch time.Duration) error {
	due, err := s.charge(m, pid, stretch)
	if due >= cancelled {
		return overrun(protocol.LimitRunningTime, "a statement may run for %s, so this one was stopped", s.box.Limits.RunningTime)
	}
	return err
}

// CheckOutput returns an Overrun once too much has been emitted.
func (s *Stage) CheckOutput() error {
	if limit := s.box.Limits.OutputMiB; limit > 0 && s.outputBytes > limit<<20 {
		return overrun(protocol.LimitOutput, "this run has given more than %d MiB of output, so it was stopped; start over", limit)
	}
	return nil
}

// ForgetOutput starts the count of CheckOutput again.
func (s *Stage) ForgetOutput() { s.outputBytes = 0 }

func (s *Stage) enforceLimits(ctx context.Context) error {
	if !s.box.Limits.AreSet() {
		return nil
	}
	now := time.Now()
	for _, session := range s.busySessions() {
		request := session.request
		stretch := now.Sub(request.meteredAt)
		request.meteredAt = now
		if request.wait != nil || session.place != nil || !session.HasBackend() {
			continue
		}
		if err := s.restrain(ctx, session, stretch); err != nil {
			return err
		}
	}
	return s.CheckOutput()
}

func (s *Stage) restrain(ctx context.Context, session *Session, stretch time.Duration) error {
	limit := s.box.Limits.RunningTime
	warn := func(action string) error {
		message := fmt.Sprintf("a statement may run for %s, lock waits aside; Lockstep is %s", limit, action)
		report := protocol.Report{Severity: "WARNING", Message: message, Limit: protocol.LimitRunningTime}
		return session.receive(ctx, protocol.Notice{Report: report})
	}
	due, err := s.charge(&session.request.meter, session.conn.PID, stretch)
	switch due {
	case cancelled:
		err = warn("cancelling this one")
		_ = session.cancelBackend(ctx) // if this fails, the next measure follows
	case terminated:
		err = warn("ending this session, which ignored the cancel")
		_ = session.observer().Terminate(ctx, session.conn.PID) // likewise
	case abandoned:
		const format = "a statement ran for more than %s and could not be ended, so its sandbox was stopped"
		err = overrun(protocol.LimitRunningTime, format, limit)
	}
	return err
}

// scheduleHeartbeat is called once no statement runs.
func (s *Stage) scheduleHeartbeat() {
	s.heartbeatAt = time.Time{}
	if s.box.Limits.AreSet() && len(s.busySessions()) > 0 {
		s.heartbeatAt = time.Now().Add(heartbeat)
		s.poll.timer.Reset(heartbeat)
	}
}

func (s *Stage) isHeartbeatDue() bool {
	return !s.heartbeatAt.IsZero() && !time.Now().Before(s.heartbeatAt)
}

// sizeOf is roughly the memory that an event's text takes.
func sizeOf(event protocol.Frame) (size int) {
	const perValue = 8
	reportSize := func(r protocol.Report) int {
		return len(r.Message) + len(r.Detail) + len(r.Hint) + len(r.Context) + len(r.Query)
	}
	switch e := event.(type) {
	case protocol.Statement:
		return len(e.SQL)
	case protocol.Echo:
		return len(e.Text)
	case protocol.Notice:
		return reportSize(e.Report)
	case protocol.Error:
		return reportSize(e.Report)
	case protocol.Notification:
		return len(e.Payload)
	case protocol.Result:
		for _, column := range e.Columns {
			size += perValue + len(column)
		}
		for _, row := range e.Rows {
			for _, value := range row {
				size += perValue
				if value != nil {
					size += len(*value)
				}
			}
		}
	}
	return size
}
