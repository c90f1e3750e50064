//go:build drivers

// Package drivers tests real clients against the real binary. make test-drivers installs them.
package drivers

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lockstep/server/postgres/sandbox/sandboxtest"
)

const (
	node = "node"
	java = "java"
)

var (
	// binary is lockstep, built once.
	binary string
	// python can import psycopg.
	python  = must(filepath.Abs("../.tools/python/bin/python"))
	jdbcJar = cmp.Or(os.Getenv("JDBC_JAR"), "/usr/share/java/postgresql.jar")
)

func TestMain(m *testing.M) {
	binary = must(filepath.Abs("../.tools/lockstep-drivers"))
	if out, err := exec.CommandContext(context.Background(), "go", "build", "-o", binary, "../cmd/lockstep").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "cannot build lockstep: %v\n%s", err, out)
		os.Exit(1)
	}
	sandboxtest.Main(m)
}

// psql and pgbench are those of the PostgreSQL under test.
func psql() string    { return filepath.Join(sandboxtest.Pool.Bin, "psql") }
func pgbench() string { return filepath.Join(sandboxtest.Pool.Bin, "pgbench") }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// result is how a program ended.
type result struct {
	status         int
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("status %d\n--- standard output\n%.20000s\n--- standard error\n%.20000s", r.status, r.stdout, r.stderr)
}

// run runs a program to its end, with further environment variables. One that hangs is interrupted, and fails the test.
func run(tb testing.TB, env []string, program ...string) result {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), 3*time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program[0], program[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), &stdout, &stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 20*time.Second
	err := cmd.Run()
	got := result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	if cmd.ProcessState == nil || ctx.Err() != nil {
		tb.Fatalf("%v did not run to its end: %v\n%s", program, err, got)
	}
	return got
}

// lockstep runs the binary, on the PostgreSQL under test.
func lockstep(tb testing.TB, args ...string) result {
	tb.Helper()
	return run(tb, []string{"LOCKSTEP_PG_BIN=" + sandboxtest.Pool.Bin}, append([]string{binary}, args...)...)
}

// build compiles a Go program, and returns its path.
func build(tb testing.TB, folder string) string {
	tb.Helper()
	program := filepath.Join(tb.TempDir(), filepath.Base(folder))
	if got := run(tb, nil, "go", "build", "-o", program, folder); got.status != 0 {
		tb.Fatalf("cannot build %s: %s", folder, got)
	}
	return program
}
