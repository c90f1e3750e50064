package serverlog

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lockstep/server/format/capture"
	"lockstep/server/format/scenario"
)

const (
	deadlockMessage = "deadlock detected"
	maxListed       = 2000
	// cutQueryBytes is about where track_activity_query_size cuts a statement in a deadlock's detail, by default.
	cutQueryBytes = 1020
	// maxNamed bounds the processes that are taken from one entry.
	maxNamed = 64
)

// incident is a deadlock, or lock waits that overlap and share a session.
type incident struct {
	capture.Place
	number int
	stamp  string
	pids   []int
	waits  []wait
	// victim is 0 unless it is a deadlock.
	victim     int
	isDeadlock bool
	// members are kept only for the chosen incident.
	members []*member
}

type wait struct {
	pid int
	// lock is as in "ShareLock on transaction 901", and context as in `while locking tuple (0,1) in relation "t"`.
	lock, context string
	blockers      []int
	statement     *statement
}

// member is a session's part in an incident.
type member struct {
	pid int
	*transaction
	// before is what it had kept from earlier transactions, and after how it released its advisory locks.
	before, after []*statement
}

var (
	waitMessage = regexp.MustCompile(
		`^process (\d+) (still waiting for|acquired|detected deadlock while waiting for) (.{1,200}) after ([\d.]+) ms`)
	waitDetail  = regexp.MustCompile(`holding the lock: ([\d, ]*)\. Wait queue: ([\d, ]*)`)
	cycleEdge   = regexp.MustCompile(`Process (\d+) waits for (.{1,200}?); blocked by process (\d+)\.`)
	cycleQuery  = regexp.MustCompile(`(?m)^\s*Process (\d+): `)
	waitContext = regexp.MustCompile(`while [a-z ]{1,40}(\(\d+,\d+\) )?(of tuple )?in relation ".{1,63}"`)
)

func numbersIn(list string) (numbers []int) {
	for field := range strings.SplitSeq(list, ",") {
		if number, err := strconv.Atoi(strings.TrimSpace(field)); err == nil && len(numbers) < maxNamed {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (l *Log) takeWait(e *entry) {
	match := waitMessage.FindStringSubmatch(e.Message)
	if match == nil {
		return
	}
	e.PID, _ = strconv.Atoi(match[1])
	if match[2] == "acquired" {
		l.change(e.PID, func(s *session) { s.waitsIn = nil })
		return
	}
	w := wait{pid: e.PID, lock: strings.Clone(match[3]), context: strings.Clone(waitContext.FindString(e.Context))}
	l.change(e.PID, func(s *session) {
		if w.statement = l.mention(s, e, e.Query); w.statement == nil {
			return
		}
		w.statement.waits = true
		if w.statement.stamp == "" {
			w.statement.stamp = strings.Clone(e.Stamp)
			w.statement.ago, _ = time.ParseDuration(match[4] + "ms")
		}
	})
	if match[2] != "still waiting for" {
		return // the deadlock's own entry follows
	}
	pids := []int{w.pid}
	if detail := waitDetail.FindStringSubmatch(e.Detail); detail != nil {
		queue := numbersIn(detail[2])
		w.blockers = slices.DeleteFunc(numbersIn(detail[1]), func(pid int) bool { return pid == w.pid })
		pids = union(union(pids, w.blockers), queue[:max(0, slices.Index(queue, w.pid))])
	}
	pids = pids[:min(len(pids), scenario.MaxSessions)]
	in := l.overlapping(pids, func(other *incident) bool { return len(union(other.pids, pids)) <= scenario.MaxSessions })
	if in == nil {
		in = l.newIncident(e)
	}
	if in.number == l.wanted || l.wanted == 0 && l.chosen == nil {
		l.chosen = in
	}
	l.sessions[w.pid].waitsIn = in
	l.join(in, pids, w)
}

func union(some, more []int) []int {
	all := slices.Clone(some)
	for _, pid := range more {
		if !slices.Contains(all, pid) {
			all = append(all, pid)
		}
	}
	return all
}

// overlapping gives an incident that fits, in which one of the processes is waiting.
func (l *Log) overlapping(pids []int, fits func(*incident) bool) *incident {
	for _, pid := range pids {
		if s := l.sessions[pid]; s != nil && s.waitsIn != nil && fits(s.waitsIn) {
			return s.waitsIn
		}
	}
	return nil
}

func (l *Log) newIncident(e *entry) *incident {
	l.count++
	return &incident{Place: capture.Place{File: l.file, Line: e.line}, number: l.count, stamp: strings.Clone(e.Stamp)}
}

func (l *Log) takeDeadlock(e *entry) {
	var waits []wait
	var pids []int
	queries := cycleQuery.FindAllStringSubmatchIndex(e.Detail, maxNamed)
	for _, edge := range cycleEdge.FindAllStringSubmatch(e.Detail, maxNamed) {
		if pid, _ := strconv.Atoi(edge[1]); !slices.Contains(pids, pid) {
			waits, pids = append(waits, wait{pid: pid, lock: strings.Clone(edge[2]), blockers: numbersIn(edge[3])}), append(pids, pid)
		}
	}
	if waits == nil {
		waits, pids = []wait{{pid: e.PID}}, []int{e.PID}
	}
	texts := map[int]string{}
	for i, at := range queries {
		end := len(e.Detail)
		if i+1 < len(queries) {
			end = queries[i+1][0]
		}
		pid, _ := strconv.Atoi(e.Detail[at[2]:at[3]])
		if text := strings.TrimSpace(e.Detail[at[1]:end]); !strings.HasPrefix(text, "<") { // as in <command string not enabled>
			texts[pid] = text
		}
	}
	// The cycle starts with its victim. Where the log does not say who waited first, the victim is taken to be last.
	e.PID, waits[0].context = pids[0], strings.Clone(waitContext.FindString(e.Context))
	for i, w := range slices.Backward(waits) {
		l.change(w.pid, func(s *session) {
			sql, last := texts[w.pid], s.current.last()
			isCut := len(sql) >= cutQueryBytes
			if i == 0 && e.Query != "" {
				sql, isCut = e.Query, false
			} else if isCut && last != nil && last.progress != ended && strings.HasPrefix(strings.TrimSpace(last.sql), sql) {
				sql, isCut = last.sql, false
			}
			if known := l.mention(s, e, sql); known != nil {
				known.waits, known.isCut, waits[i].statement = true, isCut, known
			}
		})
	}
	in := l.newIncident(e)
	// The waits that made up the cycle are no incident of their own.
	if earlier := l.overlapping(pids, func(other *incident) bool { return len(union(pids, other.pids)) == len(pids) }); earlier != nil {
		in.number, l.count = earlier.number, l.count-1
	}
	in.isDeadlock, in.victim = true, pids[0]
	if in.number == l.wanted || l.wanted == 0 && (l.chosen == nil || !l.chosen.isDeadlock) {
		l.chosen = in
	}
	l.join(in, pids, waits...)
	for _, pid := range pids {
		l.sessions[pid].waitsIn = nil
	}
	if failed := waits[0].statement; failed != nil {
		failed.progress, failed.failure = ended, deadlockMessage
	}
}

// join adds processes and their waits to an incident.
func (l *Log) join(in *incident, pids []int, waits ...wait) {
	for _, pid := range pids {
		if in != l.chosen || slices.Contains(in.pids, pid) {
			continue
		}
		l.change(pid, func(s *session) {
			// A transaction that has ended blocks nobody, so the log has yet to tell of the one that does.
			if last := s.current.last(); last != nil && last.progress == ended && !s.current.isOpen && !s.current.isImplied {
				s.endTransaction()
			}
			s.member = &member{pid: pid, transaction: s.current, before: slices.Clone(s.lasting)}
			in.members = append(in.members, s.member)
		})
	}
	isFirst := len(in.pids) == 0
	in.pids = union(in.pids, pids)
	for _, w := range waits {
		isSame := func(other wait) bool { return other.pid == w.pid && other.lock == w.lock }
		if in == l.chosen && len(in.waits) < maxNamed && !slices.ContainsFunc(in.waits, isSame) {
			in.waits = append(in.waits, w)
		}
	}
	if isFirst && in.number <= maxListed {
		if in.number > len(l.listed) {
			l.listed = append(l.listed, "")
		}
		l.listed[in.number-1] = in.headline(waits[0])
	}
}

// offerRelease keeps a statement after the incident's transaction, if it lets advisory locks go.
func (s *session) offerRelease(next *statement) {
	if s.member == nil || slices.Contains(s.member.statements, next) || len(s.member.after) == maxLasting {
		return
	}
	call, isAdvisory := advisoryCallIn(next)
	controls := controlsIn(next.sql)
	switch isLast := next.isAdded || call.releasesAll || len(controls) == 1 && controls[0].StartWith("discard all"); {
	case isLast:
		s.member.after, s.member = append(s.member.after, next), nil
	case call.releases:
		s.member.after = append(s.member.after, next)
	case isAdvisory:
		s.member = nil // what it releases from here on may be this lock
	}
}

func (in *incident) headline(first wait) string {
	text := fmt.Sprint(in.Place)
	if at, _ := timeIn(in.stamp); !at.IsZero() {
		text += ", " + at.Format(time.DateTime)
	}
	if in.isDeadlock {
		text += ": deadlock of " + processes(in.pids)
	} else {
		text += fmt.Sprintf(": process %d waits for %s", first.pid, processes(first.blockers))
	}
	if s := first.statement; s != nil {
		text += ", in " + scenario.Abridged(s.sql[:min(len(s.sql), cutQueryBytes)])
	}
	return text
}

// List gives a line for each of the first incidents, and the number of the one that is kept, or 0.
func (l *Log) List() (listed []string, isWhole bool, chosen int) {
	if l.chosen != nil {
		chosen = l.chosen.number
	}
	return l.listed, l.count == len(l.listed), chosen
}
