package explore

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

func withoutWaits(steps int) string {
	return file("CREATE TABLE account (id int PRIMARY KEY, balance int NOT NULL); INSERT INTO account VALUES (1, 100), (2, 100);",
		strings.Repeat("A> UPDATE account SET balance = balance + 1 WHERE id = 1;\nB> UPDATE account SET balance = balance - 1 WHERE id = 2;\n", steps),
		"SELECT sum(balance) = 200 FROM account;")
}

// specOf writes the same setup, steps, claim and orders for isolationtester.
func specOf(s *scenario.Scenario, orders [][]string) string {
	var spec strings.Builder
	for _, query := range s.Setup {
		fmt.Fprintf(&spec, "setup { %s }\n", query.SQL)
	}
	fmt.Fprintf(&spec, "teardown { %s; DROP TABLE account; }\n", s.Claims[0].SQL)
	for _, session := range s.Sessions {
		fmt.Fprintf(&spec, "session %s\n", session.Name)
		for i, step := range s.Steps {
			if step.Session == session.Name {
				fmt.Fprintf(&spec, "step s%d { %s }\n", i, step.Text)
			}
		}
	}
	for _, turns := range orders {
		spec.WriteString("\npermutation")
		next := map[string]int{}
		for _, session := range turns {
			step := s.NextStepOf(session, next[session])
			next[session] = step + 1
			fmt.Fprintf(&spec, " s%d", step)
		}
	}
	return spec.String()
}

// Both sides are timed on a running server: ours from its first order's end, so over one order less.
func BenchmarkOrders(b *testing.B) {
	for _, c := range []struct{ name, text string }{{"transfers", counted("transfers")}, {"no waits", withoutWaits(5)}} {
		for _, servers := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/%d servers", c.name, servers), func(b *testing.B) {
				s, box := parse(b, c.text), sandboxtest.Take(b)
				var ours, theirs time.Duration
				for b.Loop() {
					var orders [][]string
					var first, last time.Time
					options := whole(servers)
					options.OnOrder = func(order *Order, _ *Outcome, _ *Report) bool {
						if orders, last = append(orders, order.Turns), time.Now(); first.IsZero() {
							first = last
						}
						return true
					}
					must(Search(b.Context(), s, options))
					ours += last.Sub(first) / time.Duration(len(orders)-1)

					tester, start := sandboxtest.IsolationTester(b, box, specOf(s, orders)), time.Now()
					if output, err := tester.CombinedOutput(); err != nil || strings.Count(string(output), "starting permutation") != len(orders) {
						b.Fatalf("%v: %s", err, output)
					}
					theirs += time.Since(start) / time.Duration(len(orders))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms/order")
				b.ReportMetric(theirs.Seconds()*1000/float64(b.N), "isolationtester-ms/order")
				b.ReportMetric(float64(theirs)/float64(ours), "times-as-fast")
			})
		}
	}
}

func BenchmarkMemoryOverOrders(b *testing.B) {
	for b.Loop() {
		options := whole(2)
		options.MaxOrders = 10000
		options.OnOrder = func(_ *Order, _ *Outcome, sofar *Report) bool {
			if sofar.Orders == 100 || sofar.Orders == options.MaxOrders {
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.HeapAlloc)/1e6, fmt.Sprintf("MB-at-%d", sofar.Orders))
			}
			return true
		}
		must(Search(b.Context(), parse(b, withoutWaits(8)), options))
	}
	b.ReportMetric(0, "ns/op")
}

// unreducedPatience is how long the baseline may search.
const unreducedPatience = 10 * time.Second

// Each search is the one that verify makes, on two servers. Its time includes starting them, and preparing a counterexample.
// An unreduced search that is cut short gives its orders so far, and 0 as decided.
func BenchmarkVerdict(b *testing.B) {
	subjects := map[string]*scenario.Scenario{}
	for _, path := range must(filepath.Glob("../../testdata/races/large/*/*.md")) {
		subjects[filepath.Base(path)] = parse(b, string(must(os.ReadFile(path))))
	}
	for _, path := range must(filepath.Glob("../../../scenarios/challenges/*.md")) {
		s := parse(b, string(must(os.ReadFile(path))))
		subjects[filepath.Base(path)+"/starter"], _ = s.WithWorker(s.Challenge.Starter)
		subjects[filepath.Base(path)+"/solution"], _ = s.WithWorker(s.Challenge.Solution)
	}
	pool := must(sandbox.NewPool(b.Context(), sandbox.Options{Bin: os.Getenv("LOCKSTEP_PG_BIN"), Offline: true}))
	defer pool.Close()
	must(pool.TakeWith(b.Context(), sandbox.Needs{Gates: true})).Close() // the template is made once
	for _, name := range slices.Sorted(maps.Keys(subjects)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for prefix, patience := range map[string]time.Duration{"": time.Minute, "unreduced-": unreducedPatience} {
					options := Options{Pool: pool, MaxOrders: math.MaxInt, Timeout: patience, Servers: 2, StopWhenDecided: true, SkipRows: true}
					options.Unreduced = prefix != ""
					start := time.Now()
					report := must(Search(b.Context(), subjects[name], options))
					b.ReportMetric(time.Since(start).Seconds(), prefix+"s")
					b.ReportMetric(float64(report.Orders), prefix+"orders")
					b.ReportMetric(map[bool]float64{true: 1}[report.Complete || report.IsBroken()], prefix+"decided")
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
