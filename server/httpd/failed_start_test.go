package httpd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

// unreliablePostgres is a real installation whose servers fail to start while the marker file exists.
// Each failure adds a line to the marker.
type unreliablePostgres struct {
	*testing.T
	pool   *sandbox.Pool
	marker string
}

func newUnreliablePostgres(t *testing.T) unreliablePostgres {
	// Under root, servers run as another user, who could not enter t.TempDir.
	bin := succeed(os.MkdirTemp("", "unreliable-postgres-"))
	t.Cleanup(func() { succeed(0, os.RemoveAll(bin)) })
	succeed(0, os.Chmod(bin, 0o755))
	marker := filepath.Join(bin, "marker")
	for _, program := range succeed(filepath.Glob(filepath.Join(sandboxtest.Pool.Bin, "*"))) {
		wrapper := "#!/bin/sh\n"
		if filepath.Base(program) == "postgres" {
			wrapper += fmt.Sprintf("if [ -e %[1]q ]; then echo >> %[1]q; echo 'FATAL:  out of luck' >&2; exit 1; fi\n", marker)
		}
		wrapper += fmt.Sprintf("exec %q \"$@\"\n", program)
		succeed(0, os.WriteFile(filepath.Join(bin, filepath.Base(program)), []byte(wrapper), 0o755))
	}
	pool := succeed(sandbox.NewPool(t.Context(), sandbox.Options{Bin: bin}))
	t.Cleanup(func() { succeed(0, pool.Close()) })
	return unreliablePostgres{t, pool, marker}
}

func (p unreliablePostgres) failStarts() {
	succeed(0, os.WriteFile(p.marker, nil, 0o666))
	succeed(0, os.Chmod(p.marker, 0o666))
}

func (p unreliablePostgres) allowStarts() { succeed(0, os.Remove(p.marker)) }

func (p unreliablePostgres) failures() int { return len(succeed(os.ReadFile(p.marker))) }

func TestAFailedStartIsNoVerdict(t *testing.T) {
	postgres := newUnreliablePostgres(t)
	postgres.failStarts()
	_, s := listenWith(t, Options{Contents: plain(oneFile(twoParts)), Pool: postgres.pool, RoomFolder: t.TempDir()})
	expect := func(path string, wants ...string) {
		t.Helper()
		got := answerOf(t, s, path).Body.String()
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Fatalf("%s has no %s in\n%s", path, want, got)
			}
		}
	}
	sandboxtest.Eventually(t, "both parts have been tried ahead", func() bool { return postgres.failures() >= 2 })
	for range 3 {
		expect("/verdict/one", `"state":"unverified"`, `"text":"Not verified: no PostgreSQL server could be started`)
		expect("/s/one", ">Not verified yet<")
	}
	if got := postgres.failures(); got != 2+3 {
		t.Errorf("%d starts were tried, want one for each part and one for each request", got)
	}
	if failures := s.failures(s.snapshot.Load()); failures != nil {
		t.Errorf("the author is told of %v", failures)
	}

	postgres.allowStarts()
	expect("/verdict/one", `"state":"verified"`)
	expect("/verdict/one?part=2", `"state":"failed"`)

	postgres.failStarts()
	expect("/verdict/one", `"state":"verified"`)
	expect("/verdict/one?part=2", `"state":"failed"`)
}

func TestAFailedStartDoesNotCostLaterVisitorsTheirRecording(t *testing.T) {
	postgres := newUnreliablePostgres(t)
	files := oneFile(twoParts)
	address, s := listenWith(t, Options{Contents: plain(files), Pool: postgres.pool, Limits: Limits{Sandboxes: 1}, RoomFolder: t.TempDir()})
	for part := 1; part <= 2; part++ {
		succeed(s.verdicts.Await(t.Context(), files.Find("one"), part))
	}
	connect(t, address, "").until("ready")

	postgres.failStarts()
	connect(t, address, "scenario=one").until("in_line")
	sandboxtest.Eventually(t, "the recording has failed", func() bool { return postgres.failures() > 0 && len(s.recording) == 0 })

	postgres.allowStarts()
	next := connect(t, address, "scenario=one")
	if recorded := next.until("recording").last("recording").text("frames"); !strings.Contains(recorded, `"sql":"SELECT 1;"`) {
		t.Errorf("the recording is %s", recorded)
	}
}
