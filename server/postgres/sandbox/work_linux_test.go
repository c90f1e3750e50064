package sandbox

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestOnlyABackendThatUsesACoreIsAtWork(t *testing.T) {
	pool := newPool(t, 0)
	defer pool.Close()
	box := must(pool.Take(t.Context()))
	defer box.Close()
	conn := must(pgconn.ConnectConfig(t.Context(), must(box.SessionConfig(Database, "A"))))
	defer conn.Close(t.Context())
	var meter WorkMeter
	work := func(sql string) time.Duration {
		must(conn.Exec(t.Context(), sql).ReadAll())
		return meter.Within(time.Hour, conn.PID())
	}
	counting, sleeping := work("SELECT count(*) FROM generate_series(1, 1000000)"), work("SELECT pg_sleep(0.3)")
	if counting == time.Hour || sleeping >= counting {
		t.Errorf("counting took %s of work, and sleeping %s", counting, sleeping)
	}
	if unknown := meter.Within(time.Hour, 0); unknown != time.Hour {
		t.Errorf("a backend that cannot be asked about has worked for %s", unknown)
	}
}
