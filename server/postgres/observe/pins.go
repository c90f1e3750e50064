package observe

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"lockstep/server/protocol"
)

// Only a scan that is under way pins a page for long. It has the table locked, and keeps a snapshot.
const pinnersSQL = `
SELECT DISTINCT other.pid, relation::regclass::text
FROM pg_lock_status() own JOIN pg_lock_status() other USING (locktype, database, relation)
WHERE own.pid = $1 AND own.mode = 'ShareUpdateExclusiveLock' AND other.pid <> $1 AND other.granted
  AND (SELECT backend_xmin FROM pg_stat_get_activity(other.pid)) IS NOT NULL`

// DescribePinWait is for a VACUUM that waits for a page. PostgreSQL names no blocker, so these are all who could have it,
// or those of them for whom mayScan is true. It is nil if there are none.
func (o *Observer) DescribePinWait(ctx context.Context, waiter uint32, mayScan func(pid uint32) bool) (*protocol.Wait, error) {
	var pid uint32
	var pids []uint32
	var table string
	rows, _ := o.conn.Query(ctx, pinnersSQL, waiter)
	_, err := pgx.ForEachRow(rows, []any{&pid, &table}, func() error {
		pids = append(pids, pid)
		return nil
	})
	if err != nil || len(pids) == 0 {
		return nil, err
	}
	if slices.ContainsFunc(pids, mayScan) {
		pids = slices.DeleteFunc(pids, func(pid uint32) bool { return !mayScan(pid) })
	}
	page := protocol.Target{ID: "pin", Kind: "other", Name: "BufferPin", Label: "a pinned page of " + strings.TrimPrefix(table, "public.")}
	return &protocol.Wait{Blockers: o.namesOf(pids), Lock: page}, nil
}
