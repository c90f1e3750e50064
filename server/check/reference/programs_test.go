package main

import (
	"context"
	"fmt"
	"go/format"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

const (
	copies   = 6
	deadline = time.Minute
)

// blocks returns the bodies of a page's fences in one language.
func blocks(page, language string) []string {
	fence := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```$")
	return each(fence.FindAllStringSubmatch(page, -1), func(match []string) string { return match[1] })
}

// database is a sandbox, and the test's own connections to it.
type database struct {
	*pgxpool.Pool
	t   *testing.T
	ctx context.Context
	url string
	// waitBegan is signalled whenever a backend has started to wait for a lock.
	waitBegan chan struct{}
}

func newDatabase(t *testing.T) *database {
	t.Helper()
	box := sandboxtest.Take(t)
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	t.Cleanup(cancel)
	config := must(box.SessionConfig(sandbox.Database, "test"))
	d := &database{t: t, ctx: ctx, waitBegan: make(chan struct{}, 1)}
	d.url = fmt.Sprintf("postgres://%s@/%s?host=%s", config.User, config.Database, url.QueryEscape(config.Host))
	d.Pool = must(pgxpool.New(ctx, d.url+"&pool_max_conns=8"))
	t.Cleanup(d.Close)
	box.OnCheck(func() {
		select {
		case d.waitBegan <- struct{}{}:
		default:
		}
	})
	return d
}

// hold runs SQL in a transaction that it leaves open.
func (d *database) hold(sql string) pgx.Tx {
	tx := must(d.Begin(d.ctx))
	d.t.Cleanup(func() { _ = tx.Rollback(d.ctx) }) // it may have ended already
	must(tx.Exec(d.ctx, sql))
	return tx
}

func (d *database) count(from string) (n int) {
	d.t.Helper()
	if err := d.QueryRow(d.ctx, "SELECT count(*) FROM "+from).Scan(&n); err != nil {
		d.t.Fatal(err)
	}
	return n
}

func (d *database) awaitWaiters(want int) {
	d.t.Helper()
	for d.count("pg_locks WHERE waitstart IS NOT NULL") < want {
		select {
		case <-d.waitBegan:
		case <-d.ctx.Done():
			d.t.Fatalf("fewer than %d sessions came to wait for a lock", want)
		}
	}
}

// program is the one on a page, ready to run, with a database that has the page's tables.
type program struct {
	*database
	command []string
	printed chan string
	running sync.WaitGroup
}

// languages check a page's source, and give the command that runs it. Each has the name of its fence.
var languages = map[string]func(t *testing.T, source string) []string{
	"go": func(t *testing.T, source string) []string {
		if string(must(format.Source([]byte(source)))) != source {
			t.Error("the program is not as gofmt would write it")
		}
		file := save(t, "main.go", source)
		binary := filepath.Join(filepath.Dir(file), "program")
		// Built from this folder, it gets the pgx of this module.
		mustRun(t, "go", "build", "-o", binary, file)
		return []string{binary}
	},
}

func save(t *testing.T, name, source string) (file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func mustRun(t *testing.T, command string, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), command, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

func inEachLanguage(t *testing.T, name string, test func(*testing.T, *program)) {
	page := read(root + "content/reference/" + name)
	for language, prepare := range languages {
		t.Run(language, func(t *testing.T) { test(t, newProgram(t, page, prepare(t, blocks(page, language)[0]))) })
	}
}

func newProgram(t *testing.T, page string, command []string) *program {
	t.Helper()
	p := &program{database: newDatabase(t), command: command, printed: make(chan string, copies)}
	t.Cleanup(p.running.Wait)
	must(p.Exec(p.ctx, blocks(page, "sql")[0]))
	// The programs must not depend on the server's default level.
	must(p.Exec(p.ctx, "ALTER ROLE CURRENT_USER SET default_transaction_isolation = 'repeatable read'"))
	return p
}

func (p *program) start(n int) {
	for range n {
		p.running.Go(func() {
			cmd := exec.CommandContext(p.ctx, p.command[0], p.command[1:]...)
			cmd.Env = []string{"DATABASE_URL=" + p.url}
			output, err := cmd.CombinedOutput()
			if err != nil {
				output = fmt.Appendf(nil, "failed: %s", output)
			}
			p.printed <- strings.TrimSpace(string(output))
		})
	}
}

// expect waits for as many copies to end as there are lines, and compares what they printed, in any order.
func (p *program) expect(lines ...string) {
	p.t.Helper()
	printed := each(lines, func(string) string { return <-p.printed })
	if slices.Sort(printed); !slices.Equal(printed, slices.Sorted(slices.Values(lines))) {
		p.t.Fatalf("the copies printed %q, want %q", printed, lines)
	}
}

// failOnce runs one copy whose insert into the table is refused.
func (p *program) failOnce(table string) {
	p.t.Helper()
	must(p.Exec(p.ctx, "ALTER TABLE "+table+" ADD CONSTRAINT refuse CHECK (false)"))
	p.start(1)
	if printed := <-p.printed; !strings.HasPrefix(printed, "failed: ") || !strings.Contains(printed, `violates check constraint "refuse"`) {
		p.t.Fatalf("a copy whose insert was refused printed %q", printed)
	}
	must(p.Exec(p.ctx, "ALTER TABLE "+table+" DROP CONSTRAINT refuse"))
}

func TestTheJobGuardBuildsOneReport(t *testing.T) {
	inEachLanguage(t, "job-guard-in-go.md", testJobGuard)
}

func testJobGuard(t *testing.T, p *program) {
	// A copy that fails must leave the key and the report to the others.
	p.failOnce("report")

	// The copy that gets the key is held up at its insert until all the others have ended.
	gate := p.hold("LOCK report IN SHARE MODE")
	p.start(copies)
	p.expect(slices.Repeat([]string{"busy"}, copies-1)...)
	p.awaitWaiters(1)
	if err := gate.Rollback(p.ctx); err != nil {
		t.Fatal(err)
	}
	p.expect("built")

	p.start(1)
	p.expect("already built")
	if reports := p.count("report"); reports != 1 {
		t.Errorf("%d reports, want 1", reports)
	}
}

func TestTheConditionalUpdateQueuesOneMessage(t *testing.T) {
	inEachLanguage(t, "conditional-update-in-go.md", testConditionalUpdate)
}

func testConditionalUpdate(t *testing.T, p *program) {
	// A copy that cannot queue the message must leave the job to the others.
	p.failOnce("outbox")

	// Every copy has seen the job in progress before any can change it.
	gate := p.hold("SELECT FROM job FOR UPDATE")
	p.start(copies)
	p.awaitWaiters(copies)
	if err := gate.Rollback(p.ctx); err != nil {
		t.Fatal(err)
	}
	p.expect(append(slices.Repeat([]string{"nothing to do"}, copies-1), "message queued")...)
	if messages, completed := p.count("outbox"), p.count("job WHERE status = 'completed'"); messages != 1 || completed != 1 {
		t.Errorf("%d messages for %d completed jobs, want 1 for 1", messages, completed)
	}
}
