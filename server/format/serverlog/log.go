package serverlog

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"lockstep/server/format/capture"
)

// maxKeptBytes bounds what is kept of all sessions together.
const maxKeptBytes = 32 << 20

// Log follows every session through one file or several, and keeps one incident whole.
type Log struct {
	// wanted is the number of that incident, from 1. With 0 it is the first deadlock, or else the first wait.
	wanted int
	chosen *incident
	// listed are the first maxListed of count incidents.
	listed []string
	count  int

	file      string
	serial    int
	sessions  map[int]*session
	keptBytes int
	// hasForgotten is true once a session in a transaction was dropped for want of room.
	hasForgotten bool
	// lacksPIDs is true if a statement could not be put to any process.
	lacksPIDs bool
	// unread counts the lines that were no entries.
	unread      int
	firstUnread capture.Place
}

// New starts a log of which this incident is wanted, from 1. With 0 it is the first deadlock, or else the first wait.
func New(wanted int) *Log { return &Log{wanted: wanted, sessions: map[int]*session{}} }

// Read takes the log's next file, as UTF-8. The error may be a *capture.Fault.
func (l *Log) Read(name string, format Format, from io.Reader) error {
	l.file = name
	to := &entries{take: l.take, skip: func(line int) {
		l.unread, l.firstUnread = l.unread+1, cmp.Or(l.firstUnread, capture.Place{File: name, Line: line})
	}}
	err := map[Format]func(io.Reader) error{Stderr: to.readStderr, CSV: to.readCSV, JSON: to.readJSON}[format](from)
	if errors.Is(err, errLongEntry) {
		const message = "an entry here is longer than %d MiB; cut it out of the log"
		return capture.FaultAt(capture.Place{File: name, Line: max(1, to.line)}, message, maxEntryBytes>>20)
	}
	return err
}

// change lets do work on a session, and keeps count of the memory.
func (l *Log) change(pid int, do func(*session)) {
	s := l.sessions[pid]
	if s == nil {
		s = &session{pid: pid, current: &transaction{}}
		l.sessions[pid] = s
		l.keptBytes += s.size()
	}
	l.serial++
	before := s.size()
	do(s)
	s.seen, l.keptBytes = l.serial, l.keptBytes+s.size()-before
}

func (l *Log) forget(s *session) {
	l.keptBytes -= s.size()
	delete(l.sessions, s.pid)
}

// makeRoom drops the sessions that are least likely to matter: those that hold nothing, and have been silent longest.
func (l *Log) makeRoom() {
	worth := func(s *session) int {
		switch {
		case l.chosen != nil && slices.Contains(l.chosen.pids, s.pid):
			return 3
		case s.current.isOpen || s.waitsIn != nil:
			return 2
		}
		return min(1, len(s.lasting))
	}
	leastFirst := func(a, b *session) int { return cmp.Or(worth(a)-worth(b), a.seen-b.seen) }
	for _, s := range slices.SortedFunc(maps.Values(l.sessions), leastFirst) {
		if l.keptBytes <= maxKeptBytes/2 {
			break
		}
		l.hasForgotten = l.hasForgotten || worth(s) > 0
		l.forget(s)
	}
}

func (l *Log) take(e *entry) {
	if l.keptBytes > maxKeptBytes {
		l.makeRoom()
	}
	switch {
	case e.Severity == "ERROR" && strings.HasPrefix(e.Message, deadlockMessage):
		l.takeDeadlock(e)
	case e.Severity == "ERROR":
		l.change(e.PID, func(s *session) { l.takeError(s, e) })
	case e.Severity == "FATAL":
		l.disconnect(e, `\crash`)
	case e.Severity != "LOG":
	case strings.HasPrefix(e.Message, "process "):
		l.takeWait(e)
	case strings.HasPrefix(e.Message, "disconnection: "), strings.HasPrefix(e.Message, "unexpected EOF on client connection"):
		l.disconnect(e, `\quit`)
	case strings.HasPrefix(e.Message, "connection authorized: ") && l.sessions[e.PID] != nil:
		l.forget(l.sessions[e.PID])
	default:
		l.takeStatement(e)
	}
}

func (l *Log) newStatement(e *entry, sql string) *statement {
	l.serial++
	// A copy lets go of the rest of the entry.
	return &statement{Place: capture.Place{File: l.file, Line: e.line}, serial: l.serial, sql: strings.Clone(sql)}
}

// takeStatement reads what log_statement writes as a statement starts, and log_min_duration_statement as it ends.
func (l *Log) takeStatement(e *entry) {
	message, hasEnded := strings.CutPrefix(e.Message, "duration: ")
	var duration time.Duration
	if hasEnded {
		var milliseconds string
		milliseconds, message, _ = strings.Cut(message, " ms")
		duration, _ = time.ParseDuration(milliseconds + "ms")
		message = strings.TrimLeft(message, " ")
	}
	kind, sql, _ := strings.Cut(message, ": ")
	isBind := hasEnded && strings.HasPrefix(kind, "bind ")
	switch {
	case hasEnded && message == "" && l.sessions[e.PID] != nil:
		if last := l.sessions[e.PID].current.last(); last != nil && last.progress == started {
			last.progress = ended
		}
		return
	case strings.HasPrefix(kind, "execute fetch from "), kind != "statement" && !strings.HasPrefix(kind, "execute ") && !isBind:
		return
	case e.PID == 0:
		l.lacksPIDs = true
		return
	}
	l.change(e.PID, func(s *session) {
		known := s.running(sql)
		if known == nil || known.progress != named {
			known, s.waitsIn = l.newStatement(e, sql), nil
			s.begin(known, strings.Clone(e.Transaction))
			defer s.offerRelease(known)
		}
		before := known.size()
		if known.isCut {
			known.sql, known.isCut = strings.Clone(sql), false
		}
		if known.stamp == "" {
			known.stamp, known.ago = strings.Clone(e.Stamp), duration
		}
		if strings.HasPrefix(e.Detail, "parameters: ") || strings.HasPrefix(e.Detail, "Parameters: ") {
			known.parameters = strings.Clone(e.Detail)
		}
		s.current.bytes += known.size() - before
		known.isLogged = true
		if !isBind {
			known.progress = started
		}
		if !isBind && hasEnded {
			known.progress = ended
		}
	})
}

// mention gives the statement that a wait or an error is about, and adds it if the log has not had it yet.
// It is nil if the entry does not say.
func (l *Log) mention(s *session, e *entry, sql string) *statement {
	known := s.running(sql)
	if last := s.current.last(); sql == "" && last != nil && last.progress != ended {
		known = last
	}
	if known == nil && sql != "" {
		known = l.newStatement(e, sql)
		if e.PID == s.pid {
			s.begin(known, strings.Clone(e.Transaction))
		} else {
			s.begin(known, "")
		}
	}
	// log_parameter_max_length_on_error puts the values in the context.
	if _, values, found := strings.Cut(e.Context, " with parameters: "); found && known != nil && known.parameters == "" && e.PID == s.pid {
		known.parameters = strings.Clone(values)
		s.current.bytes += len(values)
	}
	return known
}

func (l *Log) takeError(s *session, e *entry) {
	s.waitsIn = nil
	failed := l.mention(s, e, e.Query)
	if failed == nil {
		return
	}
	message, _, _ := strings.Cut(e.Message, " at character ")
	failed.progress, failed.failure = ended, strings.Clone(message[:min(len(message), overhead)])
	if capture.IsGivingUp(message) {
		end := l.newStatement(e, "")
		end.isAdded, end.givesUp, end.stamp = true, true, strings.Clone(e.Stamp)
		s.current.add(end)
	}
}

func (l *Log) disconnect(e *entry, command string) {
	s := l.sessions[e.PID]
	if s == nil {
		return
	}
	l.forget(s)
	end := l.newStatement(e, command)
	end.isAdded, end.stamp = true, strings.Clone(e.Stamp)
	if s.current.isOpen || s.waitsIn != nil {
		s.current.add(end)
	}
	s.offerRelease(end)
}
