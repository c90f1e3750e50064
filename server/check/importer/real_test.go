package importer

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"lockstep/server/postgres/sandbox/sandboxtest"
)

const accounts = "CREATE TABLE account (name text PRIMARY KEY, note text); INSERT INTO account VALUES ('ada', ''), ('ben', '');"

// loggingServer is a server that writes its log as stderr, csvlog and jsonlog, which a sandbox does not.
type loggingServer struct {
	*testing.T
	folder string
	admin  *pgx.Conn
}

func startLoggingServer(t *testing.T) loggingServer {
	s := loggingServer{T: t, folder: must(os.MkdirTemp("/tmp", "ls-"))}
	t.Cleanup(func() { os.RemoveAll(s.folder) })
	must(0, os.Chmod(s.folder, 0o777))
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(context.Background(), filepath.Join(sandboxtest.Pool.Bin, program), append(args, "-D", "data")...)
		cmd.Dir, cmd.Env = s.folder, []string{"LC_ALL=C"}
		if os.Geteuid() == 0 {
			nobody := must(user.Lookup("nobody"))
			credential := syscall.Credential{Uid: uint32(must(strconv.Atoi(nobody.Uid))), Gid: uint32(must(strconv.Atoi(nobody.Gid)))}
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &credential}
		}
		return cmd
	}
	must(command("initdb", "--no-sync", "-U", "app", "-E", "UTF8", "-A", "trust").Output())
	var settings []string
	for _, setting := range []string{
		"listen_addresses=", "unix_socket_directories=" + s.folder, "fsync=off", "autovacuum=off", "logging_collector=on",
		"log_destination=stderr,csvlog,jsonlog", "log_filename=all.log", "log_line_prefix=%t:%r:%u@%d:[%p]:", "log_lock_waits=on",
	} {
		settings = append(settings, "-c", setting)
	}
	server := command("postgres", settings...)
	must(0, server.Start())
	t.Cleanup(func() {
		must(0, server.Process.Signal(syscall.SIGQUIT))
		_ = server.Wait()
	})
	sandboxtest.Eventually(t, "the server listens", func() bool {
		s.admin, _ = pgx.Connect(t.Context(), s.address(""))
		return s.admin != nil
	})
	t.Cleanup(func() { s.admin.Close(context.Background()) })
	must(s.admin.Exec(t.Context(), accounts))
	return s
}

func (s loggingServer) address(options string) string {
	return fmt.Sprintf("host=%s port=5432 user=app dbname=postgres options='%s'", s.folder, options)
}

func (s loggingServer) connect(options string) *pgx.Conn {
	conn := must(pgx.Connect(s.Context(), s.address(options)))
	s.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func (s loggingServer) log(format string) string {
	text, _ := os.ReadFile(filepath.Join(s.folder, "data/log/all."+format))
	return string(text)
}

// block sends a statement that waits, and returns once the wait is in the log.
func (s loggingServer) block(conn *pgx.Conn, sql string, args ...any) (done chan error) {
	done, waiting := make(chan error, 1), fmt.Sprintf("process %d still waiting", conn.PgConn().PID())
	go func() {
		_, err := conn.Exec(s.Context(), sql, args...)
		done <- err
	}()
	sandboxtest.Eventually(s, waiting, func() bool { return strings.Contains(s.log("log"), waiting) })
	return done
}

func TestLogsThatAServerWrote(t *testing.T) {
	t.Parallel()
	if sandboxtest.Pool.Major < 15 {
		t.Skip("jsonlog needs PostgreSQL 15")
	}
	s, ctx := startLoggingServer(t), t.Context()
	const update, note = "UPDATE account\nSET note = $1 WHERE name = $2", "it's \"$2\",\n\\ LOG:  é"
	const deadlock = `A> SET lock_timeout = '1min';
A> BEGIN;
B> BEGIN;
A> UPDATE account
SET note = 'it''s "$2",
\ LOG:  é' WHERE name = 'ada';
B> UPDATE account
SET note = NULL WHERE name = 'ben';
A> UPDATE account
SET note = 'a' WHERE name = 'ben';
B> UPDATE account
SET note = 'b' WHERE name = 'ada';
B> ROLLBACK;
A> COMMIT;`
	const advisory = "A> SELECT pg_advisory_lock('-7');\nB> SELECT pg_advisory_lock(-7);\nA> SELECT pg_advisory_unlock('-7');"
	var wanted []string
	for _, logging := range []string{"log_statement=all", "log_min_duration_statement=0", "log_statement=all -c log_min_duration_statement=0"} {
		options := "-c deadlock_timeout=10ms -c " + logging
		a, b, bystander := s.connect(options), s.connect(options), s.connect(options)
		must(a.Exec(ctx, "SET lock_timeout = '1min'"))
		must(a.Exec(ctx, "BEGIN; SELECT 'earlier'; COMMIT"))
		must(a.Exec(ctx, "BEGIN"))
		must(b.Exec(ctx, "BEGIN"))
		must(a.Exec(ctx, update, note, "ada"))
		must(bystander.Exec(ctx, "SELECT count(*) FROM account"))
		must(b.Exec(ctx, update, nil, "ben"))
		done := s.block(a, update, "a", "ben")
		if _, err := b.Exec(ctx, update, "b", "ada"); err == nil {
			t.Fatal("there was no deadlock")
		}
		must(0, <-done)
		must(b.Exec(ctx, "ROLLBACK"))
		must(a.Exec(ctx, "COMMIT"))

		must(a.Exec(ctx, "RESET lock_timeout"))
		must(a.Exec(ctx, "DISCARD ALL"))
		must(0, a.DeallocateAll(ctx))
		for _, key := range []int{-7, 8} {
			must(a.Exec(ctx, "SELECT pg_advisory_lock($1)", key))
		}
		must(a.Exec(ctx, "SELECT 'between'"))
		done = s.block(bystander, "SELECT pg_advisory_lock(-7)")
		must(a.Exec(ctx, "SELECT pg_advisory_unlock($1)", -7))
		must(0, <-done)
		must(bystander.Exec(ctx, "SELECT pg_advisory_unlock_all()"))
		must(a.Exec(ctx, "SELECT pg_advisory_unlock($1)", 8))
		wanted = append(wanted, deadlock, advisory+"\nB> SELECT pg_advisory_unlock_all();")
	}
	must(s.admin.Exec(ctx, "DO $$ BEGIN RAISE LOG 'the end'; END $$"))
	for _, format := range []string{"log", "csv", "json"} {
		sandboxtest.Eventually(t, "the log is written", func() bool { return strings.Contains(s.log(format), "the end") })
		for i, want := range wanted {
			if got := stepsOf(must(read(i+1, s.log(format)))); got != want {
				t.Errorf("incident %d of the %s file is\n%s\nwant\n%s", i+1, format, got, want)
			}
		}
	}
	const same = "The waits and errors that the log shows happen here too."
	expectInOrder(t, imported(t, must(read(3, s.log("csv"))), accounts).Markdown,
		"The log has 6 incidents", same, "-- A waits for B", "ERROR:  40P01", "-- A resumes")
	expectInOrder(t, imported(t, must(read(4, s.log("json"))), "").Markdown, "the advisory lock -7", same, "-- B waits for A", "-- B resumes")
}

// window is a real psql. It has no terminal to prompt on, so the prompt and what is typed are written for it.
type window struct {
	keys  io.Writer
	lines *bufio.Scanner
	text  strings.Builder
}

func openWindow(t *testing.T, host string) *window {
	cmd := exec.CommandContext(t.Context(), filepath.Join(sandboxtest.Pool.Bin, "psql"), "-X", "-h", host, "-U", "learner", "lockstep")
	w := &window{keys: must(cmd.StdinPipe()), lines: bufio.NewScanner(must(cmd.StdoutPipe()))}
	cmd.Env, cmd.Stderr = []string{"LC_ALL=C"}, cmd.Stdout
	must(0, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return w
}

func (w *window) send(state, sql string) *window {
	fmt.Fprintf(&w.text, "lockstep=%s> %s\n", state, strings.ReplaceAll(sql, "\n", "\nlockstep-"+state+"> "))
	fmt.Fprintf(w.keys, "%s\n\\echo done\n", sql)
	return w
}

func (w *window) await() {
	for w.lines.Scan() && w.lines.Text() != "done" {
		fmt.Fprintln(&w.text, w.lines.Text())
	}
}

func TestTheOrderOfTwoWindowsIsWorkedOut(t *testing.T) {
	t.Parallel()
	box := sandboxtest.Take(t)
	host := must(box.SessionConfig("lockstep", "")).Host
	one, two := openWindow(t, host), openWindow(t, host)
	one.send("", "CREATE TABLE seat AS SELECT 1 AS free;").await()
	two.send("", "SELECT nonsense;").await()
	two.send("", "BEGIN;").await()
	two.send("*", "UPDATE seat SET free = 0\nRETURNING free;").await()
	one.send("", "BEGIN ISOLATION LEVEL REPEATABLE READ;").await()
	one.send("*", "TABLE seat;").await()
	one.send("*", "UPDATE seat SET free = 5;")
	two.send("*", "COMMIT;").await()
	one.await()
	one.send("!", "ROLLBACK;").await()
	one.send("", "TABLE seat;").await()
	expectInOrder(t, imported(t, must(read(0, one.text.String(), two.text.String())), "").Markdown,
		"The order here gives the output that they show", "is the same here",
		"w2> UPDATE seat SET free = 0\n    RETURNING free;", "w2> COMMIT;", "ERROR:  40001", "w1> ROLLBACK;")
}
