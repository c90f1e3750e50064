package psql_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/format/transcript"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/protocol"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

// fromPsql runs a script in the psql that came with the server.
func fromPsql(t *testing.T, text string) string {
	t.Helper()
	box := sandboxtest.Take(t)
	config, err := box.SessionConfig(sandbox.Database, "A")
	if err != nil {
		t.Fatal(err)
	}
	login := fmt.Sprintf("host=%s port=%d user=%s dbname=%s", config.Host, config.Port, config.User, config.Database)
	cmd := exec.CommandContext(t.Context(), filepath.Join(box.Bin, "psql"), "--no-psqlrc", "--set=VERBOSITY=verbose", login)
	cmd.Stdin, cmd.Env = strings.NewReader(text), []string{"LC_ALL=C", "PGCLIENTENCODING=UTF8", "PGPASSWORD=" + config.Password}
	output, err := cmd.CombinedOutput()
	// With 3 it tells of ON_ERROR_STOP.
	if err != nil && cmd.ProcessState.ExitCode() != 3 {
		t.Fatalf("psql: %v\n%s", err, output)
	}
	return string(output)
}

// fromLockstep runs a script as one session, and words its errors as psql does under VERBOSITY verbose.
func fromLockstep(t *testing.T, text string) string {
	t.Helper()
	var events []protocol.Frame
	asPsql := func(report protocol.Report) protocol.Frame {
		if report.Code == "" {
			return protocol.Echo{Text: report.Message}
		}
		return protocol.Echo{Text: transcript.Verbose(report)}
	}
	emit := func(event protocol.Frame) {
		switch e := event.(type) {
		case protocol.Error:
			events = append(events, asPsql(e.Report))
		case protocol.Notice:
			events = append(events, asPsql(e.Report))
		case protocol.Result:
			events = append(events, e)
		case protocol.Echo:
			if !strings.HasPrefix(e.Text, "ON_ERROR_STOP ends") {
				events = append(events, e)
			}
		}
	}
	r, err := run.Start(t.Context(), &scenario.Scenario{}, run.Options{Pool: sandboxtest.Pool, Patience: time.Minute, Options: stage.Options{Emit: emit}})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	inputs, fault := script.Split(text)
	if fault != nil {
		t.Fatalf("%v, at %.80s", fault, text[fault.Offset:])
	}
	for _, input := range inputs {
		if err := r.Play(t.Context(), protocol.Move{Session: "A", SQL: input.Text}); err != nil {
			t.Fatalf("%s: %v", input.Text, err)
		}
	}
	return transcript.Text(transcript.Print(events))
}

var (
	timing = regexp.MustCompile(`(?m)^Time: \d+\.\d{3} ms.*$`)
	// Some releases of psql read what \g and \gexec send once more, and warn again.
	unsteady = regexp.MustCompile(`(?m) +$|^skipping recursive expansion.*\n`)
)

// compare allows for nothing but the time that a statement took, spaces at the end of a line, and that warning.
func compare(t *testing.T, text string) (output string) {
	t.Helper()
	lines := func(output string) []string {
		return strings.Split(strings.TrimRight(unsteady.ReplaceAllString(timing.ReplaceAllString(output, "Time"), ""), "\n")+"\n(end)", "\n")
	}
	output = fromPsql(t, text)
	want, got := lines(output), lines(fromLockstep(t, text))
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			around := func(all []string) string { return strings.Join(all[max(0, i-12):min(len(all), i+5)], "\n") }
			t.Fatalf("line %d differs.\n=== psql\n%s\n=== Lockstep\n%s\n=== script\n%s", i+1, around(want), around(got), text)
		}
	}
	return output
}

// pieces are lines of a script. Of {a¦b¦c} one is chosen.
var pieces = []string{
	`{BEGIN¦BEGIN¦START TRANSACTION¦COMMIT¦ROLLBACK¦END¦COMMIT AND CHAIN};`,
	`{COMMIT¦ROLLBACK};`,
	`{SAVEPOINT s¦RELEASE s¦ROLLBACK TO s};`,
	`\set AUTOCOMMIT {off¦off¦on¦0¦maybe¦}`,
	`\set ON_ERROR_ROLLBACK {on¦on¦off¦yes¦never¦}`,
	`\unset {AUTOCOMMIT¦ON_ERROR_ROLLBACK¦a¦b¦ECHO¦HISTSIZE}`,
	`\set {HISTSIZE¦HISTCONTROL¦COMP_KEYWORD_CASE¦PROMPT1} {7¦none¦upper}`,
	`\echo :AUTOCOMMIT :ON_ERROR_ROLLBACK :HISTSIZE :ECHO :DBNAME :USER :ENCODING :SERVER_VERSION_NUM :SERVER_VERSION_NAME`,
	`\echo :ERROR :SQLSTATE :ROW_COUNT :LAST_ERROR_SQLSTATE :'LAST_ERROR_MESSAGE'`,
	`INSERT INTO t VALUES ({1¦2¦3¦4¦5}, {'x'¦NULL¦E'two\nlines'¦:'text'}){¦ RETURNING *};`,
	`UPDATE t SET note = note || '+' WHERE id < {0¦3¦9}{¦ RETURNING id, note};`,
	`DELETE FROM t WHERE id = {1¦2¦:a};`,
	`SELECT * FROM t ORDER BY id{;¦ \g¦ \gx}`,
	`SELECT {1 / 0¦nothing¦'z'::int¦NULL::int AS a_rather_long_name, 'é' AS e¦1 AS "two` + "\n" + `lines", 22222222};`,
	`{VACUUM t¦/* first */ VACUUM t¦CREATE INDEX CONCURRENTLY ON t (note)¦DISCARD PLANS¦CLUSTER¦REINDEX TABLE t¦};`,
	`SELECT now() = statement_timestamp() AS began_now, count(*) FROM t;`,
	`\set a {1¦2¦':b'¦'1 + :b'¦':a'¦'(:b) * :b'¦:b}`,
	`\set b {3¦':a'¦'4 /* :a */'¦'length(:''text'')'}`,
	`\set text '{caf\xC3\xA9¦\303\251\101¦it''s¦a\\b¦\q\u00e9\x4Ag\xz¦cut\0off}'`,
	`SELECT :a AS a, :'a' AS quoted, :{?b} AS has_b, :'text' AS text;`,
	`\set q '{SELECT 1 AS one; SELECT 2 AS two¦DELETE FROM t WHERE id = 4; SELECT 1 / 0;¦SELECT '';'' AS mark;}'` + "\n" + `:q{;¦ \gx}`,
	`SELECT count(*) AS {a¦b¦"AUTOCOMMIT"} FROM t \gset`,
	`{/* checkout */ ¦/* one */ /* two */` + "\n" + `¦-- not sent` + "\n" + `}SELECT current_query(){;¦ /* last */;}`,
	"SELECT 1 AS one\n  \\if {true¦false¦:{?a}}\n  , 2 AS two\n  \\elif {on¦off}\n  , 3 AS three\n  \\else\n  , :b AS b\n  \\endif\n  ;",
	"DELETE FROM t WHERE id IN (0\n  \\if {true¦false}\n  , 1\n  \\if {true¦false}\n  , 2\n  \\endif\n  \\endif\n  );",
	"SELECT count(*) FROM t\n  \\if {true¦false}\n  WHERE id = 1;\n  \\else\n  WHERE id > 1;\n  \\endif",
	`SELECT :'a' AS before \set a 5 \\ , :a AS after;`,
	"\\if {true¦false}\n\\x\nDELETE FROM t WHERE id = 3;\n\\endif",
	`\x{¦ on¦ off¦ off¦ auto¦ wide}`,
	`\pset {null¦null '(none)'¦null ''¦null ∅¦expanded off¦x¦pager off}`,
	`\timing{¦ on¦ off¦ off}`,
	// The versions of psql differ in what these variables hold after a statement that \gexec made has failed.
	`SELECT format('INSERT INTO t VALUES (%s)', n), {NULL¦'SELECT count(*) FROM t'¦''¦'SELECT :a'} FROM generate_series({4¦6¦8}, 7) n \gexec` + "\nSELECT 1;\n\\set LAST_ERROR_SQLSTATE\n\\set LAST_ERROR_MESSAGE",
	`{SELECT 'SELECT 1', 'SELECT 2 UNION SELECT 3'¦SELECT 1 / 0¦UPDATE t SET note = 'SELECT 4' RETURNING note¦DELETE FROM t WHERE false} \gexec`,
	`\errverbose`,
	`\g`,
}

var choice = regexp.MustCompile(`\{((?:[^{}]|\{\?a\})*¦(?:[^{}]|\{\?a\})*)\}`)

func randomScript(random *rand.Rand) string {
	lines := []string{"CREATE TABLE t (id int PRIMARY KEY, note text);", `\set text plain`, `\set a 1`, `\set b 2`}
	for i := range 120 {
		if i == 110 && random.IntN(2) == 0 {
			lines = append(lines, `\set ON_ERROR_STOP on`)
		}
		lines = append(lines, choice.ReplaceAllStringFunc(pieces[random.IntN(len(pieces))], func(group string) string {
			options := strings.Split(group[1:len(group)-1], "¦")
			return options[random.IntN(len(options))]
		}))
	}
	return strings.Join(append(lines, "ROLLBACK;", "SELECT * FROM t ORDER BY id;"), "\n") + "\n"
}

func TestRandomScriptsPrintWhatPsqlPrints(t *testing.T) {
	seeds, err := strconv.Atoi(os.Getenv("LOCKSTEP_TEST_SEEDS"))
	if err != nil {
		seeds = 12
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { compare(t, randomScript(rand.New(rand.NewPCG(uint64(seed), 0)))) })
	}
}

func TestRelationsAreDescribedAsPsqlDoes(t *testing.T) {
	output := compare(t, `
\di
\d+
CREATE TABLE owner (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text COLLATE "C" NOT NULL UNIQUE) WITH (fillfactor = 70);
CREATE UNLOGGED TABLE job (id serial PRIMARY KEY, n numeric(5, 2) DEFAULT 1 CHECK (n > 0), twice numeric GENERATED ALWAYS AS (n * 2) STORED);
CREATE TABLE "Seat" (id int, owner int REFERENCES owner ON DELETE CASCADE, during tsrange, EXCLUDE USING gist (during WITH &&), UNIQUE (id) DEFERRABLE);
CREATE UNIQUE INDEX job_open ON job (n) WHERE n < 5;
COMMENT ON COLUMN job.n IS 'how many';
CREATE TRIGGER same BEFORE UPDATE ON job FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
ALTER TABLE job ENABLE ROW LEVEL SECURITY, REPLICA IDENTITY FULL;
CREATE POLICY few ON job FOR SELECT USING (n < 3);
CREATE VIEW names AS SELECT name FROM owner;
CREATE TABLE log (day int) PARTITION BY RANGE (day);
CREATE TABLE log_1 PARTITION OF log FOR VALUES FROM (1) TO (9);
CREATE TABLE log_0 PARTITION OF log DEFAULT;
\pset null (null)
\d+ owner
\d+ public.job
\d+ "Seat"
\d+ names
\d+ log
\d+ log_?
\d+ missing
\pset null ''
\d+
\di
\di JOB*
\di missing
\x
\di owner_pkey
\d+ names
`)
	if !strings.Contains(output, "Referenced by:") {
		t.Errorf("the tables were not made:\n%s", output)
	}
}
