package sandbox

import (
	"fmt"
	"os"
	"time"
)

// shortStretch is not worth asking about.
const shortStretch = 10 * time.Millisecond

// WorkMeter tells a backend that works from one that sleeps, or waits for a core. On a crowded machine
// every statement runs long, and to treat each as a hog would crowd it further.
type WorkMeter struct{ used map[uint32]time.Duration }

// Within gives no less than the processor time that a backend has used in the stretch that has just ended.
func (m *WorkMeter) Within(stretch time.Duration, pid uint32) time.Duration {
	if stretch < shortStretch {
		return stretch
	}
	var used time.Duration
	// Only Linux tells. Elsewhere the whole stretch counts.
	times, _ := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid))
	_, _ = fmt.Sscan(string(times), &used)
	if used == 0 || used < m.used[pid] {
		return stretch
	}
	if m.used == nil {
		m.used = map[uint32]time.Duration{}
	}
	since := used - m.used[pid]
	m.used[pid] = used
	return min(stretch, since)
}
