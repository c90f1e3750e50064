package sandbox

import (
	"context"
	"regexp"
	"strconv"
	"time"
)

// A learner can forge lines with RAISE LOG; that must not grow our memory.
const maxLoggedWaits = 1024

var (
	waitLine   = regexp.MustCompile(`^(\d+)\.(\d{3}) LOG:  process (\d+) (still waiting for|acquired) (\w+) on (.+) after [\d.]+ ms`)
	waitDetail = regexp.MustCompile(`^[\d.]+ DETAIL:  Process(?:es)? holding the lock: ([\d, ]*)\. Wait queue: ([\d, ]*)\.$`)
	markLine   = regexp.MustCompile(`^[\d.]+ LOG:  ` + mark + `$`)
	number     = regexp.MustCompile(`\d+`)
)

const mark = "lockstep has asked for the log"

// LoggedWait is what the log says of a backend's last wait for a lock.
type LoggedWait struct {
	// CheckedAt is when it found that the wait is no deadlock, by the server's clock.
	CheckedAt time.Time
	// Mode and Lock are in PostgreSQL's words, such as "ShareLock" and "transaction 745".
	Mode, Lock string
	// Holders have the lock in any mode, and Queue waits for it in this order.
	Holders, Queue []uint32
	IsAcquired     bool
}

// readWait reports whether the line is about a wait.
func (l *serverLog) readWait(line string) bool {
	last := l.lastWait
	l.lastWait = nil
	if match := waitDetail.FindStringSubmatch(line); match != nil && last != nil {
		last.Holders, last.Queue = pidsIn(match[1]), pidsIn(match[2])
		return true
	}
	match := waitLine.FindStringSubmatch(line)
	if match == nil {
		return false
	}
	pid, _ := strconv.ParseUint(match[3], 10, 32)
	if match[4] == "acquired" {
		if wait := l.waits[uint32(pid)]; wait != nil {
			wait.IsAcquired = true
		}
		return true
	}
	if len(l.waits) == maxLoggedWaits {
		clear(l.waits)
	}
	milliseconds, _ := strconv.ParseInt(match[1]+match[2], 10, 64)
	l.lastWait = &LoggedWait{CheckedAt: time.UnixMilli(milliseconds), Mode: match[5], Lock: match[6]}
	l.waits[uint32(pid)] = l.lastWait
	l.changed()
	return true
}

func pidsIn(list string) (pids []uint32) {
	for _, digits := range number.FindAllString(list, -1) {
		pid, _ := strconv.ParseUint(digits, 10, 32)
		pids = append(pids, uint32(pid))
	}
	return pids
}

// LastWait is the zero value for a backend that has logged none.
func (s *Sandbox) LastWait(pid uint32) LoggedWait {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	if wait := s.log.waits[pid]; wait != nil {
		return *wait
	}
	return LoggedWait{}
}

// CheckedAt is that of the backend's last wait.
func (s *Sandbox) CheckedAt(pid uint32) time.Time { return s.LastWait(pid).CheckedAt }

// OnCheck has changed called, from another goroutine, whenever CheckedAt moves. It must not block.
func (s *Sandbox) OnCheck(changed func()) {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	s.log.changed = changed
	if s.Standby != nil {
		s.Standby.OnCheck(changed)
	}
}

// AwaitLog returns once all that the server has logged so far has been read. It uses the observer.
func (s *Sandbox) AwaitLog(ctx context.Context) error {
	select {
	case <-s.log.marked: // a forged one
	default:
	}
	if _, err := s.Observer.Exec(ctx, "DO $$BEGIN RAISE LOG '"+mark+"'; END$$"); err != nil {
		return err
	}
	select {
	case <-s.log.marked:
	case <-time.After(markPatience):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// markPatience is for a server on which a superuser has turned the log off.
const markPatience = 5 * time.Second
