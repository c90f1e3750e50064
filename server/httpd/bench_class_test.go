package httpd

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

// each runs work for everyone at once, and gathers their timings.
func each(count int, work func(i int, own *timings)) (all timings) {
	var mu sync.Mutex
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() {
			var own timings
			work(i, &own)
			mu.Lock()
			defer mu.Unlock()
			all = append(all, own...)
		})
	}
	group.Wait()
	return all
}

// stepEverySecond plays the tour, with the learners spread evenly over the second. It gives the timings of each step.
func stepEverySecond(learners []*client) []timings {
	steps := make([]timings, len(tourOnly().Entries()[0].File.Scenarios[0].Steps))
	for step := range steps {
		steps[step] = make(timings, len(learners))
	}
	start := time.Now().Add(time.Second)
	each(len(learners), func(i int, _ *timings) {
		for step := range steps {
			due := start.Add(time.Duration(step)*time.Second + time.Duration(i)*time.Second/time.Duration(len(learners)))
			<-time.After(time.Until(due))
			learners[i].checkStep()
			steps[step][i] = time.Since(due)
		}
	})
	return steps
}

// checkStep decodes only the frame that says whether the result is the lesson's.
func (c *client) checkStep() {
	var checked frame
	c.write(`{"op":"step"}`)
	succeed(0, json.Unmarshal(c.skimUntil("checked"), &checked))
	c.expect(checked["matches"], "true")
	c.skimUntil("settled")
}

// arrive spreads the learners evenly over a time, and times each from when they were due.
func arrive(b *testing.B, address string, count, steps int, over time.Duration) ([]*client, timings) {
	learners, start := make([]*client, count), time.Now()
	return learners, each(count, func(i int, own *timings) {
		due := start.Add(over * time.Duration(i) / time.Duration(count))
		<-time.After(time.Until(due))
		learners[i] = connect(b, address, "tables=1&scenario=tour")
		learners[i].skimUntil("ready")
		for range steps {
			learners[i].checkStep()
		}
		*own = timings{time.Since(due)}
	})
}

// All take their first two steps in the same two seconds. Memory and processor time include Lockstep and the clients.
// LOCKSTEP_BENCH_LEARNERS sets another size.
func BenchmarkClass(b *testing.B) {
	for _, size := range strings.Fields(cmp.Or(os.Getenv("LOCKSTEP_BENCH_LEARNERS"), "1 300 1000")) {
		b.Run(size, func(b *testing.B) { benchClass(b, succeed(strconv.Atoi(size))) })
	}
}

func benchClass(b *testing.B, size int) {
	address, _ := benchServer(b, Limits{Sandboxes: size + 1})
	for b.Loop() {
		var learners []*client
		for len(learners) < size {
			more, _ := arrive(b, address, min(30, size-len(learners)), 0, 0)
			learners = append(learners, more...)
			for _, c := range learners { // nobody reads meanwhile, so no ping is answered
				succeed(0, c.conn.WriteMessage(websocket.PongMessage, nil))
			}
		}
		before, machineBefore := processorTime(), machineTime()
		steps := stepEverySecond(learners)
		spentByAll := machineTime() - machineBefore
		spent := processorTime() - before
		all := slices.Concat(steps...)
		b.ReportMetric(slices.Concat(steps[:2]...).ms(99), "first-two-p99-ms")
		b.ReportMetric(all.ms(50), "median-ms")
		b.ReportMetric(all.ms(99), "p99-ms")
		b.ReportMetric(spent.Seconds()*1000/float64(len(all)), "processor-ms/step")
		b.ReportMetric(max(0, spentByAll-spent).Seconds()/float64(len(steps)), "cores-for-others")
		b.ReportMetric(megabytes()/float64(size), "MB-each")
		for _, c := range learners {
			c.conn.Close()
		}
	}
	b.ReportMetric(0, "ns/op")
}

// From when each was due to open the tour until they have taken two steps. The server is new, so it has no folder to use again.
func BenchmarkArrival(b *testing.B) {
	for _, class := range []struct {
		size int
		over time.Duration
	}{{1, 0}, {30, time.Second}, {150, 5 * time.Second}} {
		b.Run(strconv.Itoa(class.size), func(b *testing.B) {
			address, _ := benchServer(b, Limits{})
			for b.Loop() {
				_, arrivals := arrive(b, address, class.size, 2, class.over)
				b.ReportMetric(arrivals.ms(50), "median-ms")
				b.ReportMetric(arrivals.ms(100), "max-ms")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// From a trainer's move to practice until each of 150 learners has taken two steps. The baseline has no server started ahead.
func BenchmarkRoomArrival(b *testing.B) {
	const size = 150
	for _, spares := range []int{3, 0} {
		b.Run(map[int]string{3: "prepared", 0: "baseline"}[spares], func(b *testing.B) {
			pool := visitorsPool(b, sandbox.VisitorLimits, spares)
			address, s := listenWith(b, Options{Contents: plain(tourOnly()), Pool: pool, RoomFolder: b.TempDir()})
			succeed(s.verdicts.Await(b.Context(), tourOnly().Find("tour"), 1))
			trainer := openRoom(b, address)
			var class []*person
			for i := range size {
				class = append(class, trainer.invite(strconv.Itoa(i)))
			}
			sandboxtest.Eventually(b, "the room is prepared", func() bool { return spares == 0 || pool.Spares() >= size })
			for b.Loop() {
				start := time.Now()
				trainer.do(frame{"op": "go", "scenario": "tour", "mode": "practise"})
				arrivals := each(size, func(i int, own *timings) {
					class[i].sees(func(room frame) bool { return room["mode"] == "practise" })
					seat, _ := class[i].watch()
					seat.checkStep()
					seat.checkStep()
					*own = timings{time.Since(start)}
				})
				b.ReportMetric(arrivals.ms(50), "median-ms")
				b.ReportMetric(arrivals.ms(100), "max-ms")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// A learner opens the tour, takes two steps and leaves.
func BenchmarkSandboxLife(b *testing.B) {
	const lives = 100
	address, s := benchServer(b, Limits{})
	for b.Loop() {
		before := processorTime()
		for range lives {
			learners, _ := arrive(b, address, 1, 2, 0)
			learners[0].conn.Close()
		}
		sandboxtest.Eventually(b, "every sandbox is given back", func() bool { return s.options.Pool.InUse() == 0 })
		b.ReportMetric((processorTime()-before).Seconds()*1000/lives, "processor-ms")
	}
	b.ReportMetric(0, "ns/op")
}

// From the trainer's op to the last frame of its step at each follower.
func BenchmarkFollowers(b *testing.B) {
	address, _ := benchServer(b, Limits{})
	trainer := openRoom(b, address)
	trainer.lead("tour", "follow")
	stage, _ := trainer.watch()
	var seats []*client
	follow := func(count int) (all timings) {
		for len(seats) < count {
			seat, _ := trainer.invite(strconv.Itoa(len(seats))).watch()
			seats = append(seats, seat)
		}
		for range 3 {
			stage.op(frame{"op": "reset"})
			for range int(stage.until("ready").last("ready")["steps"].(float64)) {
				start := time.Now()
				stage.op(frame{"op": "step"})
				all = append(all, each(count, func(i int, own *timings) {
					seats[i].skimUntil("settled")
					*own = timings{time.Since(start)}
				})...)
				stage.skimUntil("settled")
			}
		}
		return all
	}
	alone := follow(1)
	for b.Loop() {
		stage.op(frame{"op": "reset"}) // so that those who join have no history to read
		stage.until("ready")
		all := follow(300)
		b.ReportMetric(all.ms(50), "median-ms")
		b.ReportMetric(all.ms(99), "p99-ms")
	}
	b.ReportMetric(alone.ms(99), "alone-p99-ms")
	b.ReportMetric(0, "ns/op")
}
