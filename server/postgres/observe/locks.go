package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

var safeSnapshot = protocol.Target{ID: "snapshot", Kind: "snapshot", Name: "snapshot", Label: "a safe snapshot"}

var shownLockColumns = []string{
	"locktype", "database", "relation", "page", "tuple", "virtualxid", "transactionid",
	"classid", "objid", "objsubid", "pid", "mode", "granted",
}

var shownLockQuery = "SELECT " +
	strings.Replace(strings.Join(shownLockColumns, ", "), "relation", "relation::regclass", 1) + " FROM pg_locks;"

// DescribeWait puts a blocked backend's wait into words. It is nil if the table shows that the wait is over.
func (o *Observer) DescribeWait(ctx context.Context, table *LockTable, activity Activity) *protocol.Wait {
	wait := &protocol.Wait{Blockers: o.namesOf(activity.Blockers), Lock: safeSnapshot, Since: activity.Since}
	if activity.HidesBlockers {
		wait.Blockers = []string{protocol.SerializableTransaction}
	}
	if activity.AwaitsSnapshot || activity.HidesBlockers {
		return wait
	}
	wanted := table.find(func(r lockRow) bool { return r.pid == activity.PID && !r.granted })
	if wanted == nil {
		return nil
	}
	o.learnNames(ctx, table)
	wait.Lock, wait.Mode = o.target(table, *wanted), wanted.mode
	wait.Lock.Routine = false
	// Whoever is first in line for a row holds its tuple lock while waiting for the transaction.
	tuple := table.find(func(r lockRow) bool { return r.pid == wanted.pid && r.lockType == "tuple" && r.mode != "SIReadLock" })
	if wait.Lock.Kind == "transaction" && tuple != nil {
		wait.Lock.Row = o.relationOf(*tuple).name
	}
	return wait
}

// namesOf gives sessions in alphabetical order, then a prepared transaction.
func (o *Observer) namesOf(pids []uint32) []string {
	names := make([]string, len(pids))
	for i, pid := range pids {
		names[i] = o.nameOf(pid)
	}
	slices.SortFunc(names, func(a, b string) int {
		bySpaces := cmp.Compare(strings.Count(a, " "), strings.Count(b, " "))
		return cmp.Or(bySpaces, cmp.Compare(strings.ToLower(a), strings.ToLower(b)), cmp.Compare(a, b))
	})
	return slices.Compact(names)
}

// DescribeLocks puts the whole table into words.
func (o *Observer) DescribeLocks(ctx context.Context, table *LockTable) protocol.Locks {
	o.learnNames(ctx, table)
	locks := protocol.Locks{Locks: []protocol.Lock{}, Query: shownLockQuery, Columns: shownLockColumns, Rows: [][]*string{}}
	locks.Truncated = table.truncated
	positions := map[string]int{}
	for _, row := range table.rows {
		target := o.target(table, row)
		if _, isKnown := positions[target.ID]; !isKnown {
			positions[target.ID] = len(locks.Locks)
			locks.Locks = append(locks.Locks, protocol.Lock{Target: target, Holders: []protocol.Request{}, Waiters: []protocol.Request{}})
		}
		lock, request := &locks.Locks[positions[target.ID]], protocol.Request{Session: o.nameOf(row.pid), Mode: row.mode}
		request.Server = o.ServerOf(row.pid)
		if row.granted {
			lock.Holders = append(lock.Holders, request)
		} else {
			lock.Waiters, lock.Routine = append(lock.Waiters, request), false
		}
		locks.Rows = append(locks.Rows, o.shownRow(row))
	}
	return locks
}

func (o *Observer) shownRow(r lockRow) []*string {
	var relationName, pid *string
	if r.relation != nil {
		relationName = new(o.relationOf(r).name)
	}
	if r.pid != 0 {
		pid = asText(&r.pid)
	}
	return []*string{
		&r.lockType, asText(r.database), relationName, asText(r.page), asText(r.tuple), r.virtualXID, r.transactionID,
		asText(r.classID), asText(r.objectID), asText(r.objectSubID), pid, &r.mode, new(strconv.FormatBool(r.granted)[:1]),
	}
}

func asText[T any](value *T) *string {
	if value == nil {
		return nil
	}
	return new(fmt.Sprint(*value))
}

func (r lockRow) identity() string {
	parts := []string{r.lockType}
	for _, part := range []*string{
		asText(r.database), asText(r.relation), asText(r.page), asText(r.tuple),
		r.virtualXID, r.transactionID, asText(r.classID), asText(r.objectID), asText(r.objectSubID),
	} {
		if part != nil {
			parts = append(parts, *part)
		}
	}
	return strings.Join(parts, ":")
}

// relationOf falls back on the number for what the observer cannot see: another database, or a table not yet committed.
func (o *Observer) relationOf(r lockRow) relation {
	found, isKnown := o.relations[*r.relation]
	if isKnown && o.databaseOf(r) == "" {
		return found
	}
	return relation{name: fmt.Sprint(*r.relation), isInternal: true}
}

// databaseOf is empty for the main database.
func (o *Observer) databaseOf(r lockRow) string {
	if r.database == nil || o.databases[*r.database] == sandbox.Database {
		return ""
	}
	return o.databases[*r.database]
}

func (o *Observer) target(table *LockTable, r lockRow) protocol.Target {
	t := protocol.Target{ID: r.identity(), Database: o.databaseOf(r)}
	switch r.lockType {
	case "advisory":
		t.Kind, t.Name = "advisory", advisoryKey(*r.classID, *r.objectID, *r.objectSubID)
		t.Label = "advisory lock " + t.Name
	case "relation":
		found := o.relationOf(r)
		t.Kind, t.Name, t.Routine = "table", found.name, found.isIndex || found.isInternal
		if found.isIndex {
			t.Kind = "index"
		}
		t.Label = t.Kind + " " + t.Name
	case "tuple":
		t.Kind, t.Name = "row", o.relationOf(r).name
		t.Label = "a row of " + t.Name
	case "transactionid", "virtualxid":
		owner := &r
		if !r.granted {
			owner = cmp.Or(table.find(func(other lockRow) bool { return other.granted && other.identity() == t.ID }), owner)
		}
		t.Kind, t.Name, t.Routine = "transaction", o.nameOf(owner.pid), true
		t.Label = t.Name
		if owner.pid != 0 {
			t.Label += "'s transaction"
		}
	default:
		t.Kind, t.Name, t.Routine = "other", r.lockType, true
		t.Label = "a lock of type " + r.lockType
	}
	if t.Database != "" {
		t.Label += " in " + t.Database
	}
	t.IsOnStandby = o.IsStandby
	if t.IsOnStandby {
		t.ID, t.Label = "standby:"+t.ID, t.Label+" on the standby"
	}
	return t
}

// advisoryKey puts the halves that pg_locks shows, unsigned, back into the key that was typed.
func advisoryKey(high, low uint32, form int32) string {
	if form == 2 {
		return fmt.Sprintf("(%d, %d)", int32(high), int32(low))
	}
	return strconv.FormatInt(int64(high)<<32|int64(low), 10)
}
