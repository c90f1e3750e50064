package course

import (
	"slices"
	"strings"
	"testing"
)

// phrases are queries as people type them, each with the pages of which one must be among the first three hits.
var phrases = []struct{ query, want string }{
	{"cron job running twice", "symptoms#a-job-ran-twice-in-spite-of-its-lock"},
	{"migration stuck", "symptoms#a-migration-is-stuck"},
	{"double charge", "symptoms#a-customer-was-charged-twice"},
	{"deadlok", "locks/deadlocks"},
	{"dead lock", "sqlstate/40P01"},
	{"advisry lock", "advisory"},
	{"skip locked", "locks/skip-locked"},
	{"write skew", "isolation/write-skew"},
	{"idle in transaction", "symptoms#sessions-are-idle-in-transaction"},
	{"who is blocking my query", "on-call/find-the-blocker"},
	{"kill a blocking query", "on-call/remove-the-blocker on-call/cancel-or-terminate"},
	{"alter table hangs", "symptoms#a-migration-is-stuck locks/alter-table-queue"},
	{"add column locks table", "locks/migrations"},
	{"create index without downtime", "locks/index-concurrently"},
	{"django select_for_update hangs", "symptoms#queries-hang"},
	{"table bloat", "mvcc/vacuum"},
	{"vacuum not removing dead tuples", "mvcc/long-transaction-vacuum"},
	{"gaps in ids", "transactions/sequences"},
	{"connection pool exhausted", "symptoms#queries-hang"},
	{"distributed mutex", "advisory"},
	{"optimistic locking", "patterns/version-column"},
	{"could not serialize access", "sqlstate/40001"},
	{"emails sent twice", "symptoms#a-customer-was-charged-twice"},
	{"worker crashed job stuck in running", "patterns/leases"},
	{"job queue in postgres", "patterns/queues"},
	{"overselling inventory", "symptoms#data-is-wrong-and-nothing-failed"},
	{"statement timeout vs lock timeout", "on-call/timeouts"},
	{"transactoin isolaton", "isolation"},
	{"how to avoid deadlocks", "locks/deadlocks"},
	{"WARNING: you don't own a lock of type ExclusiveLock", "advisory/unlock-on-other-connection"},
	{"two pods picked up the same task", "symptoms#a-job-ran-twice-in-spite-of-its-lock advisory/job-guard patterns/queues patterns/job-queue"},
	{"stripe webhook processed twice", "symptoms#a-customer-was-charged-twice patterns/duplicates patterns/idempotency-key"},
	{"rails migration taking forever", "symptoms#a-migration-is-stuck locks/migrations"},
	{"advisory lock still held after exception", "symptoms#an-advisory-lock-is-never-released advisory/pooled-connection advisory/rollback challenges/release-on-error advisory/unlock-in-failed-transaction advisory/lifetime"},
	{"counter wrong under concurrent updates", "symptoms#data-is-wrong-and-nothing-failed patterns/lost-updates isolation/lost-updates patterns/atomic-update isolation/lost-update"},
	{"site went down during deploy", "locks/alter-table-queue symptoms#a-migration-is-stuck symptoms#everything-on-one-table-has-stopped locks/migrations"},
	{"how do I see current locks", "on-call/find-the-blocker advisory/pg-locks advisory/holders symptoms"},
	{"serialisation failure retry", "sqlstate/40001 isolation/retry"},
	{"invalid index after create index concurently", "locks/index-concurrently symptoms#an-index-build-hangs-or-has-failed"},
	{"insert blocked by foreign key", "locks/foreign-keys"},
	{"disk usage keeps going up after delete", "symptoms#a-table-keeps-growing mvcc/vacuum mvcc/space-reuse"},
	{"get or create returns no rows", "returning/get-or-create-empty returning/inserts-and-subqueries"},
	{"publish to kafka after commit", "patterns/outbox patterns/dual-write patterns/other-systems"},
	{"sequence skipping numbers", "transactions/sequences"},
	{"terminate idle sessions automatically", "on-call/idle-timeout on-call/timeouts on-call/remove-the-blocker symptoms#sessions-are-idle-in-transaction"},
	{"difference between session and xact locks", "advisory/lifetime advisory-functions which-lock"},
	{"nested transactions savepiont", "transactions/savepoints transactions/errors"},
	{"two users booked the same seat", "symptoms#data-is-wrong-and-nothing-failed isolation/write-skew isolation/serializable"},
	{"supabase transaction mode advisory locks", "advisory/transaction-pooling production/pooler"},
	{"prevent overlapping bookings", "constraints patterns/exclusion-constraint"},
	{"merge duplicate key", "constraints patterns/merge"},
	{"lock still held after machine died", "production/vanished advisory/vanished-holder"},
	{"lock not released with pgbouncer", "advisory/pooler-stranded-lock advisory/pooler-missed-unlock"},
	{"pgbouncer session mode", "advisory/pooler-session-mode"},
	{"pgbouncer pool exhausted", "advisory/pooler-runs-dry"},
	{"two leaders after failover", "advisory/failover"},
	{"split brain", "advisory/failover"},
	{"advisory lock on read replica", "advisory/replica-lock"},
	{"do advisory locks survive a restart", "advisory/restart production/replicas"},
	{"sequence went backwards after failover", "advisory/token-after-failover"},
	{"tcp keepalive", "production/vanished"},
	{"pg_cancel_backend not working", "on-call/cancel-or-terminate on-call/remove-the-blocker"},
}

func TestPhrasesFindTheirPages(t *testing.T) {
	c := builtIn(t)
	for _, phrase := range phrases {
		hits := c.Search(phrase.query).Hits
		var found []string
		for _, hit := range hits[:min(len(hits), 3)] {
			address := strings.NewReplacer("/learn/reference/", "", "/learn/", "", "/s/", "").Replace(hit.Path)
			found = append(found, address)
		}
		isWanted := func(address string) bool {
			page, _, _ := strings.Cut(strings.ReplaceAll(address, "?", "#"), "#")
			wanted := strings.Fields(phrase.want)
			return slices.Contains(wanted, address) || slices.Contains(wanted, page)
		}
		if !slices.ContainsFunc(found, isWanted) {
			t.Errorf("%q finds %v, want one of: %s", phrase.query, found, phrase.want)
		}
	}
}
