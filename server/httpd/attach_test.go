package httpd

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/site/library"
)

// listeners are the addresses at which this process accepts TCP connections.
func listeners() (addresses []string) {
	for _, entry := range succeed(os.ReadDir("/proc/self/fd")) {
		fd := succeed(strconv.Atoi(entry.Name()))
		if accepts, _ := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_ACCEPTCONN); accepts == 1 {
			switch bound := succeed(syscall.Getsockname(fd)).(type) {
			case *syscall.SockaddrInet4:
				addresses = append(addresses, (&net.TCPAddr{IP: bound.Addr[:], Port: bound.Port}).String())
			case *syscall.SockaddrInet6:
				addresses = append(addresses, (&net.TCPAddr{IP: bound.Addr[:], Port: bound.Port}).String())
			}
		}
	}
	return slices.Sorted(slices.Values(addresses))
}

func TestThePortOpensOnLoopbackAtTheFirstAttachAndClosesWithTheServer(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	t.Run("while it serves", func(t *testing.T) {
		address, _ := listen(t, &library.Library{})
		c := connect(t, address, "")
		c.send("A", "SELECT 1")
		c.expect(listeners(), "["+address+"]")
		first, again, other := c.attach(), c.attach(), connect(t, address, "").attach()
		c.expect(listeners(), fmt.Sprint(slices.Sorted(slices.Values([]string{address, first.address}))))
		if again != first || other.password == first.password || len(first.password) < 20 {
			t.Errorf("want one long password for each run: %q, %q and %q", first.password, again.password, other.password)
		}
	})
	if left := listeners(); len(left) > 0 {
		t.Errorf("%v is still open", left)
	}
}

func TestAClientIsALaneBesideTheOthersAndACopyOfTheRunVerifies(t *testing.T) {
	c := playground(t)
	c.send("A", "SELECT pg_advisory_lock(42)")
	worker := c.attach().as("worker")
	c.untilFrame("clients", `[{"session":"worker"}]`, "clients")
	locked := worker.start("SELECT $1::text AS who FROM pg_advisory_lock($2)", "O'Hara", "42")
	read := c.until("waiting")
	c.expect(read.last("waiting").text("session", "blockers"), `"worker" ["A"]`)
	if sql := read.last("statement").text("sql"); !strings.Contains(sql, "'O''Hara'") || !strings.Contains(sql, "42") {
		t.Errorf("the statement is shown as %s", sql)
	}
	c.op(frame{"op": "send", "session": "A", "sql": "SELECT pg_advisory_unlock(42)", "queue": true})
	c.expect(<-locked, "[[O'Hara]]")
	c.untilFrame("result", `"worker" [["O'Hara"]]`, "session", "rows")

	c.op(frame{"op": "send", "session": "A", "sql": "SELECT pg_advisory_lock(42)", "queue": true})
	c.untilFrame("waiting", `"A" ["worker"]`, "session", "blockers")
	succeed(0, worker.Close(t.Context()))
	c.untilFrame("result", `"A"`, "session")

	c.op(frame{"op": "markdown"})
	copied := c.until("markdown").last("markdown")
	c.expect(copied["problem"], "<nil>")
	for _, want := range []string{"'O''Hara'", "-- worker waits for A", "-- A waits for worker", "worker> \\quit\n-- A resumes"} {
		if !strings.Contains(copied["text"].(string), want) {
			t.Errorf("no %q in\n%s", want, copied["text"])
		}
	}
}

func TestALaneIsNamedFromItsApplication(t *testing.T) {
	address, _ := listen(t, tourOnly())
	c := connect(t, address, "scenario=tour")
	run := c.attach()
	for _, names := range [][2]string{{"", "client"}, {"worker", "worker"}, {"worker", "worker_2"}, {"A", "A_2"}} {
		run.as(names[0]).gets("SELECT 1", "[[1]]")
		c.expect(c.until("result").last("result")["session"], names[1])
	}
}

func TestAHeldClientGoesOneStatementAtATime(t *testing.T) {
	c := playground(t)
	c.send("A", "CREATE SEQUENCE s")
	run := c.attach()
	worker, free := run.as("worker"), run.as("free")
	c.do("hold", "worker")
	const next = "SELECT nextval('s')"
	for _, each := range []struct{ op, free, worker string }{{"pass", "[[1]]", "[[2]]"}, {"release", "[[3]]", "[[4]]"}} {
		answer := worker.start(next)
		c.untilHeld(next)
		free.gets(next, each.free)
		c.op(frame{"op": each.op, "session": "worker"})
		c.expect(<-answer, each.worker)
		c.untilFrame("result", `"worker"`, "session")
	}
	worker.gets(next, "[[5]]")

	c.do("hold", "")
	answer := run.as("late").start(next)
	c.untilHeld(next)
	c.op(frame{"op": "send", "session": "A", "sql": next, "queue": true})
	c.untilFrame("result", `"A" [["6"]]`, "session", "rows")
	c.do("release", "")
	c.expect(<-answer, "[[7]]")
}

func TestOnlyACancelOrACrashIsSentToAClientsLane(t *testing.T) {
	c := playground(t)
	c.send("A", "SELECT pg_advisory_lock(1)")
	worker := c.attach().as("worker")
	if refusal := c.refusalOf(frame{"op": "send", "session": "worker", "sql": "SELECT 1"}); !strings.Contains(refusal.(string), "client") {
		t.Errorf("refused with %q", refusal)
	}
	answer := worker.start("SELECT pg_advisory_lock(2), pg_advisory_lock(1)")
	c.until("waiting")
	c.op(frame{"op": "send", "session": "worker", "sql": `\cancel`})
	c.expect(<-answer, "57014")
	c.op(frame{"op": "send", "session": "worker", "sql": `\crash`, "queue": true})
	worker.isCutOff()
	c.op(frame{"op": "send", "session": "A", "sql": "SELECT 'free' FROM pg_advisory_lock(2)", "queue": true})
	c.untilFrame("result", `[["free"]]`, "rows")
}

func TestAPasswordOutlastsAResetButNotItsSocket(t *testing.T) {
	c := playground(t)
	run := c.attach()
	for _, op := range []frame{{"op": "reset"}, {"op": "load", "markdown": block("", "A> SELECT 1;")}} {
		worker := run.as("worker")
		worker.gets("CREATE TABLE fresh ()", "[]")
		c.op(op)
		c.until("ready")
		worker.isCutOff()
	}
	worker := run.as("worker")
	c.conn.Close()
	worker.isCutOff()
	_, err := run.try("")
	c.expect(codeOf(err), "28P01")
}

func TestAClientHasAVisitorsRightsAndLimits(t *testing.T) {
	limits := sandbox.VisitorLimits
	limits.RunningTime /= 15
	address, _ := listenWith(t, Options{Contents: plain(tourOnly()), Pool: visitorsPool(t, limits, 0), RoomFolder: t.TempDir()})
	c := connect(t, address, "")
	run := c.attach()
	worker := run.as("worker")
	worker.gets("SELECT session_user, current_setting('is_superuser')", "[[learner off]]")
	worker.gets("SET ROLE lockstep_observer", "42501")
	worker.gets("SELECT pg_read_file($1)", "42501", "PG_VERSION")
	worker.gets("SELECT repeat('x', $1)", "53200", "900000000")
	worker.gets("SET statement_timeout = 0", "[]")
	worker.gets("DO $$ BEGIN LOOP END LOOP; END $$", "57014")
	for _, settings := range []string{
		"user=postgres", "user=lockstep_observer", "dbname=postgres", "replication=database",
		"options=-c%20role%3Dlockstep_observer", "session_authorization=postgres", "session_preload_libraries=auto_explain",
	} {
		// It is refused at once or, since a session connects late, at its first statement.
		conn, err := run.try(settings)
		if err == nil {
			err = conn.Exec(run.context(), "SELECT 1").Close()
			conn.Close(t.Context())
		}
		if _, ok := errors.AsType[*pgconn.PgError](err); !ok {
			t.Errorf("%s gave %v", settings, err)
		}
	}
	run.as("wordy").gets("SELECT length($1)", "54000", strings.Repeat("x", 256<<10))
	var flood sync.WaitGroup
	defer flood.Wait()
	flood.Go(func() {
		for range 100 {
			worker.ask("SELECT repeat('x', 1000000)")
		}
	})
	c.expect(strings.Contains(c.until("refused").last("refused").text("message"), "more than 32 MiB of output"), "true")
}

func TestInARoomWhoeverDrivesARunAloneMayAttach(t *testing.T) {
	address, _ := listen(t, roomFiles())
	trainer := openRoom(t, address)
	ann, bob := trainer.invite("Ann"), trainer.invite("Bob")
	trainer.lead("queue", "follow", ann, bob)
	stage, _ := trainer.watch()
	follower, _ := ann.watch()
	follower.refusalOf(frame{"op": "attach", "id": 1})
	stage.attach().as("worker").gets("SELECT 7", "[[7]]")
	seen := follower.until("result")
	follower.expect(seen.last("result").text("session", "rows"), `"worker" [["7"]]`)
	follower.expect(len(seen.ofType("attached")), "0")
	follower.refusalOf(frame{"op": "hold", "id": 1})

	trainer.lead("queue", "practise", ann, bob)
	own, _ := ann.watch()
	own.attach().as("worker").gets("SELECT 8", "[[8]]")
	own.untilFrame("result", `"worker" [["8"]]`, "session", "rows")

	trainer.lead("queue", "pair", ann, bob)
	pair, _ := ann.watch()
	if refusal := pair.refusalOf(frame{"op": "attach", "id": 1}); !strings.Contains(refusal.(string), "client") {
		t.Errorf("refused with %q", refusal)
	}
}

func TestAPortThatIsTakenRefusesTheAttachAndTheRunGoesOn(t *testing.T) {
	taken, _ := listen(t, &library.Library{})
	address, _ := listenWith(t, Options{Contents: plain(tourOnly()), AttachAddr: taken, RoomFolder: t.TempDir()})
	c := connect(t, address, "")
	if refusal := c.refusalOf(frame{"op": "attach", "id": 1}); !strings.Contains(refusal.(string), "--attach-addr") {
		t.Errorf("refused with %q", refusal)
	}
	c.expect(c.send("A", "SELECT 1").last("result").text("rows"), `[["1"]]`)
}
