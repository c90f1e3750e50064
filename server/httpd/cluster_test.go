package httpd

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/site/library"
)

const (
	withPooler  = "pooler: {mode: transaction, size: 2}"
	withStandby = "standby: [S]"
)

func clusterText(keys ...string) string {
	return "---\nlockstep: {" + strings.Join(keys, ", ") + "}\n---\n" + block("setup", "CREATE TABLE t AS SELECT 1 AS n;") + block("", "A> SELECT 1;")
}

func clusterFiles() *library.Library {
	return succeed(library.Load(fstest.MapFS{
		"pooler.md": {Data: []byte(clusterText(withPooler))}, "standby.md": {Data: []byte(clusterText(withStandby))},
	}, "."))
}

func (c *client) load(text string) *client {
	c.Helper()
	c.op(frame{"op": "load", "markdown": text, "id": 3})
	c.until("done")
	return c
}

func (c *client) advisoryLocks(read frames) (locks []string) {
	for _, each := range read.last("locks")["locks"].([]any) {
		if lock := frame(each.(map[string]any)); lock["kind"] == "advisory" {
			locks = append(locks, lock.text("label", "holders"))
		}
	}
	return locks
}

func TestFramesSayWhichServerConnectionRanAStepAndHoldsALock(t *testing.T) {
	c := playground(t).load(clusterText(withPooler, withStandby))
	read := c.send("A", "SELECT pg_advisory_lock(1)")
	c.expect(read.last("served").text("session", "server", "kept"), `"A" 1 null`)
	c.expect(read.last("sessions").text("pooler", "standby"), `{"mode":"transaction","size":2} {"sessions":["S"],"state":"streaming"}`)
	c.expect(c.advisoryLocks(read), `["advisory lock 1" [{"mode":"ExclusiveLock","server":1,"session":"server connection 1"}]]`)
	c.expect(c.advisoryLocks(c.send("B", "BEGIN")), `["advisory lock 1" [{"mode":"ExclusiveLock","server":1,"session":"B"}]]`)
	c.expect(c.send("B", "SELECT 1").last("served").text("server", "kept"), "1 true")
	c.expect(c.advisoryLocks(c.send("S", "SELECT pg_advisory_lock(1)"))[1], `"advisory lock 1 on the standby" [{"mode":"ExclusiveLock","session":"S"}]`)
	c.send("A", "SELECT pg_advisory_lock(1)")
	c.expect(c.send("C", "SELECT 1").last("waiting").text("blockers"), `["a free server connection"]`)
	c.expect(c.send("Ops", `\replication hold`).last("sessions").text("standby"), `{"sessions":["S"],"state":"held"}`)

	// Slow motion takes another server, and the run is repeated on that.
	c.op(frame{"op": "send", "session": "B", "sql": "UPDATE t SET n = 2", "pause": "1"})
	c.until("paused")
	c.op(frame{"op": "markdown"})
	copied := c.until("markdown").last("markdown")
	c.expect(copied["problem"], "<nil>")
	for _, want := range []string{withPooler, withStandby, "-- C waits for a free server connection", "-- A uses server connection 2"} {
		if !strings.Contains(copied["text"].(string), want) {
			t.Errorf("no %q in\n%s", want, copied["text"])
		}
	}
}

func TestARunWithARestartIsCopied(t *testing.T) {
	for _, text := range []string{clusterText(), clusterText(withPooler, withStandby)} {
		c := playground(t).load(text)
		c.send("A", "BEGIN; SELECT pg_advisory_xact_lock(1)")
		c.send("B", "SELECT pg_advisory_lock(1)")
		c.expect(len(c.send("Ops", `\restart`).ofType("error")), "2")
		c.send("A", "SELECT 'not sent'")
		c.expect(c.send("A", "SELECT pg_try_advisory_lock(1)").last("result").text("rows"), `[["t"]]`)
		c.op(frame{"op": "markdown"})
		c.expect(c.until("markdown").last("markdown")["problem"], "<nil>")
	}
}

func TestAnOwnClientGoesThroughThePooler(t *testing.T) {
	c := playground(t).load(clusterText(withPooler))
	run := c.attach()
	ada, bob := run.as("ada"), run.as("bob")
	ada.gets("SELECT pg_try_advisory_lock($1)", "[[t]]", "1")
	bob.gets("SELECT pg_try_advisory_lock($1)", "[[t]]", "1")
	succeed(ada.CopyFrom(run.context(), strings.NewReader(strings.Repeat("2\n", 50_000)), "COPY t FROM STDIN"))
	_, err := ada.CopyFrom(run.context(), strings.NewReader(strings.Repeat("no\n", 500_000)), "COPY t FROM STDIN")
	c.expect(codeOf(err), "22P02")
	var batch pgconn.Batch
	batch.ExecParams("DELETE FROM t", nil, nil, nil, nil)
	batch.ExecParams("SELECT 1 / 0", nil, nil, nil, nil)
	c.expect(codeOf(ada.ExecBatch(run.context(), &batch).Close()), "22012")

	for _, sql := range []string{"COPY t FROM STDIN", "SELECT pg_sleep(0.05)"} {
		leaver := run.as("leaver").Conn()
		succeed(leaver.Write([]byte(encoded(&pgproto3.Query{String: sql}))))
		leaver.Close()
		c.untilFrame("statement", `"leaver" "\\quit"`, "session", "sql")
	}

	bob.gets("BEGIN", "[]")
	ada.gets("SELECT pg_advisory_unlock(1), count(*) FROM t", "[[f 50001]]")
	ada.gets("BEGIN", "[]")
	late := run.as("late").start("SELECT 'served'")
	c.untilFrame("waiting", `"late" ["a free server connection"]`, "session", "blockers")
	succeed(0, ada.Close(t.Context()))
	c.expect(<-late, "[[served]]")
	_, err = run.try("dbname=pgbouncer")
	c.expect(codeOf(err), "3D000")
}

func TestThePoolerAndTheStandbyAreUnderAVisitorsLimits(t *testing.T) {
	limits := sandbox.VisitorLimits
	limits.RunningTime = 3 * time.Second
	address, _ := listenWith(t, Options{Contents: plain(tourOnly()), Pool: visitorsPool(t, limits, 0), RoomFolder: t.TempDir()})
	c := connect(t, address, "").load(clusterText(withPooler, withStandby))
	for _, session := range []string{"A", "S"} {
		c.expect(c.send(session, "SELECT repeat('x', 900000000)").last("error")["code"], "53200")
		c.expect(c.send(session, "SELECT pg_sleep(600)").last("error")["code"], "57014")
	}
}

func TestAStandbyThatFillsItsDiskOrDiesCostsOnlyItsRun(t *testing.T) {
	limits := sandbox.VisitorLimits
	limits.DiskMiB = 20
	pool := visitorsPool(t, limits, 0)
	address, _ := listenWith(t, Options{Contents: plain(tourOnly()), Pool: pool, RoomFolder: t.TempDir()})
	besideANeighbour(t, address, func(c *client) {
		c.load(clusterText(withStandby)).send("S", `\promote`)
		c.endsWith("S", "CREATE UNLOGGED TABLE big AS SELECT repeat('x', 1000) FROM generate_series(1, 20000); SELECT pg_sleep(600)", "20 MiB of disk")

		c = connect(t, address, "").load(clusterText(withStandby))
		succeed(0, syscall.Kill(parentOf(pidOf(c.send("S", "SELECT 1"))), syscall.SIGKILL))
		c.expect(c.until("refused").last("refused").text("message", "fatal"), `"the PostgreSQL server stopped" true`)
	})
	sandboxtest.Eventually(t, "only the neighbour has a sandbox", func() bool { return pool.InUse() == 1 })
}

func TestAPoolerAndAStandbyEachTakeASandbox(t *testing.T) {
	address, s := listenWith(t, Options{Contents: plain(clusterFiles()), Limits: Limits{Sandboxes: 3}, RoomFolder: t.TempDir()})
	first := connect(t, address, "scenario=standby")
	first.until("ready")
	other := connect(t, address, "")
	other.expect(strings.Contains(other.refusalOf(frame{"op": "load", "markdown": clusterText(withPooler)}).(string), "takes 2 sandboxes"), "true")
	other.expect(other.send("A", "SELECT 1").last("result").text("rows"), `[["1"]]`)
	waiter := connect(t, address, "scenario=pooler")
	waiter.until("in_line")
	other.conn.Close()
	sandboxtest.Eventually(t, "one is free, which is too few", func() bool { return fmt.Sprint(s.gate.State()) == "{2 1 false}" })
	first.load(clusterText())
	waiter.until("ready")

	address, _ = listenWith(t, Options{Contents: plain(clusterFiles()), Limits: Limits{Sandboxes: 1}, RoomFolder: t.TempDir()})
	c := connect(t, address, "scenario=standby")
	c.expect(strings.Contains(c.until("refused").last("refused").text("message"), "--max-sandboxes"), "true")
}
