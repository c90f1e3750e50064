package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

const cases = "../../server/testdata/cases/"

// binary is built by go install, into a folder that every user can read.
var binary string

func TestMain(m *testing.M) {
	folder := must(os.MkdirTemp("", "lockstep-bin-"))
	defer os.RemoveAll(folder)
	install := exec.CommandContext(context.Background(), "go", "install", ".")
	install.Env, install.Stderr = append(os.Environ(), "GOBIN="+folder), os.Stderr
	must(0, install.Run())
	must(0, os.Chmod(folder, 0o755))
	binary = filepath.Join(folder, "lockstep")
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, binary, args...)
}

func outcome(cmd *exec.Cmd) (status int, output string) {
	out, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(out)
}

func expect(t *testing.T, cmd *exec.Cmd, wantStatus int, wantText ...string) {
	t.Helper()
	status, output := outcome(cmd)
	for _, text := range wantText {
		if status != wantStatus || !strings.Contains(output, text) {
			t.Errorf("%v gave status %d, want %d and %q:\n%s", cmd.Args[1:], status, wantStatus, text, output)
		}
	}
}

// openFolder is a short temporary path that any user can write to.
func openFolder(t *testing.T) string {
	folder := must(os.MkdirTemp("/tmp", "ls-"))
	must(0, os.Chmod(folder, 0o777))
	t.Cleanup(func() { os.RemoveAll(folder) })
	return folder
}

func TestEachFailureGivesItsStatusAndLine(t *testing.T) {
	reader := csv.NewReader(bytes.NewReader(must(os.ReadFile(cases + "failures.tsv"))))
	reader.Comma = '\t'
	for _, row := range must(reader.ReadAll())[1:] {
		status, output := outcome(command(t, "verify", cases+row[0]))
		if fmt.Sprint(status) != row[1] || !strings.HasPrefix(output, cases+row[0]+":"+row[2]+":") ||
			!strings.HasSuffix(output, "\n0 passed, 1 failed\n") {
			t.Errorf("%v gave status %d:\n%s", row, status, output)
		}
	}
}

func TestOneFailureDoesNotStopTheRest(t *testing.T) {
	expect(
		t,
		command(t, "verify", cases+"fail/wrong-value.md", cases+"pass/returning.md", cases+"pass/returning.md"),
		1,
		"2 passed, 1 failed\n",
	)
	expect(t, command(t, "verify", cases+"invalid/open-quote.md", cases+"pass/terse.md"), 2, "1 passed, 1 failed\n")
}

func TestBadCalls(t *testing.T) {
	expect(t, command(t, "verify", "missing.md"), 2, "missing.md: no such file")
	expect(t, command(t, "verify", t.TempDir()), 2, "no scenario found")
	expect(t, command(t, "verify", "--frobnicate"), 2, "unknown flag --frobnicate")
	expect(t, command(t, "verify", "--update"), 2, "name the files or folders")
	expect(t, command(t, "verify", "--pg-bin", t.TempDir()), 2, "has no program postgres")
	expect(t, command(t, "verfy"), 2, "verfy is neither a command nor a folder")
}

func TestAnOrdinaryUserWithAHostileEnvironmentVerifiesFromAnyFolder(t *testing.T) {
	home := openFolder(t)
	must(
		0,
		os.WriteFile(
			filepath.Join(home, "zone.md"),
			[]byte(
				"```lockstep\nA> SELECT current_setting('TimeZone') || current_setting('transaction_isolation');\n...\n"+
					"UTCread committed\n...\n```",
			),
			0o644,
		),
	)
	cmd := command(t, "verify", "zone.md")
	cmd.Dir = home
	cmd.Env = append(
		os.Environ(),
		"HOME="+home,
		"XDG_CACHE_HOME=",
		"PGSERVICE=stale",
		"PGTZ=Asia/Tokyo",
		"PGPORT=1",
		"PGOPTIONS=-c default_transaction_isolation=serializable",
	)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	expect(t, cmd, 0, "1 passed, 0 failed\n")
}

// serveWithAWait starts the built-in course, and leaves one session waiting behind a pooler and another running on a standby.
func serveWithAWait(t *testing.T, temporary string) (server *exec.Cmd, pids []int) {
	server = command(t, "--addr", "127.0.0.1:0")
	server.Dir, server.Env = "/", append(os.Environ(), "TMPDIR="+temporary)
	stdout := must(server.StdoutPipe())
	must(0, server.Start())
	url := strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))
	conn, response, err := websocket.DefaultDialer.Dial(strings.Replace(url, "http", "ws", 1)+"/ws?scenario=advisory/tour", nil)
	must(0, err)
	response.Body.Close()
	t.Cleanup(func() { conn.Close() })
	const cluster = "---\nlockstep: {pooler: {size: 2}, standby: [C]}\n---\n```sql lockstep\nC> SELECT 1;\n```"
	must(0, conn.WriteJSON(map[string]string{"op": "load", "markdown": cluster}))
	for _, op := range [][2]string{
		{"A", "BEGIN; SELECT pg_advisory_lock(1)"},
		{"B", "SELECT pg_advisory_lock(1)"},
		{"C", "DO $$ BEGIN LOOP END LOOP; END $$"},
	} {
		must(0, conn.WriteJSON(map[string]string{"op": "send", "session": op[0], "sql": op[1]}))
	}
	var frame struct{ Sessions []struct{ PID int } }
	for must(0, conn.SetReadDeadline(time.Now().Add(time.Minute))); len(frame.Sessions) < 3; {
		must(0, conn.ReadJSON(&frame))
	}
	for _, session := range frame.Sessions {
		pids = append(pids, session.PID)
	}
	poolers := 0
	for line := range strings.Lines(string(must(exec.CommandContext(t.Context(), "ps", "-A", "-ww", "-o", "pid=,ppid=,args=").Output()))) {
		if fields := strings.Fields(line); fields[1] == strconv.Itoa(server.Process.Pid) {
			pids, poolers = append(pids, must(strconv.Atoi(fields[0]))), poolers+strings.Count(line, "pgbouncer.ini")
		}
	}
	if poolers == 0 {
		t.Error("no PgBouncer runs")
	}
	return server, pids
}

func isRunning(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(status, []byte("zombie"))
}

func TestCtrlCLeavesNothingBehind(t *testing.T) {
	temporary := openFolder(t)
	server, pids := serveWithAWait(t, temporary)
	must(0, server.Process.Signal(os.Interrupt))
	if err := server.Wait(); err != nil || len(pids) < 4 || len(must(os.ReadDir(temporary))) > 0 {
		t.Errorf("exit %v with processes %v; left %v", err, pids, must(os.ReadDir(temporary)))
	}
	for _, pid := range pids {
		if isRunning(pid) {
			t.Errorf("process %d is still there", pid)
		}
	}
}

func TestAfterAKillNoServerStaysAndTheNextStartTidiesUp(t *testing.T) {
	temporary := openFolder(t)
	server, pids := serveWithAWait(t, temporary)
	must(0, server.Process.Kill())
	_ = server.Wait()
	deadline := time.After(time.Minute)
	for _, pid := range pids {
		for tick := time.Tick(10 * time.Millisecond); isRunning(pid); {
			select {
			case <-tick:
			case <-deadline:
				t.Fatalf("process %d is still there", pid)
			}
		}
	}
	abandoned := must(os.ReadDir(temporary))
	next := command(t, "verify", cases+"pass/terse.md")
	next.Env = server.Env
	expect(t, next, 0, "1 passed")
	if left := must(os.ReadDir(temporary)); len(abandoned) != 1 || len(left) > 0 {
		t.Errorf("the crash left %v, and the next start %v", abandoned, left)
	}
}
