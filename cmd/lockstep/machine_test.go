package main

import (
	"math"
	"runtime"
	"strings"
	"testing"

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

func TestWithFewOpenFilesTheRestWaitInLine(t *testing.T) {
	serve := command(t, "serve", cases+"pass", "--addr=127.0.0.1:0", "--data", t.TempDir())
	serve.Path, serve.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -n 170; exec "$0" "$@"`}, serve.Args...)
	p := start(t, serve)
	g := newGuest(t)
	var first line
	for i := range 3 {
		run := g.dial(p.url + "/ws?scenario=returning")
		run.until("ready")
		run.say(`{"op":"step"}`).until("settled")
		if i == 0 {
			first = run
		}
	}
	next := g.dial(p.url + "/ws?scenario=returning")
	next.until("in_line")
	first.Close()
	next.until("ready")
	if log := p.log(); !strings.Contains(log, "open_files=170 max_sandboxes=3 max_sockets=24") {
		t.Errorf("it says\n%s", log)
	}
}
