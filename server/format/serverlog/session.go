package serverlog

import (
	"slices"
	"strings"
	"time"

	"lockstep/server/format/capture"
	"lockstep/server/format/script"
)

const (
	// maxTransactionBytes is about what a scenario has room for.
	maxTransactionBytes = 1 << 20
	// maxLasting is how many statements of a session's earlier transactions are kept.
	maxLasting = 64
	// overhead stands for the memory around a statement's text, and a session's.
	overhead = 256
)

// progress is how much the log has said of a statement.
type progress int

const (
	// named is one that a wait, an error or a bind has mentioned. Its own entry may be still to come.
	named progress = iota
	started
	ended
)

type statement struct {
	capture.Place
	// serial orders statements as the log first mentions them.
	serial          int
	sql, parameters string
	progress        progress
	// isLogged is false if only a wait or an error names it, and isCut true if that may be only its start.
	isLogged, isCut bool
	// It began this long before the time in stamp. Without a stamp, that is not known.
	stamp string
	ago   time.Duration
	// failure is its error's message.
	failure string
	waits   bool
	// took is the advisory lock of one that is kept for that.
	took *advisoryCall
	// isAdded marks what was no statement: a BEGIN that the log implies, a disconnect, or the end of a wait.
	isAdded, givesUp bool
}

func (s *statement) size() int { return overhead + len(s.sql) + len(s.parameters) + len(s.stamp) }

// transaction is a block, or one statement outside any.
type transaction struct {
	statements []*statement
	id         string
	bytes      int
	isOpen     bool
	// isImplied is true if its statements share an id, and the log has no BEGIN.
	isImplied bool
	// isTooLong is true once its earlier statements have been dropped.
	isTooLong bool
}

func (t *transaction) last() *statement {
	for _, s := range slices.Backward(t.statements) {
		if !s.isAdded {
			return s
		}
	}
	return nil
}

func (t *transaction) add(s *statement) {
	if t.bytes > maxTransactionBytes {
		t.statements, t.bytes, t.isTooLong = nil, 0, true
	}
	t.statements, t.bytes = append(t.statements, s), t.bytes+s.size()
}

type session struct {
	pid int
	// seen is the serial of its latest entry.
	seen    int
	current *transaction
	// lasting is what its earlier transactions left: settings, prepared statements and advisory locks.
	lasting      []*statement
	lastingBytes int
	// waitsIn is the incident of the wait that it is in.
	waitsIn *incident
	// member is its part in the chosen incident, for as long as it may yet release an advisory lock.
	member *member
}

func (s *session) size() int { return overhead + s.current.bytes + s.lastingBytes }

// running gives the statement that has not ended, if it has this text.
func (s *session) running(sql string) *statement {
	last := s.current.last()
	if last == nil || last.progress == ended {
		return nil
	}
	if known := strings.TrimSpace(last.sql); known == strings.TrimSpace(sql) || last.isCut && strings.HasPrefix(sql, known) {
		return last
	}
	return nil
}

// begin adds a statement, in a new transaction if the last is over. id is the transaction's, or empty.
func (s *session) begin(next *statement, id string) {
	t := s.current
	switch {
	case len(t.statements) == 0 || t.isOpen:
	case id != "" && id == t.id && !strings.HasSuffix(id, "/0"):
		t.isImplied = true
	default:
		s.endTransaction()
	}
	t = s.current
	t.add(next)
	t.id = id
	for _, words := range controlsIn(next.sql) {
		t.isOpen = capture.InTransactionAfter(t.isOpen, words)
		if words.StartWith("commit", "end", "rollback", "abort") && !t.isOpen {
			t.id = "" // at a statement's end, the id may be that of the next transaction
		}
	}
}

func (s *session) endTransaction() {
	for _, past := range s.current.statements {
		s.keepIfLasting(past)
	}
	s.current = &transaction{}
}

func (s *session) keepIfLasting(past *statement) {
	if past.failure != "" {
		return
	}
	forget := func(isUndone func(*statement) bool) { s.lasting = slices.DeleteFunc(s.lasting, isUndone) }
	call, isAdvisory := advisoryCallIn(past)
	controls := controlsIn(past.sql)
	var words script.Words
	if len(controls) == 1 {
		words = controls[0]
	}
	switch {
	case words.StartWith("discard all"):
		s.lasting = nil
	case isAdvisory && call.releasesAll:
		forget(func(kept *statement) bool { return kept.took != nil })
	case isAdvisory && call.releases:
		taken := slices.IndexFunc(s.lasting, func(kept *statement) bool { return kept.took != nil && kept.took.key == call.key })
		if taken >= 0 {
			s.lasting = slices.Delete(s.lasting, taken, taken+1)
		}
	case isAdvisory:
		past.took, s.lasting = &call, append(s.lasting, past)
	case words.StartWith("set local", "set transaction", "set constraints", "prepare transaction", "set application_name"):
		return
	case words.StartWith("set", "reset", "prepare"):
		forget(func(kept *statement) bool { return kept.sql == past.sql })
		s.lasting = append(s.lasting, past)
	default:
		return
	}
	s.lasting = slices.Delete(s.lasting, 0, max(0, len(s.lasting)-maxLasting))
	s.lastingBytes = 0
	for _, kept := range s.lasting {
		s.lastingBytes += kept.size()
	}
}

// controlsIn gives the words of each statement in the text. Since most of a log is single queries and
// writes, which change nothing that a session keeps, it gives nothing for those.
func controlsIn(sql string) (all []script.Words) {
	sql = strings.Trim(sql, "; \t\n")
	if !strings.Contains(sql, ";") {
		verb := strings.ToLower(sql[:min(len(sql), 6)])
		if slices.Contains([]string{"select", "insert", "update", "delete"}, verb) {
			return nil
		}
		return []script.Words{script.WordsOf(sql[:min(len(sql), 4096)])}
	}
	inputs, _ := script.SplitStatements(sql[:min(len(sql), maxTransactionBytes)])
	for _, input := range inputs {
		all = append(all, script.WordsOf(input.Text[:min(len(input.Text), 4096)]))
	}
	return all
}
