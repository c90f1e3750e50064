package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

// MissedWait is for a statement that a timeout ended before anybody could look. It tells from the log what the
// backend was waiting for. It is nil if there was no such wait since sentAt, or if its blockers are not certain.
func (o *Observer) MissedWait(ctx context.Context, pid uint32, sentAt time.Time) (*protocol.Wait, error) {
	if err := o.box.AwaitLog(ctx); err != nil {
		return nil, err
	}
	logged := o.box.LastWait(pid)
	wanted, isKnown := lockNamed(logged.Lock)
	if !isKnown || logged.IsAcquired || logged.CheckedAt.Before(sentAt) {
		return nil, nil
	}
	wanted.pid, wanted.mode = pid, logged.Mode
	activity := Activity{PID: pid, Blockers: blockersIn(logged, wanted), Since: logged.CheckedAt}
	if len(activity.Blockers) == 0 || o.IsAtGate(activity) {
		return nil, nil
	}
	table, err := o.ReadLocks(ctx)
	if err != nil {
		return nil, err
	}
	table.rows = slices.Insert(table.rows, 0, wanted)
	return o.DescribeWait(ctx, table, activity), nil
}

// blockersIn is what pg_blocking_pids would have said. The log gives no other backend's mode,
// so several are named only where the wanted mode conflicts with every one.
func blockersIn(logged sandbox.LoggedWait, wanted lockRow) []uint32 {
	others := slices.Clone(logged.Holders)
	if isOfTransaction := wanted.transactionID != nil || wanted.virtualXID != nil; !isOfTransaction {
		others = append(others, logged.Queue[:max(0, slices.Index(logged.Queue, wanted.pid))]...)
	}
	others = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(others))), func(pid uint32) bool { return pid == wanted.pid })
	conflictsWithAll := wanted.mode == "AccessExclusiveLock" || wanted.mode == "ExclusiveLock" && wanted.lockType == "advisory"
	if len(others) > 1 && !conflictsWithAll {
		return nil
	}
	return others
}

// lockNamed reads the log's words for a lock.
func lockNamed(words string) (r lockRow, isKnown bool) {
	var database, first, second uint32
	var page, item int32
	var id string
	is := func(format string, into ...any) bool {
		_, err := fmt.Sscanf(words, format, into...)
		return err == nil
	}
	switch {
	case is("advisory lock [%d,%d,%d,%d]", &database, &first, &second, &item):
		return lockRow{lockType: "advisory", database: &database, classID: &first, objectID: &second, objectSubID: &item}, true
	case is("relation %d of database %d", &first, &database):
		return lockRow{lockType: "relation", database: &database, relation: &first}, true
	case is("tuple (%d,%d) of relation %d of database %d", &page, &item, &first, &database):
		return lockRow{lockType: "tuple", database: &database, relation: &first, page: &page, tuple: &item}, true
	case is("transaction %s", &id):
		return lockRow{lockType: "transactionid", transactionID: &id}, true
	case is("virtual transaction %s", &id):
		return lockRow{lockType: "virtualxid", virtualXID: &id}, true
	}
	return lockRow{}, false
}
