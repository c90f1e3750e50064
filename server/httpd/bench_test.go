package httpd

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

type timings []time.Duration

func (t *timings) time(work func()) {
	start := time.Now()
	work()
	*t = append(*t, time.Since(start))
}

// ms gives a percentile, in milliseconds.
func (t timings) ms(percentile int) float64 {
	return slices.Sorted(slices.Values(t))[(len(t)-1)*percentile/100].Seconds() * 1000
}

func compare(b *testing.B, ours timings, baselineName string, baseline timings) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.ms(50), "ms")
	b.ReportMetric(baseline.ms(50), baselineName+"-ms")
	b.ReportMetric(ours.ms(50)/baseline.ms(50), "ratio")
}

// benchServer is set up as serve does it, and has finished its own start.
func benchServer(b *testing.B, limits Limits) (address string, s *Server) {
	address, s = listenWith(
		b,
		Options{Contents: plain(tourOnly()), Pool: visitorsPool(b, sandbox.VisitorLimits, 3), Limits: limits, RoomFolder: b.TempDir()},
	)
	succeed(s.verdicts.Await(b.Context(), tourOnly().Find("tour"), 1))
	return address, s
}

// skimUntil does not decode frames, which is the client's cost and not the server's.
func (c *client) skimUntil(kind string) []byte {
	for prefix := []byte(`{"type":"` + kind + `"`); ; {
		if _, text, err := c.conn.ReadMessage(); err != nil {
			c.Fatal(err)
		} else if bytes.HasPrefix(text, prefix) {
			return text
		}
	}
}

func (c *client) timeStatement(into *timings) {
	into.time(func() {
		c.write(`{"op":"send","session":"A","sql":"UPDATE counter SET n = n + 1"}`)
		c.skimUntil("settled")
	})
}

const counterSQL = "CREATE TABLE counter AS SELECT 0 AS n"

func BenchmarkStep(b *testing.B) {
	for _, query := range []string{"tables=0", "tables=1"} {
		b.Run(query, func(b *testing.B) {
			address, _ := benchServer(b, Limits{})
			c := connect(b, address, query)
			c.send("A", counterSQL)
			bare := succeed(pgconn.ConnectConfig(b.Context(), succeed(sandboxtest.Take(b).SessionConfig(sandbox.Database, "A"))))
			defer bare.Close(b.Context())
			succeed(bare.Exec(b.Context(), counterSQL).ReadAll())
			var ours, theirs timings
			for b.Loop() {
				for range 300 {
					c.timeStatement(&ours)
					theirs.time(func() {
						succeed(bare.Exec(b.Context(), "UPDATE counter SET n = n + 1").ReadAll())
						succeed(bare.Exec(b.Context(), "SELECT * FROM pg_locks").ReadAll())
					})
				}
			}
			compare(b, ours, "bare", theirs)
		})
	}
}

func BenchmarkStepBesideASearch(b *testing.B) {
	address, _ := benchServer(b, Limits{})
	c := connect(b, address, "tables=1")
	c.send("A", counterSQL)
	var alone, beside timings
	for b.Loop() {
		for range 300 {
			c.timeStatement(&alone)
		}
		steps := strings.Repeat("A> SELECT nextval('s');\nB> SELECT nextval('s');\n", 20)
		searcher := search(b, address, "", frame{"markdown": block("setup", "CREATE SEQUENCE s;") + block("", steps)})
		searcher.until("order")
		for range 300 {
			c.timeStatement(&beside)
		}
		searcher.conn.Close()
	}
	compare(b, beside, "alone", alone)
	b.ReportMetric(beside.ms(99), "p99-ms")
}

func BenchmarkWaitOnTheWire(b *testing.B) {
	const waits = 100
	address, _ := benchServer(b, Limits{})
	c := connect(b, address, "tables=1")
	c.send("B", "SELECT 1")
	spec := "session a step hold { BEGIN; SELECT pg_advisory_xact_lock(1); } step free { COMMIT; }\n" +
		"session b step want { SELECT pg_advisory_xact_lock(1); }\n" + strings.Repeat("permutation hold want free\n", waits)
	var ours, theirs timings
	for b.Loop() {
		for range waits {
			c.send("A", "BEGIN; SELECT pg_advisory_xact_lock(1)")
			ours.time(func() {
				c.write(`{"op":"send","session":"B","sql":"SELECT pg_advisory_xact_lock(1)"}`)
				c.skimUntil("waiting")
			})
			c.until("settled")
			c.send("A", "COMMIT")
		}
		// The tester sends a step as soon as it has printed the one before.
		tester := sandboxtest.IsolationTester(b, sandboxtest.Take(b), spec)
		lines := bufio.NewScanner(succeed(tester.StdoutPipe()))
		succeed(0, tester.Start())
		for previous := time.Now(); lines.Scan(); {
			if strings.HasSuffix(lines.Text(), "<waiting ...>") {
				theirs = append(theirs, time.Since(previous))
			} else if lines.Text() == "(1 row)" {
				previous = time.Now()
			}
		}
		succeed(0, tester.Wait())
	}
	compare(b, ours, "isolationtester", theirs)
}

func BenchmarkReady(b *testing.B) {
	address, s := benchServer(b, Limits{})
	benchReady(b, address, s, "tour")
}

// With no spares, the server's own start is part of the time.
func BenchmarkReadyWith(b *testing.B) {
	for _, spares := range []int{3, 0} {
		for _, id := range []string{"pooler", "standby"} {
			b.Run(fmt.Sprint(id, "/spares=", spares), func(b *testing.B) {
				pool := visitorsPool(b, sandbox.VisitorLimits, spares)
				address, s := listenWith(b, Options{Contents: plain(clusterFiles()), Pool: pool, RoomFolder: b.TempDir()})
				succeed(s.verdicts.Await(b.Context(), clusterFiles().Find(id), 1))
				benchReady(b, address, s, id)
			})
		}
	}
}

func benchReady(b *testing.B, address string, s *Server, id string) {
	var ours, cold timings
	for b.Loop() {
		for range 20 {
			// Two cold starts in a row give the pool time to replace its spare; the second has the machine to itself.
			succeed(sandboxtest.Pool.Take(b.Context())).Close()
			var box *sandbox.Sandbox
			cold.time(func() { box = succeed(sandboxtest.Pool.Take(b.Context())) })
			box.Close()
			var c *client
			ours.time(func() {
				c = connect(b, address, "tables=1&scenario="+id)
				c.skimUntil("ready")
			})
			c.conn.Close()
			sandboxtest.Eventually(b, "the sandbox is given back", func() bool { return s.options.Pool.InUse() == 0 })
		}
	}
	compare(b, ours, "cold", cold)
}
