package observe

import (
	"context"
	"slices"
	"strconv"

	"lockstep/server/postgres/sandbox"

	"github.com/jackc/pgx/v5"
)

const maxLockRows = 500

// pg_lock_status is what the view pg_locks reads. Asking it takes no lock that a session could see.
// What gates lock is left out, as in gates.sql. Our own transaction's lock makes sure of a row for the snapshot.
var locksSQL = `
SELECT locktype, database, relation, page, tuple, virtualxid, transactionid::text, classid, objid, objsubid,
       coalesce(pid, 0), mode, granted, pid IS NOT DISTINCT FROM pg_backend_pid(), (SELECT pg_current_snapshot()::text)
FROM pg_lock_status() WHERE (pid IS DISTINCT FROM pg_backend_pid() OR locktype = 'virtualxid')
  AND (locktype, classid, objsubid) IS DISTINCT FROM ('advisory', ` + strconv.Itoa(sandbox.GateClass) + `::oid, 2::smallint)
  AND ($1 AND relation IN ('pg_trigger'::regclass, 'pg_trigger_tgrelid_tgname_index'::regclass)) IS NOT TRUE
ORDER BY granted, waitstart, pid, locktype, relation, page, tuple, classid, objid, objsubid, mode
LIMIT 502`

// lockRow is a row of pg_locks. pid is 0 for a prepared transaction.
type lockRow struct {
	lockType                  string
	database, relation        *uint32
	page, tuple               *int32
	virtualXID, transactionID *string
	classID, objectID         *uint32
	objectSubID               *int32
	pid                       uint32
	mode                      string
	granted, isOwn            bool
}

// LockTable has the waiters first, in the order in which they began to wait.
type LockTable struct {
	rows      []lockRow
	truncated bool
	// snapshot changes whenever a transaction that has written ends.
	snapshot string
	// named is true once the observer's relations are up to date for these rows.
	named bool
}

type relation struct {
	name                string
	isIndex, isInternal bool
}

// ReadLocks reads pg_locks.
func (o *Observer) ReadLocks(ctx context.Context) (*LockTable, error) {
	table := &LockTable{}
	result, _ := o.conn.Query(ctx, locksSQL, o.box.HasGates)
	rows, err := pgx.CollectRows(result, func(row pgx.CollectableRow) (r lockRow, err error) {
		err = row.Scan(&r.lockType, &r.database, &r.relation, &r.page, &r.tuple, &r.virtualXID, &r.transactionID,
			&r.classID, &r.objectID, &r.objectSubID, &r.pid, &r.mode, &r.granted, &r.isOwn, &table.snapshot)
		return r, err
	})
	rows = slices.DeleteFunc(rows, func(r lockRow) bool { return r.isOwn })
	table.rows, table.truncated = rows[:min(len(rows), maxLockRows)], len(rows) > maxLockRows
	return table, err
}

func (t *LockTable) find(matches func(lockRow) bool) *lockRow {
	if at := slices.IndexFunc(t.rows, matches); at >= 0 {
		return &t.rows[at]
	}
	return nil
}

const relationsSQL = `
SELECT c.oid, CASE WHEN nspname IN ('public', 'pg_catalog') THEN relname ELSE nspname || '.' || relname END,
       relkind IN ('i', 'I'), c.oid < 16384 OR relkind IN ('S', 't')
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = ANY($1)`

// learnNames looks up the databases and relations in the table. Names are a courtesy:
// if the catalogs cannot be read, numbers stand in for them.
func (o *Observer) learnNames(ctx context.Context, table *LockTable) {
	if table.named || !o.LooksUpNames {
		return
	}
	table.named = true
	var oids []uint32
	hasNewDatabase := false
	for _, row := range table.rows {
		if row.relation != nil {
			oids = append(oids, *row.relation)
		}
		hasNewDatabase = hasNewDatabase || row.database != nil && *row.database != 0 && o.databases[*row.database] == ""
	}
	var oid uint32
	var found relation
	if hasNewDatabase {
		rows, _ := o.conn.Query(ctx, "SELECT oid, datname FROM pg_database")
		_, _ = pgx.ForEachRow(rows, []any{&oid, &found.name}, func() error {
			o.databases[oid] = found.name
			return nil
		})
	}
	if len(oids) > 0 {
		rows, _ := o.conn.Query(ctx, relationsSQL, oids)
		_, _ = pgx.ForEachRow(rows, []any{&oid, &found.name, &found.isIndex, &found.isInternal}, func() error {
			o.relations[oid] = found
			return nil
		})
	}
}
