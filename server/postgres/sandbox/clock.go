package sandbox

import (
	_ "embed"
	"fmt"
	"strings"
	"time"
)

//go:embed clock.sql
var clockSQL string

// AdvanceClock moves on what now() and its kin give, on a server with gates.
func (s *Sandbox) AdvanceClock(by time.Duration) error {
	return s.setJumps(append(s.jumps, fmt.Sprintf("%d %d", time.Now().UnixMicro(), by.Microseconds())))
}

func (s *Sandbox) setJumps(jumps []string) error {
	if len(jumps) == 0 && len(s.jumps) == 0 {
		return nil
	}
	s.jumps = jumps
	if s.Standby != nil {
		if err := s.Standby.setJumps(jumps); err != nil {
			return err
		}
	}
	return s.WriteFile("lockstep_clock", strings.Join(jumps, " "))
}
