package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
)

const (
	keptLogLines = 8
	keptLineSize = 400
)

// serverLog reads the server's standard error. It is safe for concurrent use.
type serverLog struct {
	mu        sync.Mutex
	markReady func()
	line      []byte
	recent    []string
	waits     map[uint32]*LoggedWait
	// lastWait is that of the line before, which a DETAIL may follow.
	lastWait *LoggedWait
	marked   chan struct{}
	changed  func()
}

func newServerLog() *serverLog {
	return &serverLog{waits: map[uint32]*LoggedWait{}, marked: make(chan struct{}, 1), changed: func() {}, markReady: func() {}}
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
	if l.readWait(line) {
		return
	}
	if markLine.MatchString(line) {
		select {
		case l.marked <- struct{}{}:
		default:
		}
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
