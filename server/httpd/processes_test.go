package httpd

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
	"syscall"
	"testing"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

func printedBy(program string, args ...string) string {
	return strings.TrimSpace(string(succeed(exec.CommandContext(context.Background(), program, args...).Output())))
}

func parentOf(pid int) int {
	return succeed(strconv.Atoi(printedBy("ps", "-o", "ppid=", "-p", strconv.Itoa(pid))))
}

// segments maps the id of each System V segment to the process that made it. It is empty without /proc.
func segments() map[string]string {
	makers := map[string]string{}
	table, _ := os.ReadFile("/proc/sysvipc/shm")
	for line := range strings.Lines(string(table)) {
		makers[strings.Fields(line)[1]] = strings.Fields(line)[4]
	}
	return makers
}

// Process ids are soon used again, so a segment is noted by its own id while its server runs.
func segmentsMadeBy(postmaster int) (ids []string) {
	for id, maker := range segments() {
		if maker == strconv.Itoa(postmaster) {
			ids = append(ids, id)
		}
	}
	return ids
}

func countLeft(ids []string) int {
	left := segments()
	return len(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return left[id] == "" }))
}

// LOCKSTEP_TEST_RUNS scales this test: it makes ten times as many. A fifth of them end with a killed server.
func TestManyRunsLeaveNothingBehind(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	temporary := succeed(os.MkdirTemp("/tmp", "ls-"))
	defer os.RemoveAll(temporary)
	succeed(0, os.Chmod(temporary, 0o777))
	rooms := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	address, s := listenWith(t, Options{Contents: plain(tourOnly()), Pool: visitorsPool(t, sandbox.VisitorLimits, 0), RoomFolder: rooms})
	succeed(s.verdicts.Await(t.Context(), tourOnly().Find("tour"), 1))
	var mu sync.Mutex
	var made []string
	strays := segments()
	holdings := func() []int {
		return []int{
			runtime.NumGoroutine(),
			len(succeed(os.ReadDir("/proc/self/fd"))),
			countLeft(made),
			len(succeed(filepath.Glob(temporary + "/*/[0-9]*/postgresql.conf"))),
			// Up to 16 folders are wiped and kept. Those have no configuration.
			max(16, len(succeed(filepath.Glob(temporary+"/*/[0-9]*")))),
		}
	}
	before := holdings()
	var visitors sync.WaitGroup
	for visitor := range 5 {
		visitors.Go(func() {
			for range 2 * succeed(strconv.Atoi(cmp.Or(os.Getenv("LOCKSTEP_TEST_RUNS"), "20"))) {
				c := connect(t, address, "scenario=tour")
				postmaster := parentOf(pidOf(c.send("A", "SELECT pg_advisory_lock(1)")))
				own := segmentsMadeBy(postmaster)
				mu.Lock()
				made = append(made, slices.DeleteFunc(own, func(id string) bool { return strays[id] != "" })...)
				mu.Unlock()
				if visitor == 0 {
					succeed(0, syscall.Kill(postmaster, syscall.SIGKILL))
				} else {
					c.send("B", fmt.Sprintf("SELECT pg_advisory_lock(%d)", visitor%2))
				}
				c.conn.Close()
			}
		})
	}
	visitors.Wait()
	if len(made) == 0 {
		t.Error("no segment was seen")
	}
	defer func() { t.Log("goroutines, descriptors, segments, folders in use, all folders:", before, holdings()) }()
	sandboxtest.Eventually(t, "all is back where it began", func() bool {
		return slices.EqualFunc(holdings(), before, func(now, was int) bool { return now <= was })
	})
}
