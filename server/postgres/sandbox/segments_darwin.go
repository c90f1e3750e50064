package sandbox

import (
	"bytes"
	"context"
	"math"
	"os/exec"

	"golang.org/x/sys/unix"
)

// FreeSegments counts the System V shared memory segments that the system has left. Each server takes one.
// It is math.MaxInt where the system does not tell.
func FreeSegments() int {
	limit, err := unix.SysctlUint64("kern.sysv.shmmni")
	if err != nil {
		return math.MaxInt
	}
	// The row of a segment starts with its type, m.
	table, _ := exec.CommandContext(context.Background(), "/usr/bin/ipcs", "-m").Output()
	return max(0, int(limit)-bytes.Count(table, []byte("\nm ")))
}
