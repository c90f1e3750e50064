package server

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"lockstep/server/sandbox"
	"lockstep/server/sandbox/sandboxtest"
)

func printedBy(program string, args ...string) string {
	return strings.TrimSpace(string(succeed(exec.CommandContext(context.Background(), program, args...).Output())))
}

func parentOf(pid int) int {
	return succeed(strconv.Atoi(printedBy("ps", "-o", "ppid=", "-p", strconv.Itoa(pid))))
}

// segmentsOf counts the System V segments that these processes made.
func segmentsOf(makers map[int]bool) (count int) {
	for line := range strings.Lines(string(succeed(os.ReadFile("/proc/sysvipc/shm")))) {
		if maker, _ := strconv.Atoi(strings.Fields(line)[4]); makers[maker] {
			count++
		}
	}
	return count
}

// LOCKSTEP_TEST_RUNS scales this test: it makes ten times as many.
func TestManyRunsLeaveNothingBehind(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	temporary := succeed(os.MkdirTemp("/tmp", "ls-"))
	defer os.RemoveAll(temporary)
	succeed(0, os.Chmod(temporary, 0o777))
	rooms := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	address, s := listenWith(t, Options{Library: tourOnly(), Pool: visitorsPool(t, sandbox.VisitorLimits, 0), RoomFolder: rooms})
	succeed(s.verdicts.Await(t.Context(), "tour", 1))
	var mu sync.Mutex
	postmasters := map[int]bool{}
	holdings := func() []int {
		return []int{runtime.NumGoroutine(), len(succeed(os.ReadDir("/proc/self/fd"))), segmentsOf(postmasters), len(succeed(filepath.Glob(temporary + "/*/[0-9]*")))}
	}
	before := holdings()
	var visitors sync.WaitGroup
	for visitor := range 5 {
		visitors.Go(func() {
			for range 2 * succeed(strconv.Atoi(cmp.Or(os.Getenv("LOCKSTEP_TEST_RUNS"), "20"))) {
				c := connect(t, address, "scenario=tour")
				postmaster := parentOf(pidOf(c.send("A", "SELECT pg_advisory_lock(1)")))
				mu.Lock()
				postmasters[postmaster] = true
				mu.Unlock()
				c.send("B", fmt.Sprintf("SELECT pg_advisory_lock(%d)", visitor%2))
				c.conn.Close()
			}
		})
	}
	visitors.Wait()
	defer func() { t.Log("goroutines, descriptors, segments, folders:", before, holdings()) }()
	sandboxtest.Eventually(t, "all is back where it began", func() bool {
		return slices.EqualFunc(holdings(), before, func(now, was int) bool { return now <= was })
	})
}
