package live

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"lockstep/server/check/explore"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/protocol"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

// client drives Serve with no socket between.
type client struct {
	*testing.T
	ops    chan protocol.Op
	frames chan protocol.Frame
	log    []protocol.Move
	// printed is the last text of each turn.
	printed map[int]string
}

func serve(t *testing.T, markdown string) *client {
	t.Parallel()
	return serveAgain(t, markdown)
}

func serveAgain(t *testing.T, markdown string) *client {
	s, err := Options{}.pick(context.Background(), markdown, 1)
	if err != nil {
		t.Fatal(err)
	}
	c := &client{T: t, ops: make(chan protocol.Op, 10), frames: make(chan protocol.Frame, 10_000), printed: map[int]string{}}
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		done <- Serve(ctx, Options{Pool: sandboxtest.Pool, Scenario: s, Send: func(frame protocol.Frame) { c.frames <- frame }}, c.ops)
	}()
	t.Cleanup(func() {
		stop()
		<-done
	})
	until[protocol.Ready](c)
	return c
}

func until[F protocol.Frame](c *client) F {
	c.Helper()
	for deadline := time.After(time.Minute); ; {
		select {
		case frame := <-c.frames:
			switch f := frame.(type) {
			case protocol.Moved:
				c.log = append(c.log, f.Move)
			case protocol.Printed:
				c.printed[f.Turn] = f.Text
			}
			if wanted, ok := frame.(F); ok {
				return wanted
			} else if refused, ok := frame.(protocol.Refused); ok {
				c.Fatal(refused)
			}
		case <-deadline:
			c.Fatalf("no %T came", *new(F))
		}
	}
}

func (c *client) do(text string) { c.ops <- protocol.DecodeOp([]byte(text)) }

// send returns once the statement has begun or is queued.
func (c *client) send(session, sql string) {
	c.Helper()
	c.ops <- protocol.Op{Op: "send", ID: new(1), Session: session, SQL: sql, Queue: true}
	until[protocol.Done](c)
}

func (c *client) settle(session, sql string) {
	c.Helper()
	c.send(session, sql)
	until[protocol.Settled](c)
}

func (c *client) copyHas(wants ...string) protocol.Markdown {
	c.Helper()
	c.do(`{"op": "markdown"}`)
	copied := until[protocol.Markdown](c)
	if copied.Problem != "" {
		c.Errorf("%s, in\n%s", copied.Problem, copied.Text)
	}
	for _, want := range wants {
		if !strings.Contains(copied.Text, want) {
			c.Errorf("no %q in\n%s", want, copied.Text)
		}
	}
	return copied
}

var counter = scenario.Fenced("lockstep setup", "CREATE TABLE t AS SELECT 1 AS n;")

func TestACopyAndAReplayLeaveRunningWhatWasLeftRunning(t *testing.T) {
	c := serve(t, counter)
	c.send("A", "UPDATE t SET n = n + 1 RETURNING n, pg_sleep(4)")
	c.send("B", "SELECT n FROM t")
	c.settle("B", "UPDATE t SET n = n * 10 RETURNING n")
	copied := c.copyHas("pg_sleep(4); \\background\n-- A keeps running", " 1\n(1 row)", "-- B waits for A", "A> \\wait\n", " 20\n")
	if notes := strings.Join(copied.Notes, " "); !strings.Contains(notes, "`\\background` was added") || !strings.Contains(notes, "`\\wait` was added") {
		t.Errorf("the notes are %q", notes)
	}

	again := serveAgain(t, counter)
	moves, _ := json.Marshal(c.log)
	again.do(`{"op": "replay", "id": 5, "moves": ` + string(moves) + `}`)
	if done := until[protocol.Done](again); done.ID != 5 {
		t.Errorf("got %v", done)
	}
	for turn, want := range c.printed {
		if got := again.printed[turn]; got != want {
			t.Errorf("turn %d was\n%s\nand is now\n%s", turn, want, got)
		}
	}
}

func TestAStatementLeftRunningAnswersBeforeTheOneThatItWakes(t *testing.T) {
	c := serve(t, counter)
	c.settle("B", "SELECT 1")
	c.settle("A", "SELECT pg_advisory_lock(1)")
	// The last sleep stands for the moment between a backend's release and its answer.
	c.send("A", "SELECT pg_sleep(3), pg_advisory_unlock(1), pg_sleep(0.005)")
	c.send("B", "SELECT pg_advisory_lock(1)")
	until[protocol.Waiting](c)
	if first, second := until[protocol.Result](c), until[protocol.Result](c); first.Session != "A" || second.Session != "B" {
		t.Errorf("%s answered before %s", first.Session, second.Session)
	}
}

func TestACopyKeepsTheFatalOfAnIdleTimeout(t *testing.T) {
	c := serve(t, "")
	c.settle("A", "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '500ms';")
	until[protocol.Error](c)
	c.settle("A", "SELECT 'unsent'")
	c.settle("A", "SELECT 'anew' AS v")
	c.copyHas("A> \\wait disconnect\nFATAL:  25P03", "'unsent';\n-- not sent: the connection was lost", " anew\n")
}

func TestACopySaysWhatItAddedAndLeftOut(t *testing.T) {
	c := serve(t, "")
	c.settle("A", "SELECT pg_advisory_lock(1)")
	c.settle("B", "SELECT pg_advisory_lock(1)")
	c.settle("B", "SELECT 'queued'")
	notes := strings.Join(c.copyHas("B> \\cancel\nERROR:  57014").Notes, " ")
	if !strings.Contains(notes, "A closing `\\cancel` was added") || !strings.Contains(notes, "still queued") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestACopyThatDiffersFromTheRunSaysSo(t *testing.T) {
	// A copy runs its steps without the pause that this person makes.
	c := serve(t, "")
	c.settle("A", "SELECT clock_timestamp() AS began \\gset")
	began := time.Now()
	sandboxtest.Eventually(t, "two seconds have passed", func() bool { return time.Since(began) > 2*time.Second })
	c.settle("A", "SELECT clock_timestamp() > :'began'::timestamptz + '2 s' AS is_late")
	c.do(`{"op": "markdown"}`)
	if problem := until[protocol.Markdown](c).Problem; !strings.Contains(problem, "(the run: true; the copy: false)") {
		t.Errorf("the problem is %q", problem)
	}
}

func TestACopyCoversTheDate(t *testing.T) {
	c := serve(t, counter)
	c.settle("A", "SELECT n, now()::date FROM t")
	c.copyHas(" n |    now\n", " 1 | ...\n")
}

func TestCopyingHoldsUpNothing(t *testing.T) {
	c := serve(t, "")
	c.settle("A", "SELECT pg_advisory_lock(1), pg_sleep(3)")
	c.settle("B", "SELECT pg_advisory_lock(1)")
	c.do(`{"op": "markdown", "id": 2}`)
	c.settle("B", `\cancel`)
	// until passes over what it does not want, so the copy came after the cancel had settled.
	if copied := until[protocol.Markdown](c); *copied.ID != 2 || !strings.Contains(c.printed[2], "57014") {
		t.Errorf("got %+v, and %q", copied, c.printed[2])
	}
}

func TestAReplayQueuesAgainWhatWasQueued(t *testing.T) {
	c := serve(t, scenario.Fenced("lockstep", "A> SELECT pg_advisory_lock(1);\nB> SELECT pg_advisory_lock(1);"))
	c.do(`{"op": "replay", "moves": ["A", {"session": "B"}], "queued": [{"id": 7, "session": "B", "sql": "SELECT 'later';"}]}`)
	if queue := until[protocol.Queue](c).Queue; len(queue) != 1 || queue[0].ID != 7 {
		t.Errorf("got %v", queue)
	}
	c.settle("A", `\quit`)
	if !strings.Contains(c.printed[4], "later") {
		t.Errorf("got %v", c.printed)
	}
}

func TestAStepInTheBackgroundSettlesWhileItRuns(t *testing.T) {
	const steps = "A> SELECT pg_sleep(600); \\background\n-- A keeps running\nB> SELECT 1;\nA> \\cancel\nERROR:  57014: ..."
	c := serve(t, scenario.Fenced("lockstep", steps))
	for range 3 {
		c.do(`{"op": "step"}`)
		if checked := until[protocol.Checked](c); !checked.Matches {
			t.Errorf("got %+v", checked)
		}
		until[protocol.Settled](c)
	}
}

func TestEachAnswerCarriesItsOpsID(t *testing.T) {
	c := serve(t, "")
	for _, op := range []string{
		`"op": "step"`, `"op": "dance"`, `"op": "send", "sql": 1`, `"op": "markdown"`, `"op": "unqueue", "entry": 9`,
		`"op": "replay", "moves": ["Z"]`, `"op": "replay", "moves": [{"session": "A", "sql": "SELECT '"}]`,
	} {
		c.do(`{"id": 41, ` + op + `}`)
		if refused := until[protocol.Refused](c); refused.ID == nil || *refused.ID != 41 {
			t.Errorf("%s: got %+v", op, refused)
		}
	}
	c.do(`{"id": 1, "op": "replay", "moves": [{"session": "A", "sql": "SELECT pg_sleep(600)"}, {"session": "B", "sql": "SELECT 1"}]}`)
	until[protocol.Statement](c)
	c.do(`{"id": 2, "op": "reset"}`)
	if refused := until[protocol.Refused](c); *refused.ID != 1 || until[protocol.Done](c).ID != 2 {
		t.Errorf("got %+v", refused)
	}
}

func TestSlowMotionBringsARunToAServerWithGates(t *testing.T) {
	c := serve(t, counter+scenario.Fenced("lockstep", "A> BEGIN;\nA> UPDATE t SET n = 2;\nUPDATE 1\nA> COMMIT;"))
	c.do(`{"op": "step"}`)
	c.settle("B", "SELECT pg_advisory_lock(1)")
	c.settle("C", "SELECT pg_advisory_lock(1)")
	c.send("C", "SELECT 'queued'")
	c.do(`{"op": "step", "pause": "1"}`)
	if !until[protocol.Ready](c).Repeats {
		t.Error("ready does not say that the run is repeated")
	}
	c.log = nil
	if queue := until[protocol.Queue](c).Queue; len(queue) != 1 || len(c.log) != 3 {
		t.Errorf("it came back with %v, after %v", queue, c.log)
	}
	until[protocol.CaughtUp](c)
	if paused := until[protocol.Paused](c); paused.Text != "about to write a row of t" {
		t.Error(paused)
	}
	c.do(`{"op": "send", "session": "A", "sql": "\\continue"}`)
	if checked := until[protocol.Checked](c); checked.Step != 1 || !checked.Matches {
		t.Errorf("%+v", checked)
	}
	c.copyHas("UPDATE t SET n = 2; \\pause\n-- A pauses: about to write a row of t", "A> \\continue\nUPDATE 1")
}

const variedChallenge = "```lockstep setup\nCREATE TABLE t (n int); GRANT SELECT, INSERT ON t TO lockstep_worker;\n```\n" +
	"```lockstep starter\nINSERT INTO t SELECT 1 WHERE NOT EXISTS (TABLE t);\n```\n" +
	"```lockstep variant\n-- It is there\nINSERT INTO t VALUES (1);\nA> \\set unused 1\n```\n" +
	"```lockstep always\nSELECT count(*) = 1 FROM t;\n```\n```lockstep solution\nSELECT;\n```\n"

func searchFor(t *testing.T, op protocol.Op) (verdict protocol.Explored, orders []protocol.Order) {
	op.Op, op.Markdown = "explore", variedChallenge
	ops := make(chan protocol.Op, 1)
	ops <- op
	err := NewSearches(explore.NewScheduler(2), 1000).Explore(t.Context(), Options{Pool: sandboxtest.Pool, Send: func(frame protocol.Frame) {
		switch f := frame.(type) {
		case protocol.Explored:
			verdict = f
		case protocol.Order:
			orders = append(orders, f)
		}
	}}, ops)
	if err != nil {
		t.Fatal(err)
	}
	return verdict, orders
}

func TestAnOldClientGetsTheVerdictAndOnlyMovesThatItKnows(t *testing.T) {
	verdict, orders := searchFor(t, protocol.Op{})
	if verdict.Holds || verdict.Claims[0].Status != protocol.Broken || verdict.Claims[0].Witness != nil {
		t.Errorf("%+v", verdict)
	}
	for _, order := range orders {
		verdict.Simplest = append(verdict.Simplest, order.Moves)
	}
	if moves := slices.Concat(verdict.Simplest...); len(moves) == 0 || strings.Contains(strings.Join(moves, ""), ":") {
		t.Error(moves)
	}
}

func TestACounterexampleReplaysWithItsPausesAndItsVariant(t *testing.T) {
	for name, c := range map[string]struct{ worker, want string }{
		"pause":   {"INSERT INTO t SELECT 1 WHERE NOT EXISTS (TABLE t);", "-- A pauses"},
		"variant": {"INSERT INTO t SELECT 1 WHERE pg_try_advisory_lock(1);", "INSERT INTO t VALUES (1);\n```"},
		"rights":  {"DELETE FROM t;", "42501"},
	} {
		t.Run(name, func(t *testing.T) {
			verdict, _ := searchFor(t, protocol.Op{Worker: &c.worker, AllMoves: true})
			client := serve(t, variedChallenge)
			client.ops <- protocol.Op{Op: "reset", Worker: &c.worker}
			moves, _ := json.Marshal(verdict.Claims[0].Witness)
			client.do(`{"op": "replay", "id": 1, "moves": ` + string(moves) + `}`)
			until[protocol.Done](client)
			client.copyHas(c.want)
		})
	}
}
