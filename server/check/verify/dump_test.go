package verify

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

func setup(body string) string { return scenario.Fenced("sql lockstep setup", body) }

func fileWith(t *testing.T, sql, markdown string) *scenario.File {
	t.Helper()
	folder := scenario.Folder{Reach: fstest.MapFS{"db/schema.sql": {Data: []byte(sql)}}, Dir: "."}
	file, fault := scenario.ParseIn(folder, []byte(markdown))
	if fault != nil {
		t.Fatal(fault)
	}
	return file
}

func mustPass(t *testing.T, v Verifier, s *scenario.Scenario) Result {
	t.Helper()
	result := must(v.Check(t.Context(), s))
	if result.Failure != nil || result.Skipped != "" {
		t.Fatalf("%+v %s", result.Failure, result.Skipped)
	}
	return result
}

// shopDigest changes with any value in the shop.
const shopDigest = `SELECT md5(concat((SELECT array_agg(p ORDER BY id) FROM parcel p), (SELECT array_agg(l) FROM lone l),
  (SELECT array_agg(o) FROM "Odd ""name""" o), (SELECT array_agg(e ORDER BY parcel) FROM shop.event e), (TABLE shop.total),
  (SELECT last_value FROM shop.ticket), obj_description('parcel'::regclass), lo_get(7001), shop.twice(2))) AS digest;`

func TestWhatPgDumpWritesIsASetup(t *testing.T) {
	trusted := must(sandbox.NewPool(t.Context(), sandbox.Options{Bin: sandboxtest.Pool.Bin, Offline: true, Superuser: true}))
	defer trusted.Close()
	box := must(trusted.Take(t.Context()))
	defer box.Close()
	must(box.Observer.Exec(t.Context(), "SET search_path = public;"+string(must(os.ReadFile("testdata/dumps/shop.sql")))))
	var digest string
	must(0, box.Observer.QueryRow(t.Context(), shopDigest).Scan(&digest))
	host := must(box.SessionConfig(sandbox.Database, "")).Host
	dump := func(flags ...string) string {
		flags = append(flags, "--host", host, "--username", "learner", sandbox.Database)
		return string(must(exec.CommandContext(t.Context(), filepath.Join(box.Bin, "pg_dump"), flags...).Output()))
	}
	checks := steps(scenario.StepText("A", shopDigest) + "\ndigest\n---\n" + digest + "\n(1 row)\n" +
		"A> INSERT INTO parcel (email) VALUES ('B@X') RETURNING id, email = 'b@x' AS same;\nid | same\n---+---\n5 | t\n(1 row)\n\nINSERT 0 1\n" +
		"A> SELECT count(*) AS n FROM shop.event, nothing;\nn\n---\n5\n(1 row)")
	including := setup("\\i db/schema.sql\nINSERT INTO nothing VALUES (1);") + checks
	plain := dump()

	t.Run("included", func(t *testing.T) {
		want := []string{
			"owners, so that the sessions' role owns what was theirs: shop_owner, lockstep_observer, postgres, Shop App",
			"extensions that need a superuser: pg_buffercache, pgstattuple",
			"grants and policies for roles that do not exist here: auditor, Shop App",
			"row security for the sessions, which as owners are exempt unless it is forced: parcel",
			"replication that needs a superuser: everything",
			"rights on the objects of those extensions",
			"the default privileges of other roles: shop_owner",
		}
		file := fileWith(t, plain, including)
		got := mustPass(t, verifier(), file.Scenarios[0]).PassedOver
		if !slices.EqualFunc(got, want, sameWords) {
			t.Errorf("passed over\n%s", strings.Join(got, "\n"))
		}
		for _, text := range []string{file.Standalone(), file.Scenarios[0].SetupBlock() + checks} {
			if again := mustPass(t, verifier(), parse(t, text)).PassedOver; !slices.Equal(again, got) {
				t.Errorf("with the SQL put in, it passed over\n%s", strings.Join(again, "\n"))
			}
		}
	})
	t.Run("pasted, with --create and --clean", func(t *testing.T) {
		text := setup(dump("--create", "--clean")+"INSERT INTO nothing VALUES (1);") + checks + steps("A> SHOW work_mem;\nwork_mem\n---\n7MB\n(1 row)")
		mustPass(t, verifier(), parse(t, text))
	})
	for _, flags := range []string{"--clean --inserts", "--clean --if-exists --use-set-session-authorization --quote-all-identifiers"} {
		t.Run(flags, func(t *testing.T) {
			mustPass(t, verifier(), fileWith(t, dump(strings.Fields(flags)...), including).Scenarios[0])
		})
	}
	t.Run("an extension that a step uses", func(t *testing.T) {
		s := fileWith(t, plain, setup(`\i db/schema.sql`)+steps("A> SELECT count(*) > 0 FROM pg_buffercache;")).Scenarios[0]
		failure := must(verifier().Check(t.Context(), s)).Failure
		if failure == nil || !strings.Contains(failure.Message, `extension "pg_buffercache"; `+run.SuperuserAdvice) {
			t.Errorf("got %v", failure)
		}
		mustPass(t, Verifier{Pool: trusted, Deadline: DefaultDeadline}, s)
	})
	t.Run("roles that the setup makes keep their rights", func(t *testing.T) {
		text := setup("CREATE ROLE auditor;\n\\i db/schema.sql") + steps("A> SET ROLE auditor;\nA> SELECT FROM parcel;\n"+
			"A> TABLE lone;\nERROR:  42501: permission denied for table lone")
		forAuditor := strings.NewReplacer(`TO auditor, "Shop App"`, "TO auditor", `TO "Shop App", auditor`, "TO auditor").Replace(plain)
		mustPass(t, Verifier{Pool: trusted, Deadline: DefaultDeadline}, fileWith(t, forAuditor, text).Scenarios[0])
	})
}

// sameWords leaves the order of names to pg_dump.
func sameWords(a, b string) bool {
	words := func(line string) []string {
		return slices.Sorted(strings.FieldsSeq(strings.ReplaceAll(line, ",", "")))
	}
	return slices.Equal(words(a), words(b))
}

const dumped = "SELECT pg_catalog.set_config('search_path', '', false);\nCREATE TABLE public.t (n int, word text);\n"

func TestWhatMustNotBePassedOverFailsWithItsLine(t *testing.T) {
	const table = "CREATE TABLE t (n int);\n"
	for _, c := range []struct{ sql, want string }{
		{table + "ALTER TABLE t OWNER TO nobody;", `db/schema.sql:2: setup failed: ERROR:  42704: role "nobody" does not exist`},
		{table + "GRANT SELECT ON t TO nobody;", `db/schema.sql:2: setup failed: ERROR:  42704`},
		{"SET no_such_setting = 0;", `db/schema.sql:1: setup failed: ERROR:  42704`},
		{"\n\nCREATE TABLE t (\n  n int,\n  m itn\n);", `db/schema.sql:5: setup failed: ERROR:  42704: type "itn" does not exist`},
		{"CREATE ROLE app;", "permission denied to create role; " + run.SuperuserAdvice},
		{dumped + "GRANT SELECT ON public.t TO nobody, lockstep_worker;", `db/schema.sql:3: setup failed: ERROR:  42704`},
		{dumped + "GRANT SELECT ON public.typo TO learner;", `db/schema.sql:3: setup failed: ERROR:  42P01`},
		{dumped + "CREATE POLICY p ON public.t AS RESTRICTIVE TO nobody, learner USING (false);", `db/schema.sql:3: setup failed: ERROR:  42704`},
		{dumped + "DROP TABLE public.typo;", `db/schema.sql:3: setup failed: ERROR:  42P01`},
		{dumped + "-- PostgreSQL database dump complete\nGRANT SELECT ON t TO nobody;", `db/schema.sql:4: setup failed: ERROR:  42704`},
		{dumped + "INSERT INTO t VALUES (1);", "put RESET search_path; before your own statements"},
		{dumped + "COPY public.t (n, word) FROM stdin;\n1\ta\nx\tb\n\\.", `db/schema.sql:5: setup failed: ERROR:  22P02`},
		{dumped + "COPY public.t (n, word) FROM stdin;\n1   a\n\\.", "turned tabs into spaces"},
		{dumped + "COPY public.typo FROM stdin;\n" + strings.Repeat("1\ta\n", 1<<18) + "\\.", `db/schema.sql:3: setup failed: ERROR:  42P01`},
		{dumped + "CREATE EXTENSION no_such WITH SCHEMA public;\nCREATE TABLE public.u (v public.thing);", "not installed here (no_such)"},
	} {
		s := fileWith(t, c.sql, setup("-- The schema\n\\i db/schema.sql")+steps("A> SELECT 1;")).Scenarios[0]
		if failure := must(verifier().Check(t.Context(), s)).Failure; failure == nil || failure.Line != 3 || !strings.Contains(failure.Message, c.want) {
			t.Errorf("%.200s\ngave %v, want %s", c.sql, failure, c.want)
		}
	}
}

func TestADumpInsideATransactionLosesNothing(t *testing.T) {
	sql := dumped + "SET no_such_setting = 0;\nALTER TABLE public.t OWNER TO nobody;\nCOPY public.t FROM stdin;\n1\ta\n\\.\n"
	text := setup("BEGIN;\n\\i db/schema.sql\nINSERT INTO t VALUES (2);\nCOMMIT;") + steps("A> SELECT sum(n) FROM t;\nsum\n---\n3\n(1 row)")
	got := mustPass(t, verifier(), fileWith(t, sql, text).Scenarios[0]).PassedOver
	if len(got) != 2 || got[0] != "settings that this PostgreSQL lacks: no_such_setting" {
		t.Errorf("passed over %q", got)
	}
}

func TestASearchPathThatWasPutIntoADumpStays(t *testing.T) {
	sql := dumped + "CREATE SCHEMA shop;\nSET search_path = shop;\n-- PostgreSQL database dump complete\nCREATE TABLE mine ();"
	mustPass(t, verifier(), parse(t, setup(sql)+steps("A> TABLE shop.mine;")))
}

func TestAStepThatNeedsASuperuserSaysSo(t *testing.T) {
	for step, want := range map[string]bool{"A> CREATE ROLE app;": true, "A> SELECT 1 / 0;": false} {
		failure := must(verifier().Check(t.Context(), parse(t, steps(step)))).Failure
		if failure == nil || strings.Contains(failure.Message, "--superuser") != want {
			t.Errorf("%s gave %v", step, failure)
		}
	}
}

func TestASearchSeesTheRowsOfAnIncludedFile(t *testing.T) {
	sql := dumped + "COPY public.t (n, word) FROM stdin;\n0\tit's\n0\tB\n\\.\nALTER TABLE public.t OWNER TO nobody;\n"
	// Only the rows tell A from B, so a search that took them for alike would try one order too few.
	for _, name := range []string{"A", "B"} {
		text := setup(`\i db/schema.sql`+"\nCREATE TABLE won (word text, one int UNIQUE);") +
			scenario.Fenced("sql lockstep worker", "INSERT INTO won VALUES (:'me', 1) ON CONFLICT DO NOTHING;") +
			scenario.Fenced("sql lockstep always", "SELECT count(*) = 1 FROM won JOIN t USING (word);")
		s := fileWith(t, strings.Replace(sql, "\tB", "\t"+name, 1), text).Scenarios[0]
		if failure := must(verifier().Check(t.Context(), s)).Failure; failure == nil || !strings.Contains(failure.Detail, "0\t"+name+"\n\\.") {
			t.Errorf("for %s: %+v", name, failure)
		}
	}
}
