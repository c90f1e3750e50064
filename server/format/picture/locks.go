package picture

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lockstep/server/protocol"
)

const maxNamedLocks = 3

// everydayModes are the table modes that ordinary reads and writes take.
var everydayModes = []string{"AccessShareLock", "RowShareLock", "RowExclusiveLock", "SIReadLock"}

// owner is a session, or else a pooler's server connection, which keeps its locks from one client to the next.
type owner struct {
	session string
	server  int
}

func (o owner) made(request protocol.Request) bool {
	if o.server > 0 {
		return request.Server == o.server
	}
	return request.Session == o.session
}

// holdings are locks by their ids.
type holdings map[string]*protocol.Target

// heldBy gives the locks that an owner took on purpose, and those of its others that are contested.
func (s snapshot) heldBy(o owner, contested map[string]bool) holdings {
	held := holdings{}
	for i := range s.locks.Locks {
		lock := &s.locks.Locks[i]
		for _, holder := range lock.Holders {
			if o.made(holder) && (isDeliberate(&lock.Target, holder.Mode) || contested[lock.ID]) {
				held[lock.ID] = &lock.Target
			}
		}
	}
	return held
}

func isDeliberate(lock *protocol.Target, mode string) bool {
	return lock.Kind == "advisory" || lock.Kind == "table" && !lock.Routine && !slices.Contains(everydayModes, mode)
}

func (h holdings) without(others holdings) holdings {
	rest := maps.Clone(h)
	for id := range others {
		delete(rest, id)
	}
	return rest
}

// String names a few locks, and counts many.
func (h holdings) String() string {
	if len(h) > maxNamedLocks {
		return count(len(h), "lock")
	}
	var names []string
	for _, lock := range h {
		names = append(names, lockName(*lock))
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return list(names)
}

// awaitedTransaction is in the first line of a deadlock's DETAIL if the victim waited for a row. No frame tells of that wait.
var awaitedTransaction = regexp.MustCompile(`^Process \d+ waits for \w+ on transaction (\d+);`)

// contestedIn gives the ids of the locks that anyone has waited for.
func contestedIn(steps []step) map[string]bool {
	contested := map[string]bool{}
	for _, step := range steps {
		for _, segment := range step.output {
			for _, event := range segment.Events {
				switch e := event.(type) {
				case protocol.Waiting:
					contested[e.Lock.ID] = true
				case protocol.Error:
					if match := awaitedTransaction.FindStringSubmatch(e.Detail); match != nil {
						contested["transactionid:"+match[1]] = true
					}
				}
			}
		}
		for _, lock := range step.after.locks.Locks {
			if len(lock.Waiters) > 0 {
				contested[lock.ID] = true
			}
		}
	}
	return contested
}

func lockName(lock protocol.Target) string {
	switch {
	case lock.Kind != "advisory":
		return lock.Label
	case lock.IsOnStandby:
		return "lock " + lock.Name + " on the standby"
	}
	return "lock " + lock.Name
}

func serverNames(servers []int) string {
	var numbers []string
	for _, server := range servers {
		numbers = append(numbers, strconv.Itoa(server))
	}
	if len(servers) == 1 {
		return protocol.ServerName(servers[0])
	}
	return "server connections " + list(numbers)
}

// obstacle says who is in the way: a blocker either holds the lock or is ahead in its queue.
func obstacle(wait protocol.Wait, now snapshot) string {
	switch {
	case wait.Lock.Kind == "pool":
		return "all are in use"
	case wait.Lock.Kind == "replication":
		return "to confirm the commit"
	case wait.Lock.Kind == "transaction" && wait.Lock.Row != "":
		return "which has a row of " + wait.Lock.Row
	case wait.Lock.Kind == "transaction":
		return "to end"
	}
	var holders, ahead, clauses []string
	for _, name := range wait.Blockers {
		state := now.session(name)
		_, holds := now.heldBy(owner{session: name}, map[string]bool{wait.Lock.ID: true})[wait.Lock.ID]
		switch {
		case state.Name != "" && !holds:
			ahead = append(ahead, name)
		case state.Server > 0:
			holders = append(holders, name+" on "+protocol.ServerName(state.Server))
		default:
			holders = append(holders, name)
		}
	}
	if holders != nil {
		clauses = append(clauses, "held by "+list(holders))
	}
	if ahead != nil {
		clauses = append(clauses, "behind "+list(ahead))
	}
	return strings.Join(clauses, ", ")
}

// addLockChanges puts what an owner took and released in the row on the last of its cards.
func (m *rowMaker) addLockChanges(c *card, later []card) {
	before, after, own := m.before, m.step.after, owner{session: m.lanes[c.lane].name}
	if slices.ContainsFunc(later, func(other card) bool { return other.lane == c.lane }) {
		return
	}
	// A wait may have ended a step before the card that says so.
	ownBefore := before
	if wait, wasWaiting := m.waits[c.lane]; wasWaiting {
		ownBefore = wait.since
	}
	c.tookLock = len(after.heldBy(own, m.contested).without(ownBefore.heldBy(own, m.contested))) > 0
	hasEnded := ownBefore.isInTransaction(own.session) && !after.isInTransaction(own.session)
	servers := c.servers
	if server := before.session(own.session).Server; servers == nil && server > 0 {
		servers = []int{server}
	}
	// A client that is handed a server connection has not taken its locks.
	if servers == nil && after.session(own.session).Server == 0 {
		c.parts = append(c.parts, m.lockChanges(own, ownBefore, hasEnded)...)
	}
	for _, server := range servers {
		if !slices.ContainsFunc(later, func(other card) bool { return slices.Contains(other.servers, server) }) {
			c.parts = append(c.parts, m.lockChanges(owner{server: server}, before, hasEnded)...)
		}
	}
}

func (m *rowMaker) lockChanges(o owner, before snapshot, hasEndedTransaction bool) (parts []part) {
	had, has := before.heldBy(o, nil), m.step.after.heldBy(o, nil)
	add := func(verb string, locks holdings) {
		if o.server > 0 {
			verb = fmt.Sprintf("Connection %d %s", o.server, strings.ToLower(verb))
		}
		if len(locks) > 0 {
			parts = append(parts, caption(verb+" "+locks.String(), ""))
		}
	}
	took := has.without(had)
	add("Released", had.without(has))
	add("Took", took)
	isLent := slices.ContainsFunc(m.step.after.sessions.Sessions, func(s protocol.SessionState) bool { return s.Server == o.server })
	switch {
	case o.server > 0 && !isLent && len(has) > 0:
		parts = append(parts, caption("Back in the pool", "still holding "+has.String()))
	case hasEndedTransaction:
		add("Still holds", has.without(took))
	}
	return parts
}
