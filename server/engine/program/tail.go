package program

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const maxTailBytes = 8 << 10

// Tail keeps the end of a program's output. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data...)
	t.text = t.text[max(0, len(t.text)-maxTailBytes):]
	return len(data), nil
}

var complaint = regexp.MustCompile(`(?i)^\S*(error|panic|fatal|exception)\S*:|(error|fatal): `)

// Gist is the last line that reads like an error, or else the last one.
func (t *Tail) Gist() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(string(t.text), "")), "\n")
	for _, line := range slices.Backward(lines) {
		if complaint.MatchString(line) {
			return line
		}
	}
	return lines[len(lines)-1]
}
