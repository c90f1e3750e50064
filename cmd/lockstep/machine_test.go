package main

import (
	"fmt"
	"math"
	"os"
	"os/user"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"testing/fstest"

	"lockstep/server/httpd"
)

func TestVisitorsAreFittedToTheFreeSegments(t *testing.T) {
	for _, c := range []struct{ asked, free, sandboxes, perSearch, spares int }{
		{400, math.MaxInt, 400, 4, 3},
		{400, 4096, 400, 4, 3},
		{400, 32, 23, 1, 3},
		{10, 32, 10, 2, 3},
		{400, 0, 1, 1, 0},
	} {
		limits := httpd.Limits{Sandboxes: c.asked}
		spares := fitVisitors(&limits, c.free)
		if limits.Sandboxes != c.sandboxes || limits.ServersPerSearch != c.perSearch || spares != c.spares {
			t.Errorf("%+v: got %+v and %d spares", c, limits, spares)
		}
	}
}

func TestCoresAreFittedToTheFreeSegments(t *testing.T) {
	t.Cleanup(runtime.SetDefaultGOMAXPROCS)
	for free, want := range map[int]int{math.MaxInt: 16, 4096: 16, 32: 4, 0: 1} {
		runtime.GOMAXPROCS(16)
		fitCores(free)
		if got := runtime.GOMAXPROCS(0); got != want {
			t.Errorf("with %d segments it uses %d cores, want %d", free, got, want)
		}
	}
}

func TestVisitorsAreFittedToTheMachine(t *testing.T) {
	t.Cleanup(runtime.SetDefaultGOMAXPROCS)
	runtime.GOMAXPROCS(2)
	for m, want := range map[machine]string{
		{unlimited, unlimited, unlimited}: "400 5000 []",
		{9728, 6498, 6656}:                "400 5000 []",
		{1024, unlimited, unlimited}:      "37 489 [open_files]",
		{unlimited, 1024, unlimited}:      "57 5000 [free_processes]",
		{unlimited, unlimited, 2048}:      "112 5000 [memory_mib]",
		{0, -5, 64}:                       "1 13 [open_files free_processes memory_mib]",
	} {
		limits := httpd.Limits{Sandboxes: 400}
		var causes []any
		for _, each := range m.fit(&limits) {
			causes = append(causes, each.values[0])
		}
		if got := fmt.Sprint(limits.Sandboxes, limits.Sockets, causes); got != want {
			t.Errorf("%+v: got %s, want %s", m, got, want)
		}
	}
}

func TestTheTightestCgroupCounts(t *testing.T) {
	for _, c := range []struct {
		membership string
		files      map[string]string
		want       int
	}{
		{"0::/a/b", map[string]string{"a/b/pids.max": "500", "a/b/pids.current": "10", "a/pids.max": "900", "a/pids.current": "600"}, 300},
		{"0::/", map[string]string{"pids.max": "100", "pids.current": "7"}, 93},
		{"0::/a", map[string]string{"a/pids.max": "max", "a/pids.current": "7"}, unlimited},
		{"4:memory:/x\n8:pids:/docker/hidden\n0::/", map[string]string{"pids/pids.max": "64", "pids/pids.current": "4"}, 60},
		{"", nil, unlimited},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.membership + "\n")}}
		for name, text := range c.files {
			root["sys/fs/cgroup/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
		if got := freeInCgroups(root); got != c.want {
			t.Errorf("%q with %v: got %d, want %d", c.membership, c.files, got, c.want)
		}
	}
}

func TestWithFewOpenFilesTheRestWaitInLine(t *testing.T) {
	p := serveTheTourUnder(t, "prlimit", "--nofile=200")
	p.takesAClassInTurns(t, "open_files=200", 3)
}

// Only root can give the server a user whose processes are all its own.
func TestWithFewProcessesTheRestWaitInLine(t *testing.T) {
	idle, err := user.Lookup("games")
	if err != nil || os.Geteuid() != 0 {
		t.Skip("it needs root, and the user games")
	}
	p := serveTheTourUnder(t, "prlimit", "--nproc=160", "setpriv", "--reuid="+idle.Uid, "--regid="+idle.Gid, "--clear-groups")
	p.takesAClassInTurns(t, `free_processes=1\d\d`, 3)
}

// serveTheTourUnder starts serve through a command that runs its arguments.
func serveTheTourUnder(t *testing.T, prefix ...string) *process {
	if runtime.GOOS != "linux" {
		t.Skip("it needs util-linux")
	}
	home := must(os.MkdirTemp("/tmp", "ls-"))
	t.Cleanup(func() { must(0, os.RemoveAll(home)) })
	must(0, os.Chmod(home, 0o777))
	must(0, os.WriteFile(home+"/tour.md", must(os.ReadFile("../../scenarios/advisory/tour.md")), 0o644))
	serve := command(t, "serve", home, "--no-watch", "--addr=127.0.0.1:0", "--data", home+"/data")
	serve.Path, serve.Args, serve.Dir = "/usr/bin/env", append(append([]string{"env", "GOMAXPROCS=2"}, prefix...), serve.Args...), home
	return start(t, serve)
}

// takesAClassInTurns has five times as many learners as places. Each plays the tour, starts again, and uses all eight sessions.
func (p *process) takesAClassInTurns(t *testing.T, cause string, places int) {
	var class []line
	for i := range 5 * places {
		class = append(class, newGuest(t).dial(p.url+"/ws?scenario=tour"))
		if i < places {
			class[i].playToTheEnd()
		} else if place := class[i].until("in_line")["place"]; place != float64(i-places+1) {
			t.Errorf("learner %d has the place %v", i+1, place)
		}
	}
	var learners sync.WaitGroup
	for i, learner := range class {
		learners.Go(func() {
			defer learner.Close()
			if i >= places {
				learner.playToTheEnd()
			}
			learner.say(`{"op":"reset"}`).until("ready")
			for _, session := range "ABCDEFGH" {
				learner.say(`{"op":"send","session":"` + string(session) + `","sql":"SELECT 1"}`).until("result")
			}
		})
	}
	learners.Wait()
	if log := p.log(); !regexp.MustCompile(cause + " max_sandboxes=" + strconv.Itoa(places) + `\b`).MatchString(log) {
		t.Errorf("it says\n%s", log)
	}
}
