package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	keptLogLines = 8
	keptLineSize = 400
	// A learner can forge lines with RAISE LOG; that must not grow our memory.
	maxCheckedPIDs = 1024
)

var stillWaiting = regexp.MustCompile(`^(\d+)\.(\d{3}) LOG:  process (\d+) still waiting for `)

// serverLog reads the server's standard error. It is safe for concurrent use.
type serverLog struct {
	mu        sync.Mutex
	markReady func()
	line      []byte
	recent    []string
	checked   map[uint32]time.Time
	changed   func()
}

func newServerLog() *serverLog {
	return &serverLog{checked: map[uint32]time.Time{}, changed: func() {}, markReady: func() {}}
}

// nextReady is closed when the log next says that its program takes connections.
func (l *serverLog) nextReady() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	ready := make(chan struct{})
	l.markReady = sync.OnceFunc(func() { close(ready) })
	return ready
}

func (l *serverLog) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(data) {
		l.line = append(l.line, piece[:min(len(piece), keptLineSize-len(l.line))]...)
		if piece[len(piece)-1] == '\n' {
			l.read(strings.TrimSpace(string(l.line)))
			l.line = l.line[:0]
		}
	}
	return len(data), nil
}

func (l *serverLog) read(line string) {
	if match := stillWaiting.FindStringSubmatch(line); match != nil {
		milliseconds, _ := strconv.ParseInt(match[1]+match[2], 10, 64)
		pid, _ := strconv.ParseUint(match[3], 10, 32)
		if len(l.checked) == maxCheckedPIDs {
			clear(l.checked)
		}
		l.checked[uint32(pid)] = time.UnixMilli(milliseconds)
		l.changed()
		return
	}
	if strings.Contains(line, "database system is ready to accept") || strings.Contains(line, "process up: PgBouncer") {
		l.markReady()
	}
	l.recent = append(l.recent[max(0, len(l.recent)-keptLogLines+1):], line)
}

func (l *serverLog) tail() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return explain(strings.Join(l.recent, "\n"))
}

// explain makes an error of PostgreSQL's words, and adds the cause where they mislead.
func explain(output string) error {
	output = strings.TrimSpace(output)
	switch {
	case strings.Contains(output, "could not create shared memory segment: No space left"):
		return fmt.Errorf("%s\n%w", output, errNoSegment)
	case strings.Contains(output, "could not look up effective user ID"):
		return fmt.Errorf("%s\n%w", output, errNamelessUser)
	}
	return errors.New(output)
}
