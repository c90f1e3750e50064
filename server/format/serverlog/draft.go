package serverlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lockstep/server/format/capture"
)

// isOnlyNamed is true if the log tells who waited, but not what came before.
func (in *incident) isOnlyNamed() bool {
	hasPast, isAllLogged := false, true
	for _, m := range in.members {
		statements := slices.DeleteFunc(slices.Concat(m.before, m.statements), func(s *statement) bool { return s.isAdded })
		if len(statements) == 0 {
			return true
		}
		hasPast = hasPast || slices.ContainsFunc(statements, func(s *statement) bool { return s.isLogged && !s.waits })
		isAllLogged = isAllLogged && statements[0].isLogged
	}
	return len(in.members) < 2 || !hasPast && !isAllLogged
}

// sketch makes the steps a draft, which says what is missing, and verifies only once the waits happen.
func (in *incident) sketch(c *capture.Capture, names map[int]string) {
	var opening []capture.Step
	var missing []string
	for _, session := range c.Sessions {
		var waiters []string
		for _, w := range in.waits {
			if slices.ContainsFunc(w.blockers, func(pid int) bool { return names[pid] == session.Name }) {
				waiters = append(waiters, names[w.pid])
			}
		}
		hasPast := slices.ContainsFunc(c.Steps, func(s capture.Step) bool { return s.Session == session.Name && !s.Waits && !s.GivesUp })
		if waiters != nil && !hasPast {
			waiting := strings.Join(waiters, " and ")
			const earlier = "What %s ran earlier in its transaction, which took the lock wanted by %s."
			missing = append(missing, fmt.Sprintf(earlier, session.Name, waiting))
			opening = append(opening, capture.Step{Session: session.Name, SQL: "BEGIN; -- missing: what then took the lock wanted by " + waiting})
		}
	}
	for _, w := range slices.Backward(in.waits) {
		name := names[w.pid]
		at := slices.IndexFunc(c.Steps, func(s capture.Step) bool { return s.Session == name && s.Waits })
		if at < 0 {
			missing = append(missing, fmt.Sprintf("The statement in which %s waited.", name))
			at, c.Steps = len(c.Steps), append(c.Steps, capture.Step{Session: name, SQL: "SELECT; -- missing: the statement that waited"})
		}
		if len(w.blockers) == 0 {
			missing = append(missing, fmt.Sprintf("Who blocked %s. The entry has no DETAIL, as with log_error_verbosity = terse.", name))
			w.blockers = []int{-1}
		}
		c.Steps[at].Expected = fmt.Sprintf("-- %s waits for %s", name, cmp.Or(names[w.blockers[0]], "..."))
		if in.isDeadlock && w.pid == in.victim {
			c.Steps[at].Expected = "ERROR:  40P01: " + deadlockMessage
		}
	}
	if missing == nil {
		missing = []string{"What the sessions ran earlier in their transactions."}
	}
	c.Steps, c.Missing = append(opening, c.Steps...), append(missing, c.Missing...)
}
