package room

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"lockstep/server/protocol"
)

// What testdata/room/polls.md has: the session of each step, and the right choice of each poll.
var (
	sessionOfStep = []string{"A", "B", "A", "B"}
	rightChoice   = map[int]int{1: 1, 3: 0}
	questions     = map[int]string{1: "Does B get the key?", 3: "Does B get another key?"}
)

// history is a run as its driver knows it, without asking the room. Typed SQL is -1.
type history []int

const typedMove = -1

func (h history) steps() history {
	return slices.DeleteFunc(slices.Clone(h), func(step int) bool { return step == typedMove })
}

func (h history) isLessonsOwn() bool { return slices.Equal(h, history{0, 1, 2, 3}[:min(len(h), 4)]) }

func (h history) nextOf(session string) int {
	for step, owner := range sessionOfStep {
		if (session == "" || owner == session) && !slices.Contains(h, step) {
			return step
		}
	}
	return -1
}

// class drives a room of a trainer and two learners, and keeps its own account of what they did.
type class struct {
	*testing.T
	random  *rand.Rand
	folder  string
	stop    func()
	room    *Room
	secret  string
	seats   []string
	log     []string
	mode    string
	runs    map[string]history
	settled map[int]bool
	votes   [2]map[int]int
	ran     [2]map[int]bool
	// hasBegun is true once something has run in a run of the learner's own.
	hasBegun [2]bool
}

func newClass(t *testing.T, seed uint64) *class {
	c := &class{T: t, random: rand.New(rand.NewPCG(seed, 3)), folder: t.TempDir(), mode: follow, runs: map[string]history{}, settled: map[int]bool{}}
	rooms, stop := open(t, c.folder)
	c.stop, c.secret, c.room = stop, must(rooms.Open(code, "")), must(rooms.Find(code))
	for i, name := range []string{"Ada", "Bo"} {
		c.seats = append(c.seats, must(c.room.Join(name)))
		c.votes[i], c.ran[i] = map[int]int{}, map[int]bool{}
	}
	c.ask(c.trainer(), `{"op": "go", "scenario": "polls"}`)
	return c
}

func (c *class) trainer() Visitor {
	v, _ := c.room.AsTrainer(c.secret)
	return v
}

func (c *class) learner(i int) Visitor {
	v, _ := c.room.AsLearner(c.seats[i])
	return v
}

func (c *class) ask(v Visitor, format string, args ...any) (isDone bool) {
	c.log = append(c.log, fmt.Sprintf(format, args...))
	return strings.Contains(string(c.room.Do(v, fmt.Appendf(nil, format, args...))), `"done"`)
}

// view is what a page that opens now is told.
func (c *class) view(v Visitor) (room protocol.Room, lesson string) {
	var s screen
	defer must(c.room.Listen(v, s.peer()))()
	must(0, json.Unmarshal([]byte(s.last(c.T, `"type":"room"`)), &room))
	return room, s.last(c.T, `"type":"lesson"`)
}

// run gives a run its ops, and waits until it has settled.
func (c *class) run(v Visitor, run string, ops ...protocol.Op) {
	for _, op := range append(ops, protocol.Op{Op: "replay"}) {
		c.log = append(c.log, fmt.Sprintf("run %s: %s %s %v", run, op.Op, op.Session, op.Moves))
		if answer := act(c.T, c.room, v, run, op).last(c.T, `"id":4242`); !strings.Contains(answer, `"done"`) {
			c.Fatalf("%s, after\n%s", answer, strings.Join(c.log, "\n"))
		}
	}
}

const unlocking = "SELECT pg_advisory_unlock_all()"

// drive does one thing that a page can do to a run. It gives the step that was run by hand, or -1.
func (c *class) drive(v Visitor, run string, sessions []string) (step int) {
	before, session := c.runs[run], sessions[c.random.IntN(len(sessions))]
	kind := c.random.IntN(12)
	if next := before.nextOf(""); kind < 6 && next >= 0 && slices.Contains(sessions, sessionOfStep[next]) {
		session = sessionOfStep[next]
	}
	switch step = before.nextOf(session); {
	case kind < 7 && step >= 0:
		c.run(v, run, protocol.Op{Op: "step", Session: session})
		c.runs[run] = append(slices.Clone(before), step)
		return step
	case kind == 7:
		c.run(v, run, protocol.Op{Op: "send", Session: session, SQL: unlocking})
		c.runs[run] = append(slices.Clone(before), typedMove)
		return -1
	}
	// Back, what if, an order, the lesson's own order, and the way back to the lesson.
	replays := []history{before[:c.random.IntN(len(before)+1)].steps(), {1, 0}, {1, 3, 0, 2}, {0, 1, 2, 3}, {}, {0}, {0}, {0, 1, 2}}
	again := replays[c.random.IntN(len(replays))]
	if len(sessions) == 1 {
		again = nil // a partner can only start over
	}
	op := protocol.Op{Op: "replay"}
	for _, step := range again {
		op.Moves = append(op.Moves, protocol.Move{Session: sessionOfStep[step]})
	}
	c.run(v, run, protocol.Op{Op: "reset"}, op)
	c.runs[run] = again
	return -1
}

func (c *class) driveStage() {
	room, _ := c.view(c.trainer())
	step := c.drive(c.trainer(), room.Stage, []string{"A", "B"})
	if _, isPoll := rightChoice[step]; isPoll && c.mode == follow && c.runs[room.Stage].isLessonsOwn() {
		c.settled[step] = true
	}
}

func (c *class) driveOwnRun(i int) {
	room, _ := c.view(c.learner(i))
	if room.Run == room.Stage {
		c.ask(c.learner(i), `{"op": "fork"}`)
		forked, _ := c.view(c.learner(i))
		c.runs[forked.Run] = c.runs[room.Stage]
		return
	}
	if c.mode == follow && c.random.IntN(2) == 0 {
		c.ask(c.learner(i), `{"op": "return"}`)
		return
	}
	sessions := room.You.Sessions
	if c.mode != pair {
		sessions = []string{"A", "B"}
	}
	step := c.drive(c.learner(i), room.Run, sessions)
	for each := range c.seats {
		if c.mode == pair || c.mode == practise && each == i {
			c.hasBegun[each] = c.hasBegun[each] || len(c.runs[room.Run]) > 0
			if step >= 0 {
				c.ran[each][step] = true
			}
		}
	}
}

func (c *class) isOpen(stage history, step int) bool {
	return c.mode == follow && !c.settled[step] && stage.steps().isLessonsOwn() && len(stage.steps()) == step
}

func (c *class) vote(i int) {
	room, _ := c.view(c.learner(i))
	for step := range rightChoice {
		choice := (len(c.log) + i) % 2
		isTaken := c.ask(c.learner(i), `{"op": "vote", "step": %d, "choice": %d}`, step, choice)
		c.expect("a vote is taken", isTaken, c.isOpen(c.runs[room.Stage], step))
		if isTaken {
			c.votes[i][step] = choice
		}
	}
}

func (c *class) changeMode(mode string) {
	for i := range c.seats {
		defer must(c.room.Listen(c.learner(i), new(screen).peer()))() // only those who are here are paired
	}
	c.ask(c.trainer(), `{"op": "go", "scenario": "polls", "mode": %q}`, mode)
	c.mode = mode
}

func (c *class) visitTheLibrary() {
	before, _ := c.view(c.trainer())
	c.ask(c.trainer(), `{"op": "go", "scenario": "queue"}`)
	c.changeMode(follow)
	after, _ := c.view(c.trainer())
	c.runs[after.Stage] = c.runs[before.Stage]
}

func (c *class) restart() {
	c.log = append(c.log, "restart")
	c.stop()
	rooms, stop := open(c.T, c.folder)
	c.stop, c.room = stop, must(rooms.Find(code))
}

func (c *class) expect(what string, got, want any) {
	c.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.Fatalf("%s: got %v, want %v, after\n%s", what, got, want, strings.Join(c.log, "\n"))
	}
}

func (c *class) checkPolls(room protocol.Room) {
	for _, poll := range room.Polls {
		c.expect("the poll is closed", poll.IsClosed, c.settled[poll.Step])
		c.expect("the poll has an answer", poll.Answer != nil, c.settled[poll.Step])
		if poll.Answer != nil {
			c.expect("the answer", *poll.Answer, rightChoice[poll.Step])
		}
	}
	stage := c.runs[room.Stage]
	c.expect("the class can vote", room.IsVoting, c.isOpen(stage, 1) || c.isOpen(stage, 3))
	own, lesson := c.view(c.learner(0))
	if own.Run != own.Stage {
		c.expect("a run of one's own has the whole story", strings.Contains(lesson, "SECOND ANSWER"), true)
	} else if c.isOpen(stage, 1) {
		c.expect("a follower has the answer of an open poll", strings.Contains(lesson, "ANSWER"), false)
	}
}

// check gives the CSV.
func (c *class) check() string {
	room, _ := c.view(c.trainer())
	c.checkPolls(room)
	yesNo := map[bool]string{true: "yes", false: "no"}
	var want []string
	for i, row := range room.Board {
		want = append(want, row.Name+",joined,,,,,,,")
		for _, step := range slices.Sorted(maps.Keys(c.votes[i])) {
			if choice := c.votes[i][step]; c.settled[step] {
				text := []string{"Yes", "No"}[choice]
				want = append(want, fmt.Sprintf("%s,vote,polls,%s,%s,%s,,,", row.Name, questions[step], text, yesNo[choice == rightChoice[step]]))
			}
		}
		if done := len(c.ran[i]); c.hasBegun[i] {
			want = append(want, fmt.Sprintf("%s,lesson,polls,,,%s,%d,4,", row.Name, yesNo[done == 4], done))
		}
		if c.mode != follow {
			c.expect("steps on the board", row.Done, min(len(c.ran[i]), len(c.runs[row.Run].steps())))
		}
	}
	var csv strings.Builder
	must(0, c.room.WriteCSV(&csv))
	got := strings.Split(strings.TrimSpace(csv.String()), "\r\n")[1:]
	c.expect("the CSV", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	return csv.String()
}

func TestPollsTheBoardAndTheResultsAgreeWithWhatRan(t *testing.T) {
	seen := make([]string, 6)
	t.Run("seed", func(t *testing.T) {
		for seed := range seen {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				c := newClass(t, uint64(seed))
				for range 60 {
					switch kind, i := c.random.IntN(24), c.random.IntN(2); {
					case kind < 10:
						c.driveStage()
						c.vote(i)
					case kind < 19:
						c.driveOwnRun(i)
					case kind < 21:
						c.changeMode([]string{follow, follow, pair, practise}[c.random.IntN(4)])
					case kind == 21:
						c.ask(c.trainer(), `{"op": "reopen", "step": %d}`, 1+2*i)
						delete(c.settled, 1+2*i)
					case kind == 22:
						c.visitTheLibrary()
					default:
						c.restart()
					}
					seen[seed] += c.check()
				}
			})
		}
	})
	for _, kind := range []string{"the key?,No,yes", "the key?,Yes,no", "another key?", ",lesson,polls,,,no,0,", ",lesson,polls,,,no,2,"} {
		if !strings.Contains(strings.Join(seen, ""), kind) {
			t.Errorf("no seed gave %s", kind)
		}
	}
}
