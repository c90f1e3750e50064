package transcript

import (
	"fmt"
	"slices"
	"testing"

	"lockstep/server/protocol"
)

func TestManyLinesThatMayBeLeftOutAreComparedInBoundedEffort(t *testing.T) {
	var notices []protocol.Frame
	for i := range 10000 {
		notices = append(notices, protocol.Notice{Report: protocol.Report{Severity: "NOTICE", Message: fmt.Sprint(i % 7)}})
	}
	lines := Print(notices)
	all := texts(lines)
	for _, c := range []struct {
		expected []string
		matches  bool
	}{
		{all, true},
		{all[:5000], true},
		{slices.Repeat([]string{"...", all[0]}, 1000), true},
		{slices.Concat(all, all[:1]), false},
		{slices.Concat(all[:9000], []string{"NOTICE:  other"}), false},
	} {
		m := newMatcher(read(c.expected))
		if got := m.accepts(m.run(m.start(), lines, false)); got != c.matches || m.effort > maxEffort+len(lines)*2*furthestCount*leastEffort {
			t.Errorf("%d lines from %q gave %v with an effort of %d", len(c.expected), c.expected[0], got, m.effort)
		}
	}
}
