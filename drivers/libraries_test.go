//go:build drivers && libraries

package drivers

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"lockstep/server/format/scenario"
	"lockstep/server/postgres/pooler"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/protocol"
)

var update = flag.Bool("update", false, "write the libraries' recordings again")

const (
	libraryFolder = "../examples/libraries/"
	libraryTools  = "../.tools/libraries/bin/"
)

// library is a program in examples/libraries. Its folder, its scenario and its page have one name.
type library struct {
	name    string
	command []string
	// pin is the file that fixes its version, and the text before the version there.
	pinFile, pin string
	// makesItsTables is true if it needs no account.sql.
	makesItsTables bool
	// reset is SQL after which it can run again.
	reset string
	// unprepared is what its page adds to the URL to turn off named prepared statements, if it uses them.
	unprepared string
}

var libraries = []library{
	{
		name: "active-record", command: []string{"ruby", libraryFolder + "active-record/migrate.rb"},
		pinFile: "active-record/migrate.rb", pin: "'activerecord', '",
		unprepared: "prepared_statements=false",
	},
	{
		name: "django", command: []string{libraryTools + "python", libraryFolder + "django/accounts.py"},
		pinFile: "conda-packages.txt", pin: "django=",
	},
	{
		name: "sqlalchemy", command: []string{libraryTools + "python", libraryFolder + "sqlalchemy/deposit.py"},
		pinFile: "conda-packages.txt", pin: "sqlalchemy=",
	},
	{
		name: "node-pg-migrate", command: []string{libraryTools + "node", libraryFolder + "node_modules/.bin/node-pg-migrate", "up", "-m", libraryFolder + "node-pg-migrate/migrations"},
		pinFile: "package.json", pin: `"node-pg-migrate": "`,
	},
	{
		name: "pg-boss", command: []string{libraryTools + "node", libraryFolder + "pg-boss/work.mjs"},
		pinFile: "package.json", pin: `"pg-boss": "`,
		makesItsTables: true, reset: "DELETE FROM pgboss.job",
	},
	{name: "golang-migrate", command: []string{libraryTools + "golang-migrate"}, pinFile: "go.mod", pin: "golang-migrate/migrate/v4 v"},
	{
		name: "goose", command: []string{libraryTools + "goose"},
		pinFile: "go.mod", pin: "pressly/goose/v3 v",
		unprepared: "default_query_exec_mode=exec",
	},
	{
		name: "river", command: []string{libraryTools + "river"},
		pinFile: "go.mod", pin: "riverqueue/river v",
		makesItsTables: true, reset: "DELETE FROM river_job",
		unprepared: "default_query_exec_mode=exec",
	},
}

func forEachLibrary(t *testing.T, test func(t *testing.T, l library)) {
	for _, l := range libraries {
		t.Run(l.name, func(t *testing.T) { test(t, l) })
	}
}

func readText(path string) string { return string(must(os.ReadFile(path))) }

func (l library) page() string      { return readText("../content/reference/libraries/" + l.name + ".md") }
func (l library) recording() string { return libraryFolder + l.name + "/recording.md" }

func scenariosIn(t *testing.T, path string) []*scenario.Scenario {
	t.Helper()
	file, fault := scenario.Parse([]byte(readText(path)))
	if fault != nil {
		t.Fatalf("%s:%d: %s", path, fault.Line, fault.Message)
	}
	return file.Scenarios
}

// statementOf leaves out what a scenario may change: white space, lines of comment, and \gset in place of the semicolon.
func statementOf(step scenario.Step) string { return layout.ReplaceAllString(step.Complete, "") }

var layout = regexp.MustCompile(`\n\s*--.*|\s|(;|\\gset)$`)

// expectExcerpt holds each session of the library's scenario to a recording. It may skip and repeat statements, but not reorder them.
func (l library) expectExcerpt(t *testing.T, recording string) {
	t.Helper()
	var sent []string
	for _, step := range scenariosIn(t, recording)[0].Steps {
		sent = append(sent, statementOf(step))
	}
	path := "../scenarios/libraries/" + l.name + ".md"
	for _, part := range scenariosIn(t, path) {
		reached := map[string]int{}
		for _, step := range part.Steps {
			// App and Ops are other clients, and a command is no statement.
			if step.Session == "App" || step.Session == "Ops" || strings.HasPrefix(step.Complete, `\`) {
				continue
			}
			further := slices.Index(sent[reached[step.Session]:], statementOf(step))
			if further < 0 {
				t.Fatalf("%s:%d: the library does not send this here:\n%s\n--- %s\n%s", path, step.Line, step.Complete, recording, readText(recording))
			}
			reached[step.Session] += further
		}
		if len(reached) == 0 {
			t.Errorf("%s has a part with none of the library's statements", path)
		}
	}
}

func TestEachLibrarySendsWhatItsScenarioShows(t *testing.T) {
	forEachLibrary(t, func(t *testing.T, l library) {
		fresh := filepath.Join(t.TempDir(), "recording.md")
		if *update {
			fresh = l.recording()
		}
		args := []string{"record", "--out", fresh}
		if !l.makesItsTables {
			args = append(args, "--setup", libraryFolder+"account.sql")
		}
		if got := lockstep(t, slices.Concat(args, []string{"--"}, l.command)...); got.status != 0 {
			t.Fatal(got)
		}
		if chatter := regexp.MustCompile(`_pg3_|SHOW TIME ZONE`).FindString(readText(fresh)); chatter != "" {
			t.Errorf("the recording has the driver's own %s", chatter)
		}
		l.expectExcerpt(t, fresh)
		l.expectExcerpt(t, l.recording())
	})
}

func TestEachLibraryPageHasTheRecordedVersionAndKeys(t *testing.T) {
	forEachLibrary(t, func(t *testing.T, l library) {
		pinned := regexp.MustCompile(regexp.QuoteMeta(l.pin) + `([\d.]+)`).FindStringSubmatch(readText(libraryFolder + l.pinFile))
		if pinned == nil || !strings.Contains(l.page(), " "+pinned[1]) {
			t.Errorf("the page lacks the version that %s has: %q", l.pinFile, pinned)
		}
		for _, key := range regexp.MustCompile(`advisory_lock\((\d+)\)`).FindAllStringSubmatch(readText(l.recording()), -1) {
			if !strings.Contains(l.page(), key[1]) {
				t.Errorf("the page lacks the key %s", key[1])
			}
		}
		if !strings.Contains(l.page(), l.unprepared) {
			t.Errorf("the page lacks the setting %s", l.unprepared)
		}
	})
}

// runTwiceBehindAPooler gives the result of the second run, which meets whatever the first left on the one server connection.
func (l library) runTwiceBehindAPooler(t *testing.T, urlQuery string) result {
	t.Helper()
	box := sandboxtest.Take(t)
	direct := must(pgconn.ConnectConfig(t.Context(), must(box.SessionConfig(sandbox.Database, "test"))))
	defer direct.Close(t.Context())
	must(direct.Exec(t.Context(), readText(libraryFolder+"account.sql")).ReadAll())
	bouncer := must(pooler.Start(t.Context(), box, pooler.Options{Pooler: protocol.Pooler{Mode: protocol.TransactionMode, Size: 1}}))
	defer bouncer.Close()
	env := []string{
		"PGHOST=" + box.Folder(), "PGPORT=" + strconv.Itoa(pooler.Port), "PGUSER=" + sandbox.LearnerRole, "PGDATABASE=" + sandbox.Database,
		"PGSSLMODE=disable", fmt.Sprintf("DATABASE_URL=postgres:///%s?%s", sandbox.Database, urlQuery),
	}
	if first := run(t, env, l.command...); first.status != 0 {
		return first
	}
	must(direct.Exec(t.Context(), l.reset).ReadAll())
	return run(t, env, l.command...)
}

// carriesPreparedStatements is true from PgBouncer 1.24 on, which does so by default.
func carriesPreparedStatements(t *testing.T) bool {
	t.Helper()
	var major, minor int
	must(fmt.Sscanf(run(t, nil, sandboxtest.Pool.PgBouncer, "--version").stdout, "PgBouncer %d.%d", &major, &minor))
	return major > 1 || minor >= 24
}

func TestEachLibraryPreparesStatementsAsItsPageSays(t *testing.T) {
	forEachLibrary(t, func(t *testing.T, l library) {
		if got := l.runTwiceBehindAPooler(t, l.unprepared); got.status != 0 {
			t.Errorf("it fails behind a pooler with %q: %s", l.unprepared, got)
		}
		if l.unprepared == "" || carriesPreparedStatements(t) {
			return
		}
		clash := regexp.MustCompile(`prepared statement "\w+" already exists`)
		if got := l.runTwiceBehindAPooler(t, ""); got.status == 0 || !clash.MatchString(got.stderr) {
			t.Errorf("want a clash of prepared statements without %s, got %s", l.unprepared, got)
		}
	})
}
