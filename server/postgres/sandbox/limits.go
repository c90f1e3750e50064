package sandbox

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

// Limits bound what the SQL in one sandbox may use. They are enforced from outside, so no SET lifts them.
// The zero value has none.
type Limits struct {
	// RunningTime is of one statement, and leaves out its lock waits.
	RunningTime time.Duration
	// AnswerTime is how long a server may leave a question of Lockstep's own without a word.
	AnswerTime time.Duration
	// MemoryMiB is of one process, FileMiB of one file, and DiskMiB of the whole folder.
	MemoryMiB, FileMiB, DiskMiB int
	// OutputMiB is of all the results and messages of a run.
	OutputMiB int
}

// VisitorLimits are for SQL that anyone may have typed.
var VisitorLimits = Limits{
	RunningTime: 30 * time.Second, AnswerTime: 30 * time.Second, MemoryMiB: 128, FileMiB: 64, DiskMiB: 128, OutputMiB: 32,
}

// How far each kind of process stands back from Lockstep itself, on the scale of nice.
const (
	visitorNiceness  = 3
	yieldingNiceness = 15
	hogNiceness      = 19
)

// AreSet is false for the zero value.
func (l Limits) AreSet() bool { return l != Limits{} }

// commandLine starts a program under the limits. A shell sets them, since root in a container
// may not set those of another user's process. PostgreSQL turns both into ordinary SQL errors.
func (l Limits) commandLine(program ...string) []string {
	if !l.AreSet() {
		return program
	}
	const kibPerMiB, blocksPerMiB = 1024, 2048
	script := fmt.Sprintf(`ulimit -c 0; ulimit -d %d; ulimit -f %d; exec "$0" "$@"`, l.MemoryMiB*kibPerMiB, l.FileMiB*blocksPerMiB)
	return append([]string{"/bin/sh", "-c", script}, program...)
}

// Yield lowers the CPU priority of the backends that start from now on.
func (s *Sandbox) Yield() {
	s.niceness = yieldingNiceness
	s.renice(s.server)
	if s.Standby != nil {
		s.Standby.Yield()
	}
}

func (s *Sandbox) renice(p *process) {
	if p != nil && s.niceness != 0 {
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, p.cmd.Process.Pid, s.niceness) // a container may not allow it
	}
}

// Demote gives one of this server's running backends the lowest CPU priority, for good.
func (s *Sandbox) Demote(pid uint32) {
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, int(pid), hogNiceness)
	// Each backend is a session of its own, and a Linux desktop shares the CPU by session first.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", pid), fmt.Append(nil, hogNiceness), 0)
}
