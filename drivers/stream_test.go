//go:build drivers

package drivers

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// seeds is how many random streams a test tries.
func seeds() uint64 {
	return must(strconv.ParseUint(cmp.Or(os.Getenv("LOCKSTEP_TEST_SEEDS"), "12"), 10, 64))
}

// inPieces writes a stream in pieces, and pauses after some. The places depend on the seed alone, and not on
// how the bytes arrive. The pieces are a few bytes at first and grow slowly, so that bulk data does not take long.
func inPieces(random *rand.Rand) carrier {
	return func(to io.Writer, from io.Reader) {
		for sent := int64(0); ; {
			size, err := io.CopyN(to, from, 1+random.Int64N(16+sent/100))
			if err != nil {
				return
			}
			sent += size
			if random.IntN(8) == 0 {
				time.Sleep(time.Duration(random.IntN(1000)) * time.Microsecond)
			}
		}
	}
}

func TestResultsStayRightWhenTheStreamIsCutIntoPiecesAndDelayed(t *testing.T) {
	for name, client := range map[string]realClient{"pgx": pgxClient(t), "psql": psqlClient()} {
		want := client.withoutProxy(t)
		for seed := range seeds() {
			t.Run(fmt.Sprint(name, " seed ", seed), func(t *testing.T) {
				var stream uint64
				proxy := recordingProxy(t, "").behind(t, func() (up, down carrier) {
					stream += 2
					return inPieces(rand.New(rand.NewPCG(seed, stream))), inPieces(rand.New(rand.NewPCG(seed, stream+1)))
				})
				expectSameOutput(t, run(t, proxy.env(), askingForTLS(client.everything...)...), want)
			})
		}
	}
}

// transfer uses each part of the protocol while it holds locks. It keeps the sum of the balances.
func transfer(ctx context.Context, server endpoint) error {
	conn, err := server.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := conn.Exec(ctx, "BEGIN; SELECT pg_advisory_lock(1)").Close(); err != nil {
		return err
	}
	if _, err := conn.CopyTo(ctx, io.Discard, "COPY accounts TO STDOUT"); err != nil {
		return err
	}
	if _, err := conn.CopyFrom(ctx, strings.NewReader("1\tone\n2\ttwo\n"), "COPY notes FROM STDIN"); err != nil {
		return err
	}
	if err := conn.Exec(ctx, "DELETE FROM notes; COMMIT; SELECT pg_advisory_unlock(1)").Close(); err != nil {
		return err
	}
	// Only the Sync at the end of the batch commits it.
	var batch pgconn.Batch
	for id, change := range []string{"-1", "1"} {
		values := [][]byte{[]byte(change), fmt.Append(nil, id+1)}
		batch.ExecParams("UPDATE accounts SET balance = balance + $1 WHERE id = $2 RETURNING *", values, nil, nil, nil)
	}
	return conn.ExecBatch(ctx, &batch).Close()
}

func TestAConnectionThatBreaksAtAnyByteFreesItsLocksAndTheOthersGoOn(t *testing.T) {
	for direction, name := range []string{"to the proxy", "to the client"} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			proxy := recordingProxy(t, "still holds 1 at the end")
			other := must(proxy.connect(ctx))
			defer other.Close(ctx)
			random := rand.New(rand.NewPCG(1, uint64(direction)))
			broken := 0
			// Each connection gets a little further than the last, until one gets to its end.
			for limit := int64(0); ; limit += 1 + random.Int64N(16) {
				carriers := []carrier{intact, intact}
				carriers[direction] = func(to io.Writer, from io.Reader) { _, _ = io.CopyN(to, from, limit) }
				failure := transfer(ctx, proxy.behind(t, func() (up, down carrier) { return carriers[0], carriers[1] }))
				results, err := other.Exec(ctx, "SELECT pg_advisory_xact_lock(1); LOCK accounts, notes;"+
					"SELECT sum(balance) + (SELECT count(*) FROM notes) FROM accounts; UPDATE accounts SET balance = 100").ReadAll()
				if err != nil || string(results[2].Rows[0][0]) != "200" {
					t.Fatalf("after a break at byte %d, which gave %v, the other connection got %v and %v", limit, failure, results, err)
				}
				if failure == nil {
					break
				}
				if broken++; limit > 10_000 {
					t.Fatalf("a connection that is not broken fails: %v", failure)
				}
			}
			if broken < 30 {
				t.Errorf("only %d connections were broken", broken)
			}
		})
	}
}
