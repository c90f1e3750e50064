package httpd

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gorilla/websocket"

	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/site/library"
)

func tourOnly() *library.Library { return succeed(library.Open("../../scenarios/advisory/tour.md")) }

func TestEveryScenarioPlaysToItsEnd(t *testing.T) {
	for _, files := range []*library.Library{course(), succeed(library.Open("../testdata/cases/pass"))} {
		address, _ := listen(t, files)
		for _, entry := range files.Entries() {
			for part, s := range entry.File.Scenarios {
				if s.Requires > sandboxtest.Pool.Major {
					continue
				}
				t.Run(entry.ID, func(t *testing.T) {
					t.Parallel()
					query := fmt.Sprintf("tables=1&scenario=%s&part=%d", entry.ID, part+1)
					if s.Challenge != nil {
						c := search(t, address, query, frame{"worker": s.Challenge.Solution.Text})
						c.expect(c.until("explored").last("explored")["holds"], "true")
						return
					}
					c := connect(t, address, query)
					c.expect(
						c.until("ready").last("ready").text("version", "steps"),
						fmt.Sprintf("%q %d", sandboxtest.Pool.Version, len(s.Steps)),
					)
					for i, step := range s.Steps {
						checked := c.step().last("checked")
						if checked["matches"] != true {
							t.Fatalf("line %d gave\n%s", step.Line, checked["output"])
						}
						if prediction := s.PredictionAt(
							i,
						); prediction != nil &&
							!prediction.Choices[int(checked["choice"].(float64))].Right {
							t.Errorf("line %d: a wrong choice came true", prediction.Line)
						}
					}
				})
			}
		}
	}
}

func TestTwentyFiveLearnersSeeOnlyTheirOwnLocks(t *testing.T) {
	address, _ := listen(t, tourOnly())
	var learners []*client
	for range 25 {
		learners = append(learners, connect(t, address, "scenario=tour"))
	}
	for i, c := range learners {
		c.until("ready")
		c.send("Own", fmt.Sprintf("SELECT pg_advisory_lock(%d)", 1000+i))
	}
	for range tourOnly().Entries()[0].File.Scenarios[0].Steps {
		for _, c := range learners {
			c.op(frame{"op": "step"})
		}
		for _, c := range learners {
			c.expect(c.until("settled").last("checked")["matches"], "true")
		}
	}
	for i, c := range learners {
		seen := c.send("Own", "SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND objid >= 1000")
		c.expect(seen.last("result").text("rows"), fmt.Sprintf(`[["%d"]]`, 1000+i))
	}
}

func TestAWaitNamesItsLockAndEndsWithAResume(t *testing.T) {
	c := playground(t)
	c.expect(
		c.send("A", "CREATE TABLE job (id int); INSERT INTO job VALUES (1)").last("result").text("columns", "rows", "tag"),
		`[] [] "INSERT 0 1"`,
	)
	for _, lock := range []struct{ sql, want string }{
		{"SELECT pg_advisory_xact_lock(-7)", `"advisory" "advisory lock -7" null`},
		{"SELECT pg_advisory_xact_lock(9223372036854775807)", `"advisory" "advisory lock 9223372036854775807" null`},
		{"SELECT pg_advisory_xact_lock(-1, 17)", `"advisory" "advisory lock (-1, 17)" null`},
		{"TRUNCATE job; INSERT INTO job VALUES (1)", `"table" "table job" null`},
		{"UPDATE job SET id = 2", `"transaction" "A's transaction" "job"`},
	} {
		c.send("A", "BEGIN; "+lock.sql)
		waited := c.send("B", lock.sql)
		target := frame(waited.last("waiting")["lock"].(map[string]any))
		c.expect(waited.last("waiting").text("session", "blockers"), `"B" ["A"]`)
		c.expect(target.text("kind", "label", "row"), lock.want)
		contested := frame(waited.last("locks")["locks"].([]any)[0].(map[string]any))
		c.expect(
			contested.text("id")+contested.text("waiters"),
			target.text("id")+`[{"mode":`+waited.last("waiting").text("mode")+`,"session":"B"}]`,
		)
		c.op(frame{"op": "send", "session": "B", "sql": "SELECT 1"})
		c.expect(c.until("refused").last("refused")["message"], `B is still waiting, and can take only \wait or \cancel`)
		c.expect(c.send("A", "COMMIT").last("resumed").text("session", "turn"), waited.last("waiting").text("session", "turn"))
	}
}

func TestADeadlockCarriesItsCycleAndAbortsTheVictim(t *testing.T) {
	c := playground(t)
	c.send("A", "BEGIN; SELECT pg_advisory_xact_lock(1)")
	c.send("B", "BEGIN; SELECT pg_advisory_xact_lock(2); SELECT pg_advisory_xact_lock(1)")
	closed := c.send("A", "SELECT pg_advisory_xact_lock(2)")
	c.expect(closed.last("error").text("session", "code", "cycle"), `"A" "40P01" ["A","B"]`)
	c.expect(frame(closed.last("sessions")["sessions"].([]any)[0].(map[string]any)).text("state", "transaction"), `"idle" "aborted"`)
}

func TestALongStatementHoldsUpNobody(t *testing.T) {
	c := playground(t)
	c.op(frame{"op": "send", "session": "Slow", "sql": "SELECT pg_sleep(600)"})
	c.op(frame{"op": "send", "session": "A", "sql": "SELECT pg_advisory_lock(1); SELECT 2"})
	c.op(frame{"op": "send", "session": "B", "sql": "SELECT pg_advisory_lock(1)"})
	read := c.until("waiting")
	c.expect(read.last("waiting").text("session", "blockers"), `"B" ["A"]`)
	c.expect(len(read.ofType("result")), "2")
	c.expect(c.send("Slow", `\cancel`).last("error").text("session", "code"), `"Slow" "57014"`)
}

func TestWhatHappensByItselfArrivesByItself(t *testing.T) {
	c := playground(t)
	c.send("A", "SELECT pg_advisory_lock(1)")
	c.send("B", "SET lock_timeout = '500ms'; SELECT pg_advisory_lock(1)")
	c.expect(c.until("error").last("error").text("session", "code"), `"B" "55P03"`)
	c.send("A", "SET idle_session_timeout = '500ms'")
	c.expect(c.until("error").last("error").text("session", "severity", "turn"), `"A" "FATAL" 0`)
	c.expect(c.send("A", "SELECT 1").last("skipped").text("reason"), `"lost"`)
	c.expect(c.send("A", "SELECT 1").last("result").text("rows"), `[["1"]]`)
}

func TestTextForAWaitingSessionIsQueuedAndCanBeRemoved(t *testing.T) {
	c := playground(t)
	c.send("A", "SELECT pg_advisory_lock(1)")
	queued := c.send("B", "SELECT pg_advisory_lock(1);\r\nSELECT 'dropped';\r\nSELECT 'kept'").last("queue")["queue"].([]any)
	c.op(frame{"op": "unqueue", "id": queued[0].(map[string]any)["id"]})
	c.until("queue")
	released := c.send("A", "SELECT pg_advisory_unlock(1)")
	c.expect(released.last("result").text("rows")+released.last("queue").text("queue"), `[["kept"]][]`)
	c.expect(len(released.ofType("statement")), "2")
}

func TestTablesAreReadAgainAfterEveryWayOfCommitting(t *testing.T) {
	c := playground(t)
	rowsAfter := func(session, sql string) string {
		return frame(c.send(session, sql).last("tables")["tables"].([]any)[0].(map[string]any)).text("rows", "stale")
	}
	c.expect(rowsAfter("A", "CREATE TABLE t AS SELECT 1 AS n"), `[["1"]] null`)
	c.send("A", "BEGIN; SAVEPOINT s; UPDATE t SET n = 2; RELEASE s")
	c.expect(rowsAfter("B", "INSERT INTO t VALUES (5)"), `[["1"],["5"]] null`)
	c.expect(rowsAfter("A", "COMMIT"), `[["2"],["5"]] null`) // it is not the newest transaction
	c.send("A", "BEGIN; DELETE FROM t WHERE n = 5; PREPARE TRANSACTION 'p'")
	c.send("A", `\restart`)
	c.expect(rowsAfter("C", "COMMIT PREPARED 'p'"), `[["2"]] null`)
	c.expect(rowsAfter("C", "BEGIN; LOCK t"), `[["2"]] "locked"`)
	c.expect(rowsAfter("C", "ROLLBACK"), `[["2"]] null`)
}

func TestTablesShowCommittedRowsAndRunNoneOfTheLearnersCode(t *testing.T) {
	c := playground(t)
	rowsAfter := func(sql string) string {
		return frame(c.send("A", sql).last("tables")["tables"].([]any)[0].(map[string]any)).text("rows", "stale")
	}
	c.expect(
		rowsAfter("CREATE TABLE t (n int, note text); INSERT INTO t VALUES (10, NULL), (9, E'a\\t\\\\N')"),
		`[["9","a\t\\N"],["10",null]] null`,
	)
	c.expect(c.send("A", "BEGIN; DELETE FROM t WHERE n = 9").last("tables"), "map[]")
	c.expect(rowsAfter("COMMIT"), `[["10",null]] null`)
	c.expect(rowsAfter("BEGIN; TRUNCATE t"), `[["10",null]] "locked"`)
	c.expect(rowsAfter("COMMIT"), `[] null`)
	c.expect(
		rowsAfter(
			"CREATE SEQUENCE calls; INSERT INTO t VALUES (1); CREATE POLICY spy ON t USING (nextval('calls') > 0); "+
				"ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
		),
		`[] "unreadable"`,
	)
	c.expect(c.send("A", "SELECT is_called FROM calls").last("result").text("rows"), `[["f"]]`)
}

func TestAStepOutOfOrderIsContrastedWithTheLesson(t *testing.T) {
	address, _ := listen(t, succeed(library.Open("../testdata/cases/pass/wait-and-resume.md")))
	c := connect(t, address, "scenario=wait-and-resume")
	c.op(frame{"op": "step", "session": "B"})
	c.expect(c.until("settled").last("checked").text("step", "lesson", "yours"), `1 "false" "true"`)
	c.expect(c.step().last("checked").text("step", "lesson", "yours"), `0 "done" "waits for B"`)
	c.op(frame{"op": "reset"})
	c.until("ready")
	c.expect(c.step().last("checked").text("turn", "step", "matches"), `1 0 true`)
}

func TestAnyRunBecomesMarkdownThatVerifies(t *testing.T) {
	c := playground(t)
	c.op(
		frame{
			"op": "load",
			"markdown": "---\nlockstep: {sessions: {A: 'x: y'}, databases: [b]}\n---\n```lockstep setup\n" +
				"CREATE TABLE t (n int) -- one\n```\n```lockstep\nA> TABLE t;\n```",
		},
	)
	c.until("ready")
	c.step()
	c.send("A", "SELECT clock_timestamp() AS at, '\n```\nB> x' AS awkward -- why")
	c.send("A", "SELECT 1 WHERE 2\nn> 1")
	c.send("A", "\\endif\n\\if true\nSELECT pg_advisory_lock($1) \\bind 1")
	c.send("B", "SET lock_timeout = '500ms'; SELECT pg_advisory_lock(1)")
	c.until("error")
	c.send("B", "RESET lock_timeout; SELECT pg_advisory_lock(1)")
	c.op(frame{"op": "send", "session": "C", "sql": "SELECT pg_sleep(600)"})
	c.op(frame{"op": "markdown"})
	answer := c.until("markdown").last("markdown")
	c.expect(answer["problem"], "<nil>")
	for _, want := range []string{
		"A: 'x: y'",
		"CREATE TABLE t (n int); -- one",
		" ... ",
		"B> \\wait\nERROR:  55P03",
		"B> \\cancel\nERROR:  57014",
		"A> \\endif\n````",
		"C> SELECT pg_sleep(600); \\background\n-- C keeps running",
		"A closing `\\cancel` was added, since the last statement of C",
	} {
		if !strings.Contains(answer["text"].(string), want) {
			t.Errorf("no %q in\n%s", want, answer["text"])
		}
	}
}

func TestMalformedFramesAreRefusedAndTheRunGoesOn(t *testing.T) {
	c := playground(t)
	for text, want := range map[string]string{
		`step`:                        "a frame is one JSON object",
		`[]`:                          "a frame is one JSON object",
		"{\"op\": \"\xff\"}":          "a frame is one JSON object",
		`{"op": 1}`:                   "the field op cannot be a JSON number",
		`{"op": "dance"}`:             `unknown op "dance"`,
		`{"op": "step"}`:              "there is no step left",
		`{"op": "send", "sql": "x;"}`: "send needs a session",
		`{"op": "send", "session": "A", "sql": "-- hm"}`:          "there is nothing to send",
		`{"op": "send", "session": "A", "sql": "SELECT 'x"}`:      "the quote ' is never closed",
		`{"op": "send", "session": "A", "sql": "\\! ls"}`:         `unknown command \!`,
		`{"op": "send", "session": "A", "sql": "\u0000"}`:         "PostgreSQL cannot take a NUL",
		`{"op": "load", "markdown": "# Nothing"}`:                 "there is no scenario here",
		`{"op": "load", "markdown": "~~~lockstep setup\nx\n~~~"}`: "setup failed: ERROR:  42601",
		strings.Repeat(" ", maxFrameBytes+1):                      "a frame is at most 2 MiB",
	} {
		c.write(text)
		if got := c.until("refused").last("refused"); !strings.HasPrefix(got["message"].(string), want) || got["fatal"] != nil {
			t.Errorf("%.80q: got %v", text, got)
		}
	}
	c.expect(c.send("A", "SELEC 1").last("error").text("code", "position", "query"), `"42601" 1 "SELEC 1"`)
	for _, name := range strings.Split("BCDEFGH", "") {
		c.send(name, `\echo here`)
	}
	c.op(frame{"op": "send", "session": "I", "sql": "SELECT 1", "queue": true})
	c.expect(c.until("refused").last("refused")["message"], "there are 8 sessions already; use one of them")
}

func TestARunEndsWithItsReason(t *testing.T) {
	address, _ := listen(t, tourOnly())
	c := connect(t, address, "scenario=../nowhere")
	c.expect(c.until("refused").last("refused").text("message", "fatal"), `"there is no scenario \"../nowhere\"" true`)

	c = connect(t, address, "")
	pid := c.send("A", "SELECT 1").last("sessions")["sessions"].([]any)[0].(map[string]any)["pid"].(float64)
	if err := syscall.Kill(int(pid), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	c.expect(c.until("refused").last("refused").text("message", "fatal"), `"the PostgreSQL server stopped" true`)
}

func TestOnlyRunningTakesASandbox(t *testing.T) {
	address, s := listen(t, tourOnly())
	succeed(s.verdicts.Await(t.Context(), tourOnly().Find("tour"), 1))
	started := sandboxtest.Pool.Started()
	for _, path := range []string{"/", "/s/tour", "/healthz"} {
		if status := get(t, address, path, address); status != http.StatusOK || sandboxtest.Pool.Started() != started {
			t.Errorf("%s gave %d and started %d servers", path, status, sandboxtest.Pool.Started()-started)
		}
	}
	c := connect(t, address, "scenario=tour")
	c.send("A", "SELECT pg_advisory_lock(1)")
	c.send("B", "SELECT pg_advisory_lock(1)")
	c.expect(sandboxtest.Pool.InUse(), "1")
	c.conn.Close()
	sandboxtest.Eventually(t, "the sandbox is given back", func() bool { return sandboxtest.Pool.InUse() == 0 })
}

func get(t *testing.T, address, path, host string) int {
	t.Helper()
	request := succeed(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil))
	request.Host, request.Close = host, true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode
}

func TestForeignHostsAndOriginsAreTurnedAway(t *testing.T) {
	address, _ := listen(t, &library.Library{})
	allowed := []string{"localhost:8080", "[::1]:8080", "Training.example"}
	for _, host := range append(allowed, "rebound.example", "localhost.rebound.example") {
		if status := get(t, address, "/", host); (status == http.StatusOK) != slices.Contains(allowed, host) {
			t.Errorf("Host %s gave %d", host, status)
		}
	}
	for _, header := range []http.Header{
		{"Origin": {"http://other.example"}},
		{"Origin": {"http://rebound.example"}, "Host": {"rebound.example"}},
	} {
		_, response, err := websocket.DefaultDialer.Dial("ws://"+address+"/ws", header)
		response.Body.Close()
		if err == nil || response.StatusCode != http.StatusForbidden {
			t.Errorf("%v gave %s", header, response.Status)
		}
	}
}
