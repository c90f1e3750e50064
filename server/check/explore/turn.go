package explore

import "slices"

// turn is one session's going on, with all that it did and set off. Two turns that do not conflict
// give the same in either order. Whatever is not known makes a turn conflict with all.
type turn struct {
	choice
	woken []string
	// isOpaque is true if it may have touched anything.
	isOpaque      bool
	reads, writes []resource
	// takes and frees are the exclusive locks on keys and rows that it got, and gave up.
	takes, frees []resource
	// wouldWait is true if it got them by waiting its turn, where a try or SKIP LOCKED would have gone on without.
	wouldWait bool
	// sent stands for the statements that a program sent in it.
	sent history
}

// resource is something that sessions share. With no name it stands for all of its kind, and with no row for all of its table.
type resource struct {
	kind      resourceKind
	name, row string
}

type resourceKind int

const (
	// committed is what a snapshot sees of a table. A plain read conflicts with a commit, and not with the write before it.
	// Two commits do not conflict.
	committed resourceKind = iota
	// rows are a table's row locks, its uncommitted versions and their order on disk.
	rows
	// tableLock is read by the modes of ordinary queries, and written by the stronger ones.
	tableLock
	advisoryKey
	sequence
	clock
	// lockQueues decide which waiter finds a deadlock.
	lockQueues
	// serializableLedger is the bookkeeping that picks which transaction to abort.
	serializableLedger
	// programState is all that a real program remembers.
	programState
)

func (r resource) overlaps(other resource) bool {
	return r.kind == other.kind && (r.name == other.name || r.name == "" || other.name == "") &&
		(r.row == other.row || r.row == "" || other.row == "")
}

func (t *turn) involves(session string) bool {
	return t.session == session || slices.Contains(t.woken, session)
}

func (t *turn) conflictsWith(other *turn) bool { return t.conflictsBeyond(other, nil) }

// conflictsBeyond leaves out their meeting at one lock, unless that is nil.
func (t *turn) conflictsBeyond(other *turn, lock *resource) bool {
	meet := func(a, b []resource, areWrites bool) bool {
		return slices.ContainsFunc(a, func(x resource) bool {
			return (!areWrites || x.kind != committed) && slices.ContainsFunc(b, func(y resource) bool {
				return x.overlaps(y) && (lock == nil || x != *lock || y != *lock)
			})
		})
	}
	return t.isOpaque || other.isOpaque || other.involves(t.session) || slices.ContainsFunc(t.woken, other.involves) ||
		meet(t.writes, other.writes, true) || meet(t.writes, other.reads, false) || meet(t.reads, other.writes, false)
}

// onlyFollows reports whether all that this turn needs of an earlier one is a lock which that gave up. Had it come
// first, it would have waited and then done the same. So its race is with the turn in which the lock was taken.
func (t *turn) onlyFollows(earlier *turn) bool {
	if !t.wouldWait || len(t.takes) != 1 || len(t.woken) > 0 {
		return false
	}
	lock := t.takes[0]
	// What it did before it came to the lock, it would have done earlier.
	isBefore := func(r resource) bool {
		return r.kind == sequence || r.kind == clock || r.kind == advisoryKey && r != lock
	}
	return slices.Contains(earlier.frees, lock) && !slices.Contains(earlier.takes, lock) && !t.conflictsBeyond(earlier, &lock) &&
		!slices.ContainsFunc(t.writes, isBefore) &&
		!slices.ContainsFunc(t.reads, func(r resource) bool { return r.kind != tableLock && r != lock })
}

func (t *turn) read(kind resourceKind, name string) { t.readRow(kind, name, "") }

func (t *turn) write(kind resourceKind, name string) { t.writeRow(kind, name, "") }

func (t *turn) readRow(kind resourceKind, name, row string) {
	t.reads = with(t.reads, resource{kind, name, row})
}

func (t *turn) writeRow(kind resourceKind, name, row string) {
	t.writes = with(t.writes, resource{kind, name, row})
}

func with[T comparable](set []T, item T) []T {
	if slices.Contains(set, item) {
		return set
	}
	return append(set, item)
}
