// Package observe asks a sandbox, on a connection of its own, who waits for whom, what is locked and what is committed.
package observe

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// checkOverdue is when a wait counts as checked although the log has not shown it, as after a step of the clock.
const checkOverdue = 5 * time.Second

// Observer belongs to the owner of its sandbox.
type Observer struct {
	// LooksUpNames names the relations and databases of locks, at the cost of a query.
	LooksUpNames bool
	// IsStandby marks the locks as those of one. ServerOf numbers a pooler's server connections, and is 0 for other backends.
	IsStandby bool
	ServerOf  func(pid uint32) int

	box    *sandbox.Sandbox
	conn   *pgx.Conn
	nameOf func(pid uint32) string
	// These are what was last read, for when the catalogs or a table are locked.
	relations  map[uint32]relation
	databases  map[uint32]string
	lastTables []protocol.Table
	shown      shownTables
	// firstSnapshot is from when the observer was new.
	firstSnapshot string
	// gateKeys has the key that we hold for each backend whose gates are closed.
	gateKeys map[uint32]int32
}

// New watches box. nameOf gives the session of a process id.
func New(ctx context.Context, box *sandbox.Sandbox, nameOf func(uint32) string) (*Observer, error) {
	o := &Observer{box: box, conn: box.Observer, nameOf: nameOf, relations: map[uint32]relation{}, databases: map[uint32]string{}}
	o.gateKeys, o.ServerOf = map[uint32]int32{}, func(uint32) int { return 0 }
	// A query that has run once still works when the lock table is full.
	locks, err := o.ReadLocks(ctx)
	if err != nil {
		return nil, err
	}
	o.firstSnapshot = locks.snapshot
	_, err = o.ask(ctx, []uint32{0})
	return o, err
}

// IsRefusal reports whether the error only kept the observer from seeing something this time.
func IsRefusal(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.SeverityUnlocalized == "ERROR"
}

// Activity is what a busy backend is doing. The zero value means that it runs.
type Activity struct {
	PID uint32
	// Blockers are the processes that it, or a parallel worker of its own, waits for. 0 is a prepared transaction.
	Blockers []uint32
	// Since is when its wait for a lock began, by the server's clock.
	Since time.Time
	// IsChecked is true if the deadlock check of this wait had run before we asked.
	IsChecked bool
	// AwaitsSnapshot is true in a DEFERRABLE wait, which has no check.
	AwaitsSnapshot bool
	// IsInjected is true at an injection point, which only another session can wake.
	IsInjected bool
	// IsAsleep is true in pg_sleep, and in a wait for a page that another has pinned. AwaitsPin is true only in that wait.
	IsAsleep, AwaitsPin bool
	// HidesBlockers is true in a DEFERRABLE wait with no Blockers. Either it has just ended, or PostgreSQL has looked
	// at an earlier serializable transaction of the same backend, which it still keeps.
	HidesBlockers bool
	// AwaitsStandby is true in a synchronous commit.
	AwaitsStandby bool
}

// IsStill reports whether the backend does nothing for now.
func (a Activity) IsStill() bool {
	return len(a.Blockers) > 0 || a.IsInjected || a.IsAsleep || a.AwaitsStandby || a.HidesBlockers
}

// Equals reports whether two looks found the same.
func (a Activity) Equals(other Activity) bool {
	return slices.Equal(a.Blockers, other.Blockers) && a.Since.Equal(other.Since) && a.IsStill() == other.IsStill()
}

// Sight holds the backends that are still, by process id.
type Sight map[uint32]Activity

// Look is the one way in which Lockstep learns of a wait. All the backends that it finds still were so at
// the same instant, and all that they had sent is in their inbox. isUnsure is true if it passed one over for that.
func (o *Observer) Look(ctx context.Context, busy []*wire.Conn) (sight Sight, isUnsure bool, err error) {
	var pids []uint32
	checkedAt := map[uint32]time.Time{}
	for _, conn := range busy {
		pids = append(pids, conn.PID)
		checkedAt[conn.PID] = o.box.CheckedAt(conn.PID)
	}
	if sight, err = o.ask(ctx, pids); err != nil {
		return nil, false, err
	}
	areAllChecked := true
	for pid, activity := range sight {
		since := activity.Since
		activity.IsChecked = !since.IsZero() && (!checkedAt[pid].Before(since) || time.Since(since) > checkOverdue)
		areAllChecked = areAllChecked && activity.IsChecked
		sight[pid] = activity
	}
	// One backend is asked about after another. A logged check, or else a second answer, shows that they overlap.
	again := sight
	if len(busy) > 1 && !areAllChecked {
		if again, err = o.ask(ctx, pids); err != nil {
			return nil, false, err
		}
	}
	for _, conn := range busy {
		if activity := sight[conn.PID]; activity.IsStill() && (!activity.Equals(again[conn.PID]) || !conn.IsDrained()) {
			delete(sight, conn.PID)
			isUnsure = true
		}
	}
	return sight, isUnsure, nil
}

const activitySQL = `
SELECT p, locks || snapshot, snapshot <> '{}',
       CASE WHEN locks <> '{}' THEN (SELECT max(waitstart) FROM pg_lock_status() WHERE pid = p AND NOT granted) END,
       coalesce(CASE WHEN locks = '{}' THEN (
         SELECT CASE WHEN wait_event IN ('SyncRep', 'SafeSnapshot') THEN wait_event ELSE wait_event_type END
         FROM pg_stat_get_activity(p)) END, '')
FROM unnest($1::int[]) p, pg_blocking_pids(p) locks, pg_safe_snapshot_blocking_pids(p) snapshot`

func (o *Observer) ask(ctx context.Context, pids []uint32) (Sight, error) {
	sight := Sight{}
	var row Activity
	var since *time.Time
	var event string
	rows, _ := o.conn.Query(ctx, activitySQL, pids)
	_, err := pgx.ForEachRow(rows, []any{&row.PID, &row.Blockers, &row.AwaitsSnapshot, &since, &event}, func() error {
		activity := row
		activity.Blockers = slices.Compact(slices.Sorted(slices.Values(row.Blockers)))
		activity.IsInjected, activity.AwaitsPin = event == "InjectionPoint", event == "BufferPin"
		activity.HidesBlockers = event == "SafeSnapshot" && !activity.AwaitsSnapshot
		activity.AwaitsStandby = event == "SyncRep" && o.box.Standby != nil && o.box.Standby.State != protocol.Streaming
		activity.IsAsleep = event == "Timeout" || activity.AwaitsPin
		if since != nil {
			activity.Since = *since
		}
		if activity.IsStill() {
			sight[activity.PID] = activity
		}
		return nil
	})
	return sight, err
}

// Upstream gives those whom pid waits for, those whom they wait for, and so on. It holds pid itself in a deadlock.
func (s Sight) Upstream(pid uint32) []uint32 {
	found := slices.Clone(s[pid].Blockers)
	for i := 0; i < len(found); i++ {
		for _, blocker := range s[found[i]].Blockers {
			if !slices.Contains(found, blocker) {
				found = append(found, blocker)
			}
		}
	}
	return found
}

// Terminate ends a backend, which reacts a moment later.
func (o *Observer) Terminate(ctx context.Context, pid uint32) error {
	_, err := o.conn.Exec(ctx, "SELECT pg_terminate_backend($1)", pid)
	return err
}

// Cancel cancels a backend's statement.
func (o *Observer) Cancel(ctx context.Context, pid uint32) error {
	_, err := o.conn.Exec(ctx, "SELECT pg_cancel_backend($1)", pid)
	return err
}
