package httpd

import (
	"os"
	"strconv"
	"testing"
	"time"

	"lockstep/server/postgres/sandbox"
)

// BenchmarkVotes has 300 followers vote in the same moment, while the trainer types a statement.
// Rooms are always stored, so the baseline is a folder in memory.
func BenchmarkVotes(b *testing.B) {
	b.Run("on disk", func(b *testing.B) { benchVotes(b, b.TempDir()) })
	b.Run("in memory", func(b *testing.B) {
		folder, err := os.MkdirTemp("/dev/shm", "rooms-")
		if err != nil {
			b.Skip(err)
		}
		b.Cleanup(func() { os.RemoveAll(folder) })
		benchVotes(b, folder)
	})
}

func benchVotes(b *testing.B, folder string) {
	const size, rounds = 300, 20
	address, _ := listenWith(b, Options{Contents: plain(roomFiles()), Pool: visitorsPool(b, sandbox.VisitorLimits, 0), RoomFolder: folder})
	trainer := openRoom(b, address)
	trainer.lead("queue", "follow")
	stage, _ := trainer.watch()
	var class []*person
	var seats []*client
	for i := range size {
		class = append(class, trainer.invite(strconv.Itoa(i)))
		seat, _ := class[i].watch()
		seats = append(seats, seat)
	}
	stage.step()
	for _, seat := range seats {
		seat.skimUntil("settled")
	}
	var votes, steps timings
	for b.Loop() {
		for round := range rounds {
			start := time.Now()
			votes = append(votes, each(size+1, func(i int, own *timings) {
				if i == size {
					steps.time(func() { stage.send("A", "SELECT 1") })
					trainer.do(frame{"op": "gather"}) // it also reads the board, so that the trainer is not dropped
					return
				}
				class[i].write(`{"op":"vote","step":1,"choice":` + strconv.Itoa(round%2) + `}`)
				class[i].skimUntil("done")
				*own = timings{time.Since(start)}
				seats[i].skimUntil("settled")
			})...)
		}
	}
	b.ReportMetric(votes.ms(50), "vote-median-ms")
	b.ReportMetric(votes.ms(99), "vote-p99-ms")
	b.ReportMetric(steps.ms(50), "step-median-ms")
	b.ReportMetric(steps.ms(100), "step-max-ms")
	b.ReportMetric(0, "ns/op")
}
