package serverlog

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"lockstep/server/format/capture"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
)

const advice = "To get the whole of it next time, set log_statement = 'all' or log_min_duration_statement = 0, " +
	"with log_lock_waits = on and %m [%p] in log_line_prefix, and leave log_parameter_max_length at -1. " +
	"ALTER ROLE can set the first three for one application alone."

// sent is a statement and its process.
type sent struct {
	*statement
	pid int
}

// Capture gives the sessions of the wanted incident.
func (l *Log) Capture() (*capture.Capture, *capture.Fault) {
	in := l.chosen
	switch start := (capture.Place{File: l.file, Line: 1}); {
	case l.count == 0:
		return nil, capture.FaultAt(start, "this log shows no deadlock and no lock wait; "+
			"a wait is logged with log_lock_waits = on once it has lasted deadlock_timeout, and messages must be in English")
	case in == nil:
		return nil, capture.FaultAt(start, "there is no incident %d; this log has %d", l.wanted, l.count)
	case len(in.members) > scenario.MaxSessions:
		return nil, capture.FaultAt(in.Place, "this deadlock has %d sessions; a scenario has at most %d", len(in.members), scenario.MaxSessions)
	}
	c := &capture.Capture{Kind: capture.Log, Advice: advice}
	all := in.statements(c)
	if len(all) > capture.MaxSteps || slices.ContainsFunc(in.members, func(m *member) bool { return m.isTooLong }) {
		const message = "the transactions of this incident are too long: an import has at most %d steps, and 1 MiB; cut some out of the log"
		return nil, capture.FaultAt(in.Place, message, capture.MaxSteps)
	}
	putInOrder(all)
	names := in.nameSessions(c, all)
	for _, s := range all {
		sql, fault := stepOf(c, s.statement)
		if fault != nil {
			return nil, fault
		}
		if sql != "" || s.givesUp {
			step := capture.Step{Place: s.Place, Session: names[s.pid], SQL: sql, Error: s.failure, Waits: s.waits, GivesUp: s.givesUp}
			c.Steps = append(c.Steps, step)
		}
	}
	c.Summary = in.inWords(names)
	if in.isOnlyNamed() {
		in.sketch(c, names)
	}
	l.addNotes(c)
	return c, nil
}

func (l *Log) addNotes(c *capture.Capture) {
	if l.count > 1 {
		c.Note("The log has %d incidents, and this is number %d.", l.count, l.chosen.number)
	}
	if l.unread > 0 {
		c.Note("Some lines are no entries, and were passed over: %d in all, from %s on.", l.unread, l.firstUnread)
	}
	if l.hasForgotten {
		c.Note("The log has so many sessions at once that some were dropped, so the start of a transaction may be missing. " +
			"Import a shorter part.")
	}
	if l.lacksPIDs {
		c.Note("Some statements of the log name no process, and were passed over. log_line_prefix needs %%p.")
	}
}

// statements gives what each member sent, in its own order.
func (in *incident) statements(c *capture.Capture) (all []sent) {
	var keys []string
	for _, w := range in.waits {
		if key := keyOf(w.lock); key != "" {
			keys = append(keys, key)
		}
	}
	takesKey := func(s *statement) bool {
		call, isAdvisory := advisoryCallIn(s)
		return isAdvisory && call.mayBeAbout(keys)
	}
	for _, m := range in.members {
		add := func(statements []*statement, matters func(call advisoryCall, isAdvisory bool) bool) {
			for _, s := range statements {
				if matters(advisoryCallIn(s)) {
					all = append(all, sent{s, m.pid})
				}
			}
		}
		add(m.before, func(call advisoryCall, isAdvisory bool) bool { return !isAdvisory || call.mayBeAbout(keys) })
		if m.isImplied && len(m.statements) > 0 {
			first := *m.statements[0]
			all = append(all, sent{&statement{Place: first.Place, serial: first.serial, sql: "BEGIN", stamp: first.stamp, ago: first.ago}, m.pid})
			c.Note("The log has no BEGIN for process %d. One was added, since its statements share a transaction.", m.pid)
		}
		// One that holds only a session's lock is in no transaction, and its latest statement is beside the point.
		isIdle := len(keys) == len(in.waits) && slices.ContainsFunc(m.before, takesKey) && len(m.statements) == 1 && !m.statements[0].waits
		add(m.statements, func(_ advisoryCall, isAdvisory bool) bool { return isAdvisory || !isIdle })
		isBlocker := slices.ContainsFunc(in.waits, func(w wait) bool { return slices.Contains(w.blockers, m.pid) })
		if isBlocker && keys == nil && len(m.statements) == 1 && m.statements[0].isLogged && !m.isOpen {
			c.Note("The log shows no BEGIN for process %d, so only one statement of it is taken. log_statement = 'mod' logs none.", m.pid)
		}
		add(m.after, func(call advisoryCall, _ bool) bool { return call.mayBeAbout(keys) })
	}
	return all
}

// putInOrder goes by the log's order. But a statement that is logged at its end goes before those that surely began later.
func putInOrder(all []sent) {
	slices.SortStableFunc(all, func(a, b sent) int { return a.serial - b.serial })
	for i := range all {
		s := all[i]
		logged, precision := timeIn(s.stamp)
		if s.ago == 0 || logged.IsZero() {
			continue
		}
		latest := logged.Add(precision - s.ago)
		at := i
		for ; at > 0 && all[at-1].pid != s.pid; at-- {
			if other, _ := timeIn(all[at-1].stamp); !other.Add(-all[at-1].ago).After(latest) {
				break
			}
			all[at] = all[at-1]
		}
		all[at] = s
	}
}

func (in *incident) nameSessions(c *capture.Capture, all []sent) map[int]string {
	var pids []int
	for _, s := range all {
		pids = append(pids, s.pid)
	}
	names := map[int]string{}
	for i, pid := range union(union(nil, pids), in.pids) {
		names[pid] = string(rune('A' + i))
		session := scenario.Session{Name: names[pid]}
		if pid > 0 {
			session.Label = fmt.Sprintf("Process %d", pid)
		}
		c.Sessions = append(c.Sessions, session)
	}
	return names
}

// stepOf writes a statement as a step. Several in one query stay one query.
func stepOf(c *capture.Capture, s *statement) (string, *capture.Fault) {
	if s.isAdded {
		return s.sql, nil
	}
	sql, missing := s.filled()
	if s.isCut {
		c.Missing = append(c.Missing, fmt.Sprintf("The end of “%s”, which the log may have cut off.", scenario.Abridged(sql)))
		return strings.ToValidUTF8(sql, "") + ";", nil
	}
	if !utf8.ValidString(sql) || strings.ContainsRune(sql, 0) {
		return "", capture.FaultAt(s.Place, "this statement is not UTF-8 text; convert the log to UTF-8")
	}
	if missing != nil {
		c.Missing = append(c.Missing, fmt.Sprintf("The value of %s in “%s”.", strings.Join(missing, " and "), scenario.Abridged(sql)))
	}
	if strings.Contains(s.parameters, "...'") {
		c.Note("A value at %s ends in three dots, so log_parameter_max_length may have cut it short.", s.Place)
	}
	inputs, fault := script.SplitStatements(scenario.WithUnixLineEnds(sql))
	isCommand := func(input script.Input) bool { return !input.Is(script.Query) }
	if fault != nil || slices.ContainsFunc(inputs, isCommand) {
		if s.failure == "" {
			return "", capture.FaultAt(s.Place, "this statement is cut off, or is no SQL; mend it in the log, or take it out")
		}
		c.Note("The statement at %s is no SQL that a scenario can send, and is left out.", s.Place)
		return "", nil
	}
	var parts []string
	for _, input := range inputs {
		if setsLogging(script.WordsOf(input.Text)) {
			c.Note("Statements that set deadlock_timeout or what is logged are left out, since only a superuser may.")
		} else if input.Text != ";" {
			parts = append(parts, input.Complete)
		}
	}
	for i := range len(parts) - 1 {
		parts[i] = strings.TrimSuffix(parts[i], ";") + ` \;`
	}
	return strings.Join(parts, "\n"), nil
}
func setsLogging(statement script.Words) bool {
	return statement.StartWith(
		"set deadlock_timeout", "set * deadlock_timeout", "reset deadlock_timeout", "set log_*", "set * log_*", "reset log_*")
}
