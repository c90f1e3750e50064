package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

// psql stops at an error, and reads no file of the user's.
const psql = "psql -Xq -v ON_ERROR_STOP=1"

// programsPath has the psql of the PostgreSQL under test, and testdata/client.
var programsPath = sync.OnceValue(func() string {
	ctx := context.Background()
	pool := must(sandbox.NewPool(ctx, sandbox.Options{Bin: os.Getenv("LOCKSTEP_PG_BIN"), Offline: true}))
	must(0, pool.Close())
	build := exec.CommandContext(ctx, "go", "build", "-o", filepath.Dir(binary), "./testdata/client")
	build.Stderr = os.Stderr
	must(0, build.Run())
	return filepath.Dir(binary) + ":" + pool.Bin + ":" + os.Getenv("PATH")
})

// workspace is the folder in which Lockstep and its programs run.
type workspace struct {
	t   *testing.T
	dir string
}

func newWorkspace(t *testing.T, files map[string]string) workspace {
	return workspace{t, docsWith(t, files)}
}

func (w workspace) command(args ...string) *exec.Cmd {
	cmd := command(w.t, args...)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), "PATH="+programsPath())
	return cmd
}

func (w workspace) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.dir, name))
	return string(text)
}

func (w workspace) expectNoFile(name string) {
	w.t.Helper()
	if _, err := os.Stat(filepath.Join(w.dir, name)); err == nil {
		w.t.Errorf("there is a file %s:\n%s", name, w.read(name))
	}
}

// expectEnded waits for the end of each process whose id a program has written to the file pids.
func (w workspace) expectEnded(atLeast int) {
	w.t.Helper()
	pids := strings.Fields(w.read("pids"))
	if len(pids) < atLeast {
		w.t.Fatalf("the programs wrote the process ids %v, want %d or more", pids, atLeast)
	}
	for _, pid := range pids {
		sandboxtest.Eventually(w.t, "process "+pid+" has ended", func() bool { return !isRunning(must(strconv.Atoi(pid))) })
	}
}

// interrupt presses Ctrl-C once the programs have written so many process ids, and expects that nothing is left.
func (w workspace) interrupt(pids int, args ...string) (output string) {
	w.t.Helper()
	temporary, cmd := openFolder(w.t), w.command(args...)
	var printed strings.Builder
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "TMPDIR="+temporary), &printed, &printed
	must(0, cmd.Start())
	sandboxtest.Eventually(w.t, "the programs run", func() bool { return len(strings.Fields(w.read("pids"))) >= pids })
	must(0, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	if left := must(os.ReadDir(temporary)); cmd.ProcessState.ExitCode() != interrupted || len(left) > 0 {
		w.t.Errorf("Ctrl-C gave %v and left %v:\n%s", cmd.ProcessState, left, &printed)
	}
	w.expectEnded(pids)
	return printed.String()
}

// client is a shell command for testdata/client.
func client(mode string, statements ...string) string {
	words := []string{"client", mode}
	for _, statement := range statements {
		words = append(words, "'"+strings.ReplaceAll(statement, "'", `'\''`)+"'")
	}
	return strings.Join(words, " ")
}

func expectText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(got, text) {
			t.Errorf("%q is not in:\n%s", text, got)
		}
	}
}
