package httpd

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

func TestAStoppedProcessEndsItsRun(t *testing.T) {
	limits := sandbox.VisitorLimits
	limits.AnswerTime = 3 * time.Second
	pool := visitorsPool(t, limits, 0)
	address, _ := listenWith(t, Options{Contents: plain(tourOnly()), Pool: pool, RoomFolder: t.TempDir()})
	besideANeighbour(t, address, func(c *client) {
		// An observer that has nothing to do is in no danger.
		c.send("A", "SELECT pg_advisory_lock(1)")
		c.send("A", "SELECT pg_sleep(3.5)")
		var observer int
		rows := c.send("A", "SELECT pid FROM pg_stat_activity WHERE application_name = 'lockstep observer'").last("result").text("rows")
		succeed(fmt.Sscanf(rows, `[["%d"]]`, &observer))
		succeed(0, syscall.Kill(observer, syscall.SIGSTOP))
		c.endsWith("B", "SELECT pg_advisory_lock(1)", "the PostgreSQL server stopped")
	})
	sandboxtest.Eventually(t, "only the neighbour has a sandbox", func() bool { return pool.InUse() <= 1 })
}

func TestTheServerOutlivesACleanerOfTemporaryFolders(t *testing.T) {
	temporary := succeed(os.MkdirTemp("/tmp", "ls-"))
	t.Cleanup(func() { os.RemoveAll(temporary) })
	succeed(0, os.Chmod(temporary, 0o777))
	rooms := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	pool := visitorsPool(t, sandbox.VisitorLimits, 0)
	address, _ := listenWith(t, Options{Contents: plain(tourOnly()), Pool: pool, RoomFolder: rooms})
	workspace := func() string { return succeed(filepath.Glob(filepath.Join(temporary, "lockstep-run-*")))[0] }
	readiness := func() int { return get(t, address, "/readyz", "any.example") }
	succeed(0, os.Rename(workspace(), filepath.Join(temporary, "cleaned")))
	neighbour := connect(t, address, "scenario=tour")
	neighbour.playsTheTour()
	neighbour.op(frame{"op": "reset"})
	steps := int(neighbour.until("ready").last("ready")["steps"].(float64))

	// Links take the places of the next sandboxes' folders.
	var links []string
	for serial := range 50 {
		link := filepath.Join(workspace(), fmt.Sprint(pool.Started()+1+serial))
		if os.Symlink("nowhere", link) == nil {
			links = append(links, link)
		}
	}
	c := connect(t, address, "")
	c.expect(c.until("refused").last("refused")["message"], "no PostgreSQL server could be started; try again in a moment. Lockstep's log says why")
	c.expect(readiness(), "503")
	for range steps {
		neighbour.expect(neighbour.step().last("checked")["matches"], "true")
	}
	for _, link := range links {
		succeed(0, os.RemoveAll(link))
	}
	c.expect(readiness(), "200")
	connect(t, address, "scenario=tour").playsTheTour()
}
