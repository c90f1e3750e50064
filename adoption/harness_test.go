//go:build adoption

// Package adoption tests Lockstep as somebody else's repository uses it: from an archive, a clone, the Action and the hook.
package adoption

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const nobody = 65534

var (
	// scratch is outside the checkout, and every user can read it.
	scratch string
	// source is a repository of the checkout's files as they are now, committed or not.
	source string
)

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("/tmp", "ls-"))
	defer os.RemoveAll(scratch)
	must(0, os.Chmod(scratch, 0o755))
	for name, value := range map[string]string{
		// With these, the builds in different folders share their compiled packages.
		"GOFLAGS": "-trimpath", "CGO_ENABLED": "0",
		"GOMODCACHE":        shell{dir: ".."}.output("go", "env", "GOMODCACHE"),
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_AUTHOR_NAME": "Test", "GIT_COMMITTER_NAME": "Test", "EMAIL": "test@example.com",
		"LOCKSTEP_OFFLINE": "true", "PRE_COMMIT_HOME": filepath.Join(scratch, "pre-commit"),
	} {
		must(0, os.Setenv(name, value))
	}
	source = filepath.Join(scratch, "source")
	files := shell{dir: ".."}.output("git", "-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(files, "\x00") {
		if content, err := os.ReadFile(filepath.Join("..", name)); err == nil {
			write(filepath.Join(source, name), string(content))
		}
	}
	shell{dir: source}.output("sh", "-c", "git init -q && git add -A && git commit -q -m Everything")
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func write(path, content string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(content), 0o644))
}

// newFolder can be written by every user.
func newFolder() string {
	folder := must(os.MkdirTemp(scratch, ""))
	must(0, os.Chmod(folder, 0o777))
	return folder
}

// shell is where commands run. Its env adds to the test's own, and its prefix comes before each command.
type shell struct {
	dir         string
	env, prefix []string
}

// asUser is a shell in an empty home, with no Go. Only root can become that user; anybody else stays who they are.
func asUser(id int) shell {
	home := newFolder()
	s := shell{dir: home, env: []string{"HOME=" + home, "XDG_CACHE_HOME=", "XDG_CONFIG_HOME=", "PATH=/usr/bin:/bin"}}
	if os.Geteuid() == 0 {
		s.prefix = []string{"setpriv", fmt.Sprint("--reuid=", id), fmt.Sprint("--regid=", id), "--clear-groups"}
	}
	return s
}

func (s shell) with(env ...string) shell {
	s.env = slices.Concat(s.env, env)
	return s
}

// inNamespace gives each command a namespace of this kind to itself, in which root has first run the script.
func (s shell) inNamespace(t *testing.T, kind, script string) shell {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "unshare", kind, "sh", "-c", script).CombinedOutput(); err != nil {
		t.Skipf("this needs root and unshare %s: %v: %s", kind, err, out)
	}
	s.prefix = slices.Concat([]string{"unshare", kind, "sh", "-c", script + ` && exec "$@"`, "sh"}, s.prefix)
	return s
}

func (s shell) command(ctx context.Context, args ...string) *exec.Cmd {
	args = slices.Concat(s.prefix, args)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, append(os.Environ(), s.env...), 20*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

type outcome struct {
	status int
	output string
}

func (s shell) run(args ...string) outcome {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	defer cancel()
	cmd := s.command(ctx, args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		panic(err)
	}
	return outcome{cmd.ProcessState.ExitCode(), string(out)}
}

// output is for a command that only prepares a test.
func (s shell) output(args ...string) string {
	got := s.run(args...)
	if got.status != 0 {
		panic(fmt.Sprintf("%q gave status %d:\n%s", args, got.status, got.output))
	}
	return strings.TrimSpace(got.output)
}

func (o outcome) expect(t *testing.T, status int, texts ...string) outcome {
	t.Helper()
	isMissing := func(text string) bool { return !strings.Contains(o.output, text) }
	if o.status != status || slices.ContainsFunc(texts, isMissing) {
		t.Fatalf("got status %d, want %d and %q:\n%s", o.status, status, texts, o.output)
	}
	return o
}

// example is a scenario that holds if the query gives one row, with this value.
func example(query, value string) string {
	return "```lockstep\nA> " + query + ";\n...\n" + value + "\n(1 row)\n```\n"
}

var holds, fails = example("SELECT 1", "1"), example("SELECT 1", "2")

// copyOfPostgres is the bin folder of a copy of the installed PostgreSQL, which finds its other files from there.
func copyOfPostgres() string {
	config := "pg_config"
	if bin := os.Getenv("LOCKSTEP_PG_BIN"); bin != "" {
		config = filepath.Join(bin, config)
	}
	root, folders := newFolder(), strings.Split(shell{}.output(config, "--bindir", "--sharedir", "--pkglibdir"), "\n")
	shell{}.output(slices.Concat([]string{"cp", "-R", "--parents"}, folders, []string{root})...)
	return filepath.Join(root, folders[0])
}

// blockOfDocs is the code block of docs/ci.md that has this text.
func blockOfDocs(text string) string {
	parts := strings.Split(read("../docs/ci.md"), "```")
	for i := 1; i < len(parts); i += 2 {
		if _, block, _ := strings.Cut(parts[i], "\n"); strings.Contains(block, text) {
			return block
		}
	}
	panic("no block of docs/ci.md has " + text)
}
