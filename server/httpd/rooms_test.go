package httpd

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/room"
)

func classOf(t *testing.T, nicknames ...string) (trainer *person, class []*person) {
	address, _ := listen(t, roomFiles())
	trainer = openRoom(t, address)
	for _, nickname := range nicknames {
		class = append(class, trainer.invite(nickname))
	}
	return trainer, class
}

func TestFollowersSeeTheStageAndALatecomerItsHistoryAndAForkIsPrivate(t *testing.T) {
	trainer, class := classOf(t, "Early")
	trainer.lead("queue", "follow", class...)
	stage, _ := trainer.watch()
	seat, _ := class[0].watch()
	stage.step()
	stage.send("A", "CREATE TABLE typed AS SELECT 7 AS n")
	seat.until("settled")
	seat.expect(seat.until("settled").last("statement")["sql"], "CREATE TABLE typed AS SELECT 7 AS n")

	late := trainer.invite("Late")
	_, history := late.watch()
	stage.expect(len(history.ofType("statement")), "2")

	late.do(frame{"op": "fork"})
	late.sees(func(room frame) bool { return room["run"] != room["stage"] })
	fork, history := late.watch()
	fork.expect(len(history.ofType("statement")), "2")
	fork.op(frame{"op": "send", "session": "A", "sql": "UPDATE typed SET n = 8 RETURNING n"})
	for fork.until("result").last("result").text("rows") != `[["8"]]` {
	}
	stage.expect(stage.send("A", "TABLE typed").last("result").text("rows"), `[["7"]]`)
	snoop := class[0].socket("ws/runs/" + late.latest["room"]["run"].(string))
	stage.expect(snoop.until("refused").last("refused")["message"], "this run is somebody else's")

	trainer.do(frame{"op": "gather"})
	late.sees(func(room frame) bool { return room["run"] == room["stage"] })
	fork.expect(fork.until("refused").last("refused")["message"], "this run is over")
}

func TestARoomHasAServerStartedAheadForEachLearnerWhoCouldHaveAPlace(t *testing.T) {
	pool := visitorsPool(t, sandbox.VisitorLimits, 1)
	address, _ := listenWith(t, Options{Contents: plain(roomFiles()), Pool: pool, Limits: Limits{Sandboxes: 3}, RoomFolder: t.TempDir()})
	awaitSpares := func(count int) {
		sandboxtest.Eventually(t, fmt.Sprint(count, " spares"), func() bool { return pool.Spares() == count })
	}
	trainer := openRoom(t, address)
	class := []*person{trainer.invite("Ada"), trainer.invite("Ben")}
	awaitSpares(1 + 2)
	trainer.lead("queue", "practise", class...)
	for _, learner := range class {
		seat, _ := learner.watch()
		seat.expect(seat.step().last("checked")["matches"], "true")
	}
	awaitSpares(1)
	for _, nickname := range []string{"Cy", "Di", "Ed"} {
		trainer.invite(nickname)
	}
	awaitSpares(1 + 1)
}

func TestAPollKeepsItsTallyAndAnswerBackUntilTheStepRuns(t *testing.T) {
	trainer, class := classOf(t, "=1+1", "Second")
	trainer.lead("queue", "follow", class...)
	stage, _ := trainer.watch()
	stage.expect(class[0].ask(frame{"op": "vote", "step": 1, "choice": 0}), "this poll is not open")
	stage.step()
	class[0].do(frame{"op": "vote", "step": 1, "choice": 0})
	class[0].do(frame{"op": "vote", "step": 1, "choice": 1})
	class[1].do(frame{"op": "vote", "step": 1, "choice": 0})
	stage.expect(class[1].ask(frame{"op": "vote", "step": 1, "choice": 2}), "this poll has no such choice")
	stage.expect(trainer.seesIn("polls", `"voted":2`).text("polls"), `[{"closed":false,"step":1,"voted":2}]`)
	class[0].seesIn("polls", `"voted":2`)
	for _, giveaway := range []string{"SPOILER", "right:true", "tally", "answer"} {
		if heard := fmt.Sprint(class[0].heard); strings.Contains(heard, giveaway) {
			t.Errorf("a learner was sent %s: %s", giveaway, heard)
		}
	}

	stage.step()
	stage.expect(class[0].seesIn("polls", "answer").text("polls"), `[{"answer":1,"closed":true,"step":1,"tally":[1,1],"voted":2}]`)
	stage.expect(strings.Count(class[0].latest["lesson"].text("lesson"), "SPOILER"), "3")
	stage.expect(class[1].ask(frame{"op": "vote", "step": 1, "choice": 1}), "this poll is not open")
	_, csv := trainer.request("GET", "results.csv", nil)
	stage.expect(strings.Split(csv, "\r\n")[2], "'=1+1,vote,queue,B asks for the same key. What happens?,It waits,yes,,,")
}

func TestALearnerIsRefusedAllThatIsTheTrainers(t *testing.T) {
	trainer, class := classOf(t, "Learner")
	learner := class[0]
	for _, op := range []string{"go", "gather", "project", "remove", "reopen", "lower", "delete"} {
		learner.expect(learner.ask(frame{"op": op, "member": 2}), "only the trainer can do this")
	}
	stage, _ := learner.watch()
	for _, op := range []string{"step", "send", "unqueue", "reset", "markdown"} {
		learner.expect(
			stage.refusalOf(frame{"op": op, "session": "A", "sql": "SELECT 1"}),
			"only the trainer can do this; fork a copy to try it yourself",
		)
	}
	for _, learner.role = range []string{"trainer", "projector"} {
		learner.expect(learner.socket("ws").until("refused").last("refused")["message"], "only the trainer can do this")
	}
	invite := url.Values{"secret": {trainer.latest["room"]["invite"].(string)}}
	learner.expect(
		[]int{
			learner.status("GET", "results.csv", nil),
			learner.status("GET", "secret", nil),
			learner.status("POST", "claim", invite),
			learner.status("POST", "open", nil),
		},
		"[403 403 403 400]",
	)

	_, body := trainer.request("GET", "secret", nil)
	elsewhere := stranger(t, trainer.address, trainer.code)
	elsewhere.status("POST", "claim", url.Values{"secret": {strings.Split(body, `"`)[3]}})
	learner.expect(elsewhere.status("GET", "results.csv", nil), "200")
}

func TestPartnersReallyWaitForEachOtherAndKeepToTheirOwnSessions(t *testing.T) {
	trainer, class := classOf(t, "1", "2", "3", "4", "5")
	trainer.lead("queue", "pair", class...)
	var casts []string
	for _, learner := range class {
		casts = append(
			casts,
			fmt.Sprint(len(learner.latest["room"]["cast"].([]any)), learner.latest["room"]["you"].(map[string]any)["sessions"]),
		)
	}
	trainer.expect(casts, "[3 [A] 3 [B] 2 [A] 2 [B] 3 [C]]")

	a, _ := class[2].watch()
	b, _ := class[3].watch()
	a.send("A", "BEGIN; SELECT pg_advisory_xact_lock(5)")
	b.until("settled")
	b.expect(b.send("B", "SELECT pg_advisory_xact_lock(5)").last("waiting").text("blockers"), `["A"]`)
	b.send("B", "SELECT 'queued'")
	for _, op := range []frame{
		{"op": "send", "session": "B", "sql": `\cancel`},
		{"op": "send", "session": "New", "sql": "SELECT 1"},
		{"op": "step", "session": "B"},
		{"op": "unqueue", "id": 2},
	} {
		a.expect(a.refusalOf(op), "you can act only in your own session")
	}
	a.op(frame{"op": "send", "session": "A", "sql": "COMMIT"})
	b.expect(b.until("resumed").last("resumed")["session"], "B")

	late := trainer.invite("Late")
	late.expect(late.latest["room"].text("run"), class[2].latest["room"].text("run"))
}

func TestTheBoardShowsProgressAndWhoIsStuck(t *testing.T) {
	trainer, class := classOf(t, "Quick", "Stuck")
	trainer.lead("queue", "practise", class...)
	quick, _ := class[0].watch()
	quick.step()
	quick.step()
	stuck, _ := class[1].watch()
	for range 3 {
		stuck.send("A", "SELEC 1")
	}
	trainer.seesIn("board", `"done":2`)
	trainer.seesIn("board", `"stuck":"errors"`)

	projector := &person{TB: t, address: trainer.address, code: trainer.code, role: "projector", jar: trainer.jar}
	trainer.do(frame{"op": "project", "run": class[1].latest["room"]["run"]})
	trainer.expect(projector.enter().seesIn("cast", "Stuck")["board"], "<nil>")
	_, history := projector.watch()
	trainer.expect(len(history.ofType("error")), "3")

	trainer.lead("challenge", "practise", class...)
	for i, worker := range []string{"UPDATE counter SET n = n + 1;", ""} {
		check := class[i].socket("ws/orders")
		check.op(frame{"op": "explore", "worker": worker})
		check.until("explored")
	}
	cheat := class[1].socket("ws/orders")
	trainer.expect(
		cheat.refusalOf(frame{"op": "explore", "markdown": block("", "A> SELECT 1;")}),
		"a room runs only this server's scenarios",
	)
	_, csv := trainer.request("GET", "results.csv", nil)
	trainer.expect(strings.Fields(csv)[1:], "[Quick,joined,,,,,,, Quick,lesson,queue,,,no,2,3, Quick,challenge,challenge,,,yes,,,1 "+
		"Stuck,joined,,,,,,, Stuck,lesson,queue,,,no,0,3, Stuck,challenge,challenge,,,no,,,1]")
}

func TestTheBoardAndTheResultsSayHowChecksEnded(t *testing.T) {
	trainer, class := classOf(t, "Stops", "Mistypes")
	trainer.lead("challenge", "practise", class...)
	stopped := class[0].socket("ws/orders")
	stopped.op(frame{"op": "explore", "worker": "SELECT pg_sleep(20);"})
	stopped.until("exploring")
	stopped.op(frame{"op": "stop"})
	stopped.until("explored")
	for range 4 {
		class[1].socket("ws/orders").refusalOf(frame{"op": "explore", "worker": "SELECT 'open"})
	}
	board := trainer.seesIn("board", `"checks":4`)["board"].([]any)
	trainer.expect(frame(board[0].(map[string]any)).text("verdict", "stuck"), `"stopped" null`)
	trainer.expect(frame(board[1].(map[string]any)).text("verdict", "stuck"), `"refused" "checks"`)
	_, csv := trainer.request("GET", "results.csv", nil)
	trainer.expect(strings.Fields(csv)[1:], "[Stops,joined,,,,,,, Mistypes,joined,,,,,,, Mistypes,challenge,challenge,,,no,,,4]")
}

// The folder is copied as the server runs, which is what a crash would leave.
func TestARoomOpensAfterACrashWithItsSeatsVotesAndRun(t *testing.T) {
	before, after := t.TempDir(), t.TempDir()
	address, _ := listenWith(t, Options{Contents: plain(roomFiles()), RoomFolder: before})
	trainer := openRoom(t, address)
	learner := trainer.invite("Voter")
	trainer.lead("queue", "follow", learner)
	stage, _ := trainer.watch()
	stage.step()
	stage.send("C", "SET lock_timeout = 300; SELECT pg_advisory_lock(1)")
	stage.until("error")
	stage.send("C", "CREATE TABLE kept AS SELECT 7 AS n")
	learner.do(frame{"op": "vote", "step": 1, "choice": 1})
	name := trainer.code + ".json"
	succeed(0, os.WriteFile(filepath.Join(after, name), succeed(os.ReadFile(filepath.Join(before, name))), 0o600))

	trainer.address, _ = listenWith(t, Options{Contents: plain(roomFiles()), RoomFolder: after})
	learner.address = trainer.address
	learner.expect(learner.enter().latest["room"].text("you"), `{"id":2,"name":"Voter","votes":{"1":1},"wants_help":false}`)
	stage, history := trainer.enter().watch()
	stage.expect(history.last("error")["code"], "55P03")
	stage.expect(stage.send("C", "TABLE kept").last("result").text("rows"), `[["7"]]`)
	stage.op(frame{"op": "reset"})
	stage.until("ready")
	stage.step()
	stage.expect(stage.step().last("checked").text("step", "matches"), "1 true")
	learner.seesIn("polls", `"tally":[0,1]`)
}

func TestAVersionOneFileOpensAndOthersAreLeftAlone(t *testing.T) {
	folder, stored := t.TempDir(), string(succeed(os.ReadFile("../testdata/room-v1.json")))
	for code, text := range map[string]string{
		"BCDFGH": stored,
		"CCCCCC": `{"version": 2, "members": {}}`,
		"DDDDDD": stored[:99],
		"FFFFFF": strings.Replace(stored, "BCDFGH", "FFFFFF", 1),
	} {
		succeed(0, os.WriteFile(filepath.Join(folder, code+".json"), []byte(text), 0o600))
	}
	succeed(0, os.Chtimes(filepath.Join(folder, "FFFFFF.json"), time.Time{}, time.Now().Add(-room.Lifetime)))
	address, _ := listenWith(t, Options{Contents: plain(roomFiles()), RoomFolder: folder})
	for code, want := range map[string]string{"CCCCCC": "newer Lockstep", "DDDDDD": "damaged", "FFFFFF": "expired"} {
		if _, body := stranger(t, address, code).request("GET", "who", nil); !strings.Contains(body, want) {
			t.Errorf("%s: %s", code, body)
		}
	}
	trainer := stranger(t, address, "BCDFGH")
	trainer.role = "trainer"
	trainer.status("POST", "claim", url.Values{"secret": {"trainer"}})
	_, history := trainer.enter().watch()
	trainer.expect(history.last("statement").text("session", "step"), `"B" 1`)
	_, csv := trainer.request("GET", "results.csv", nil)
	trainer.expect(
		strings.Split(csv, "\r\n")[2:4],
		"[Voter,vote,queue,B asks for the same key. What happens?,It waits,yes,,, Voter,challenge,challenge,,,yes,,,2]",
	)
	trainer.expect(len(succeed(os.ReadDir(folder))), "3")
}

func TestRemovingAPersonAndDeletingTheRoomEndTheirSockets(t *testing.T) {
	folder := t.TempDir()
	address, s := listenWith(t, Options{Contents: plain(roomFiles()), RoomFolder: folder})
	trainer := openRoom(t, address)
	gone, staying := trainer.invite("Gone"), trainer.invite("Staying")
	trainer.do(frame{"op": "remove", "member": gone.latest["room"]["you"].(map[string]any)["id"]})
	gone.expect(gone.until("refused").last("refused")["message"], "the trainer has removed you from this room")
	gone.expect(gone.socket("ws").until("refused").last("refused")["message"], "you have no seat in this room; join it first")

	stage, _ := trainer.watch()
	stage.send("A", "SELECT 1")
	trainer.op(frame{"op": "delete"})
	gone.expect(staying.until("refused").last("refused")["message"], "the trainer has deleted this room")
	gone.expect([]int{staying.status("GET", "who", nil), len(succeed(os.ReadDir(folder)))}, "[404 0]")
	sandboxtest.Eventually(t, "the sandbox is given back", func() bool { return s.gate.State().Taken == 0 })
}

func TestNicknames(t *testing.T) {
	trainer, _ := classOf(t, "Zoë", "a;=2;\"@3", "👩‍💻")
	for nickname, want := range map[string]string{
		" ":                       "type a nickname",
		" ZOE\u0308 ":             "already has",
		strings.Repeat("é", 33):   "at most 32",
		"a\u202eb":                "cannot be shown",
		strings.Repeat("x", 9000): "too long",
	} {
		if status, body := stranger(
			t,
			trainer.address,
			trainer.code,
		).request(
			"POST",
			"join",
			url.Values{"nickname": {nickname}},
		); status != 400 ||
			!strings.Contains(body, want) {
			t.Errorf("%.40q: %d %s", nickname, status, body)
		}
	}
	_, csv := trainer.request("GET", "results.csv", nil)
	trainer.expect(strings.Fields(csv)[2], `"a;'=2;'""@3",joined,,,,,,,`)
}

func TestGuessingIsLimitedAndTheClassBehindTheSameAddressGetsIn(t *testing.T) {
	folder := t.TempDir()
	succeed(0, os.WriteFile(filepath.Join(folder, "BCDFGH.json"), succeed(os.ReadFile("../testdata/room-v1.json")), 0o600))
	address, _ := listenWith(t, Options{Contents: plain(roomFiles()), RoomFolder: folder})
	trainer, guesser := openRoom(t, address), stranger(t, address, "ZZZZZZ")
	sandboxtest.Eventually(t, "guesses are refused", func() bool { return guesser.status("GET", "who", nil) == 429 })
	trainer.invite("Classmate")
	trainer.expect(stranger(t, address, "BCDFGH").status("GET", "who?k=invite", nil), "200")
}

func TestAViewerWhoNeverReadsIsDroppedAndHoldsUpNobody(t *testing.T) {
	trainer, class := classOf(t, "Slow", "Quick")
	stage, _ := trainer.watch()
	slow, _ := class[0].watch()
	quick, _ := class[1].watch()
	for range 9 {
		for range 3 {
			stage.send("A", "SELECT repeat('x', 1000000)")
			quick.until("settled")
		}
		stage.op(frame{"op": "reset"})
		stage.until("ready")
	}
	stage.send("A", "SELECT 'last'")
	quick.until("settled")
	for slow.conn.SetReadDeadline(time.Now().Add(frameDeadline)) == nil {
		if _, text, err := slow.conn.ReadMessage(); strings.Contains(string(text), "'last'") || os.IsTimeout(err) {
			t.Fatal("the slow viewer was kept", err)
		} else if err != nil {
			break
		}
	}
	_, history := class[0].watch()
	stage.expect(history.last("result").text("rows"), `[["last"]]`)
}
