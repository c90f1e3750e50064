package explore

import (
	"strings"
	"testing"

	"lockstep/server/format/scenario"
)

func workers(setup, script, always string) string {
	return scenario.Fenced("lockstep setup", setup) + scenario.Fenced("lockstep worker", script) + scenario.Fenced("lockstep always", always)
}

const (
	seats     = "CREATE TABLE seat (n int PRIMARY KEY); CREATE TABLE sale (who text); INSERT INTO seat VALUES (0);"
	sellOnce  = "INSERT INTO sale SELECT 'x' WHERE NOT EXISTS (SELECT FROM sale)"
	soldOnce  = "SELECT count(*) = 1 FROM sale;"
	bothCount = "SELECT n = 2 FROM seat;"
)

// Each script is racy with the first filling and safe with the second.
func TestWhatPsqlAddsOrPutsTogetherIsSearched(t *testing.T) {
	for name, c := range map[string]struct{ script, racy, safe, always string }{
		"AUTOCOMMIT off":      {"\\set AUTOCOMMIT off\nSELECT n FROM seat @ \\gset\nUPDATE seat SET n = :n + 1;\nCOMMIT;", "", "FOR UPDATE", bothCount},
		"AUTOCOMMIT off late": {"SELECT 1;\n\\set AUTOCOMMIT off\n@" + sellOnce + ";\nCOMMIT;", "", "LOCK sale;\n", soldOnce},
		"ON_ERROR_ROLLBACK": {
			"\\set ON_ERROR_ROLLBACK on\nBEGIN;\nSELECT n FROM seat @ \\gset\nSELECT 1 / 0;\nUPDATE seat SET n = :n + 1;\nCOMMIT;",
			"", "FOR UPDATE", bothCount,
		},
		"a lock that an error frees": {
			"\\set ON_ERROR_ROLLBACK on\nBEGIN;\nSELECT pg_advisory_xact_lock(1), 1 / (@ + 0 * n) FROM seat;\n" + sellOnce + ";\nCOMMIT;",
			"0", "1", soldOnce,
		},
		"between the statements of gexec": {"SELECT @ FROM seat \\gexec", "'UPDATE seat SET n = ' || n + 1", "'UPDATE seat SET n = n + 1'", bothCount},
		"inside a statement of gexec":     {"SELECT @$$" + sellOnce + "$$, 'COMMIT' \\gexec", "", "'BEGIN', 'LOCK sale', ", soldOnce},
		"if inside a statement": {
			"BEGIN;\nSELECT n FROM seat\n\\if @\nFOR UPDATE\n\\endif\n\\gset\nUPDATE seat SET n = :n + 1;\nCOMMIT;", "false", "true", bothCount,
		},
		"a variable inside a variable": {
			"\\set lock '@'\n\\set read 'SELECT n FROM seat :lock'\nBEGIN;\n:read \\gset\nUPDATE seat SET n = :n + 1;\nCOMMIT;", "", "FOR UPDATE", bothCount,
		},
		"statements in a variable": {"\\set all 'SELECT 1; @" + strings.ReplaceAll(sellOnce, "'", "''") + "; COMMIT'\n:all;", "", "BEGIN; LOCK sale; ", soldOnce},
		"a leading comment":        {"@/* BEGIN; LOCK sale; */ " + sellOnce + ";\nCOMMIT;", "", "/* one */ BEGIN;\n/* two */ LOCK sale;\n", soldOnce},
	} {
		t.Run(name, func(t *testing.T) {
			for filling, holds := range map[string]bool{c.racy: false, c.safe: true} {
				s := parse(t, workers(seats, strings.ReplaceAll(c.script, "@", filling), c.always))
				report := must(Search(t.Context(), s, unbounded(1)))
				if !report.Complete || report.WrongSQL != nil || len(report.Undivided) > 0 || holds != (report.Claims[0].TrueIn == report.Orders) {
					t.Errorf("with %q: %s; %v; %v", filling, summary(report), report.WrongSQL, report.Undivided)
				}
			}
		})
	}
}

func TestTheClockCanMoveBetweenTheBeginOfAutocommitOffAndItsStatement(t *testing.T) {
	steps := "A> \\set AUTOCOMMIT off\nA> INSERT INTO lag SELECT clock_timestamp() - now();\nA> COMMIT;\nClock> \\advance 1h"
	s := parse(t, file("CREATE TABLE lag (by interval);", steps, "SELECT by < '1min' FROM lag;"))
	if report := must(Search(t.Context(), s, unbounded(1))); report.Claims[0].Witness == nil {
		t.Error(summary(report))
	}
}

func TestSQLThatChangesThePlanOfASearchIsNamed(t *testing.T) {
	for _, script := range []string{
		"SELECT 'BEGIN ISOLATION LEVEL SERIAL' || 'IZABLE' \\gexec",
		"SELECT 'DO $$ BEGIN UPDATE seat SET n = 1; END $$' \\gexec",
		"SELECT n FROM seat LIMIT 1 FOR UPDATE SKIP\n\\if true\nLOCKED\n\\endif\n;",
		"\\set level REPEAT ABLE\nBEGIN ISOLATION LEVEL :level READ;",
		"\\set 'ON_ERROR'_ROLLBACK on\nBEGIN;",
	} {
		report := must(Search(t.Context(), parse(t, workers(seats, script, "SELECT true;")), unbounded(1)))
		if len(report.Undivided) == 0 || !strings.Contains(report.Undivided[0].Reason, "did not allow for") {
			t.Errorf("%s: %v", script, report.Undivided)
		}
	}
}

func TestAChallengesWorkerCannotJoinItsStatementsAsItRuns(t *testing.T) {
	challenge := parse(t, scenario.Fenced("lockstep setup", seats)+scenario.Fenced("lockstep starter", "SELECT 1;")+
		scenario.Fenced("lockstep always", soldOnce)+scenario.Fenced("lockstep solution", "SELECT 2;"))
	s, fault := challenge.WithWorker(scenario.Worker{Text: "SELECT $$" + sellOnce + "; SELECT 1$$ \\gexec"})
	if fault != nil {
		t.Fatal(fault)
	}
	if wrong := must(Search(t.Context(), s, unbounded(1))).WrongSQL; wrong == nil || !strings.Contains(wrong.Message, "one at a time") {
		t.Errorf("got %v", wrong)
	}
}
