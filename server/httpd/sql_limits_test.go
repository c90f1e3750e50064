package httpd

import (
	"cmp"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"lockstep/server/postgres/sandbox"
)

// sqlLimit is a row of the table in docs/sandbox.md.
type sqlLimit struct {
	lower func(*sandbox.Limits)
	// sql goes past the limit, in each of so many sessions.
	sql      string
	sessions string
	// want is a pattern of what the visitor is told, unless wantFor has one for the way's audience.
	want    string
	wantFor map[audience]string
	// canMeet is nil if every way can.
	canMeet func(way) bool
}

// isUnseen is for output that is thrown away as it comes: the work ends well, and the visitor is sent none of it.
const isUnseen = `type:(ready|explored|markdown)`

// spill writes so many tenths of a megabyte to a temporary file, and then keeps them there for so many seconds.
func spill(tenths, seconds string) string {
	return "WITH w AS MATERIALIZED (SELECT repeat('x', 100000) AS x FROM generate_series(1, " + tenths + ")) " +
		"SELECT pg_sleep(sign(count(x)) * " + seconds + ") IS NULL FROM w;"
}

var sqlLimits = map[string]sqlLimit{
	"running time": {
		lower: func(l *sandbox.Limits) { l.RunningTime = 2 * time.Second },
		sql:   "SELECT set_config('statement_timeout', '0', false) || pg_sleep(100) IS NULL;",
		want:  "a statement may run for 2s", wantFor: map[audience]string{aSearch: "57014"},
	},
	"memory": {sql: "SELECT repeat('x', 140000000) IS NULL;", want: "out of memory"},
	"one table": {
		lower: func(l *sandbox.Limits) { l.FileMiB = 4 },
		sql:   "SELECT run('CREATE TABLE big AS SELECT repeat(''x'', 1900) FROM generate_series(1, 3000)');", want: "File too large",
		canMeet: func(w way) bool { return !w.isReadOnly },
	},
	"temporary files": {sql: spill("700", "0"), want: "exceeds .?temp_file_limit"},
	"disk": {
		lower: func(l *sandbox.Limits) { l.DiskMiB = 24 },
		sql:   spill("200", "100"), want: "has filled its 24 MiB of disk",
	},
	"output": {
		lower: func(l *sandbox.Limits) { l.OutputMiB = 1 },
		sql:   "SELECT repeat('x', 1100000);", want: "more than 1 MiB of output", wantFor: map[audience]string{noSession: isUnseen},
	},
	"a result": {
		sql: "SELECT true FROM generate_series(1, 5007);", want: "omitted:7 ",
		wantFor: map[audience]string{aClient: "(?s)the client got 5007 rows.*omitted:7 ", anImport: "7 more rows", aSearch: isUnseen, noSession: isUnseen},
	},
	"one row": {sql: "SELECT repeat('x', 17000000);", want: "a row or message is larger than 16 MiB"},
	"notices": {
		sql:  "SELECT run('DO $d$ BEGIN FOR i IN 1..1001 LOOP RAISE NOTICE ''x''; END LOOP; END $d$');",
		want: "at most 1000 notices", wantFor: map[audience]string{aSearch: isUnseen, noSession: isUnseen},
	},
	"variables": {
		sql: `SELECT repeat('x', 1100000) AS v \gset`, want: "1 MiB",
		canMeet: func(w way) bool { return w.hasVariables },
	},
	"sessions": {
		sql: "SELECT 1;", sessions: "A B C D E F G H I", want: "at most 8|8 sessions already",
		canMeet: func(w way) bool { return w.hasSessions },
	},
}

func TestEachLimitBindsInEachWayIn(t *testing.T) {
	for name, limit := range sqlLimits {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limits := sandbox.VisitorLimits
			if limit.lower != nil {
				limit.lower(&limits)
			}
			address, _ := listenWith(t, Options{Contents: plain(tourOnly()), Pool: visitorsPool(t, limits, 0), RoomFolder: t.TempDir()})
			besideANeighbour(t, address, func(*client) { limit.checkEachWay(t, address) })
		})
	}
}

func (limit sqlLimit) checkEachWay(t *testing.T, address string) {
	// Most of the time goes in waiting, so more run at once than t.Parallel would allow.
	var cells errgroup.Group
	cells.SetLimit(10)
	for name, way := range ways {
		if limit.canMeet == nil || limit.canMeet(way) {
			cells.Go(func() error {
				t.Run(name, func(t *testing.T) { limit.check(t, address, way) })
				return nil
			})
		}
	}
	succeed(0, cells.Wait())
}

func (limit sqlLimit) check(t *testing.T, address string, way way) {
	told := way.try(attempt{t, address, limit.sql, strings.Fields(cmp.Or(limit.sessions, "A"))})
	want := cmp.Or(limit.wantFor[way.audience], limit.want)
	if !regexp.MustCompile(want).MatchString(told) || want == isUnseen && len(told) > 4<<10 {
		t.Errorf("want %s in these %d bytes:\n%s", want, len(told), regexp.MustCompile(`x{9,}`).ReplaceAllString(told[max(0, len(told)-700):], "x..."))
	}
}

func TestAStatementIsLimitedWhileItsRunStartsAgain(t *testing.T) {
	limits := sandbox.VisitorLimits
	limits.DiskMiB = 24
	address, _ := listenWith(t, Options{Contents: plain(tourOnly()), Pool: visitorsPool(t, limits, 0), RoomFolder: t.TempDir()})
	c := connect(t, address, "").load(loadable(""))
	c.send("A", `SELECT pg_sleep(1), run($$`+spill("200", "100")+`$$); \background`)
	told := c.converse(frame{"op": "load", "markdown": block("setup", "SELECT pg_sleep(20);") + idleStep})
	if !strings.Contains(told, "has filled its 24 MiB of disk") {
		t.Errorf("the visitor is told\n%s", told)
	}
}
