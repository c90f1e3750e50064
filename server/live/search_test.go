package live

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"lockstep/server/check/explore"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/protocol"
)

// asker is a client of a search.
type asker struct {
	*client
	leave context.CancelFunc
	ended chan error
}

func ask(t *testing.T, all *Searches, op protocol.Op) asker {
	c := &client{T: t, ops: make(chan protocol.Op, 2), frames: make(chan protocol.Frame, 100_000)}
	ctx, leave := context.WithCancel(t.Context())
	a := asker{c, leave, make(chan error, 1)}
	op.Op = "explore"
	c.ops <- op
	go func() {
		defer close(a.ended)
		a.ended <- all.Explore(ctx, Options{Pool: sandboxtest.Pool, Send: func(f protocol.Frame) { c.frames <- f }}, c.ops)
	}()
	t.Cleanup(func() {
		for range a.ended {
		}
	})
	return a
}

// rest gives the frames that are still unread once the search has ended, less those of waiting.
func (a asker) rest() (frames []protocol.Frame, verdict protocol.Explored) {
	a.Helper()
	if err := <-a.ended; err != nil {
		a.Fatal(err)
	}
	for len(a.frames) > 0 {
		switch frame := (<-a.frames).(type) {
		case protocol.Explored:
			verdict = frame
		case protocol.SearchWaiting:
		default:
			frames = append(frames, frame)
		}
	}
	return frames, verdict
}

func (a asker) verdict() protocol.Explored {
	a.Helper()
	_, verdict := a.rest()
	return verdict
}

func expectCounts(t *testing.T, all *Searches, want SearchCounts) {
	t.Helper()
	if got := all.Counts(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func claiming(setup, steps, always string) string {
	return scenario.Fenced("lockstep setup", setup) + scenario.Fenced("lockstep", steps) + scenario.Fenced("lockstep always", always)
}

var endless = claiming("CREATE SEQUENCE s;", strings.Repeat("A> SELECT nextval('s');\nB> SELECT nextval('s');\n", 12), "SELECT true;")

func TestThoseWhoAskTheSameGetTheFramesOfOneSearch(t *testing.T) {
	all := NewSearches(explore.NewScheduler(2), 1000)
	askWith := func(id int, worker string) asker {
		return ask(t, all, protocol.Op{ID: &id, Markdown: variedChallenge, Worker: &worker, AllMoves: true})
	}
	const worker = "SELECT 1;\nINSERT INTO t SELECT 1 WHERE NOT EXISTS (SELECT FROM t);"
	first, second := askWith(0, worker), askWith(1, worker+"\n")
	wantFrames, want := first.rest()
	if reason := want.Claims[0].Reason; want.Holds || want.EndedBy != protocol.Decided || reason == nil || len(reason.Moves) == 0 {
		t.Fatalf("%+v", want)
	}
	for i, other := range []asker{second, askWith(2, strings.ReplaceAll(worker, "\n", "\r\n"))} {
		frames, verdict := other.rest()
		if want.ID = new(i + 1); !reflect.DeepEqual(frames, wantFrames) || !reflect.DeepEqual(verdict, want) {
			t.Errorf("\n got %+v %+v\nwant %+v %+v", frames, verdict, wantFrames, want)
		}
	}
	if counts := all.Counts(); counts.Begun != 1 || counts.Remembered == 0 {
		t.Errorf("%+v", counts)
	}
}

func TestOnlyTheLastToLeaveEndsASearch(t *testing.T) {
	all, op := NewSearches(explore.NewScheduler(1), 1_000_000), protocol.Op{Markdown: endless}
	inUse := sandboxtest.Pool.InUse()
	founder := ask(t, all, op)
	first := until[protocol.Order](founder.client)
	stopper, last := ask(t, all, op), ask(t, all, op)
	if got := until[protocol.Order](last.client); !reflect.DeepEqual(got, first) {
		t.Errorf("one who came late began with %v, not %v", got, first)
	}
	until[protocol.Order](stopper.client)

	founder.leave()
	if err := <-founder.ended; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	stopper.ops <- protocol.Op{Op: "stop"}
	frames, verdict := stopper.rest()
	orders := 1
	for _, frame := range frames {
		if frame.Type() == "order" {
			orders++
		}
	}
	if verdict.Holds || verdict.EndedBy != protocol.Stopped || verdict.Claims[0].Status != protocol.Unproved || verdict.Orders != orders {
		t.Errorf("after %d orders: %+v", orders, verdict)
	}

	for range orders + 1 {
		until[protocol.Order](last.client)
	}
	last.leave()
	<-last.ended
	if left := sandboxtest.Pool.InUse() - inUse; left != 0 {
		t.Errorf("%d servers are left", left)
	}
	until[protocol.Order](ask(t, all, op).client)
	expectCounts(t, all, SearchCounts{Begun: 2, Joined: 2})
}

func TestAllWhoWaitAreToldAndMayStop(t *testing.T) {
	all, op := NewSearches(explore.NewScheduler(0), 1000), protocol.Op{Markdown: endless}
	var askers []asker
	for range 2 {
		askers = append(askers, ask(t, all, op))
		if place := until[protocol.SearchWaiting](askers[len(askers)-1].client).Place; place != 1 {
			t.Error(place)
		}
	}
	for _, a := range askers {
		a.ops <- protocol.Op{Op: "stop"}
		if verdict := a.verdict(); verdict.Holds || verdict.Orders != 0 || verdict.EndedBy != protocol.Stopped {
			t.Errorf("%+v", verdict)
		}
	}
}

func TestADifferenceInWhatIsAskedGivesASearchOfItsOwn(t *testing.T) {
	saved, _ := Options{}.pick(context.Background(), variedChallenge, 1)
	edited, _ := Options{}.pick(context.Background(), strings.Replace(variedChallenge, "= 1", "= 2", 1), 1)
	twoParts := claiming("SELECT;", "A> SELECT 1;", "SELECT true;") + claiming("SELECT;", "A> SELECT 1;", "SELECT false;")
	seen := map[searchKey]string{}
	for name, c := range map[string]struct {
		file *scenario.Scenario
		op   protocol.Op
	}{
		"the starter":     {saved, protocol.Op{}},
		"an edited file":  {edited, protocol.Op{}},
		"all moves":       {saved, protocol.Op{AllMoves: true}},
		"an empty worker": {saved, protocol.Op{Worker: new("")}},
		"a worker":        {saved, protocol.Op{Worker: new("SELECT x;")}},
		"a later line":    {saved, protocol.Op{Worker: new("\nSELECT x;")}},
		"other Markdown":  {saved, protocol.Op{Markdown: strings.Replace(variedChallenge, "VALUES (1)", "VALUES (2)", 1)}},
		"part 1":          {nil, protocol.Op{Markdown: twoParts}},
		"part 2":          {nil, protocol.Op{Markdown: twoParts, Part: 2}},
	} {
		c.op.Op = "explore"
		request, err := newSearchRequest(t.Context(), c.op, Options{Pool: sandboxtest.Pool, Scenario: c.file}, 10)
		if err != nil || seen[request.key] != "" {
			t.Errorf("%s is taken for %q: %v", name, seen[request.key], err)
		}
		seen[request.key] = name
	}
}

func TestWhatMayGoOtherwiseNextTimeIsNotRemembered(t *testing.T) {
	for name, markdown := range map[string]string{
		"chance":           claiming("", "A> SELECT 1;", "SELECT random() < 2;"),
		"the clock":        claiming("", "A> SELECT now();", "SELECT true;"),
		"a timeout":        claiming("", "A> SET statement_timeout = '1min';", "SELECT true;"),
		"a lack of memory": claiming("", "A> DO $$ BEGIN RAISE out_of_memory; END $$;", "SELECT true;"),
		"a failed claim":   claiming("", "A> SELECT 1;", "SELECT 1 / 0 = 1;"),
		"a failed setup":   claiming("SELECT 1 / 0;", "A> SELECT 1;", "SELECT true;"),
	} {
		all := NewSearches(explore.NewScheduler(1), 10)
		err := <-ask(t, all, protocol.Op{Markdown: markdown}).ended
		if (err != nil) != (name == "a failed setup") || all.Counts().Begun != 1 || len(all.joinable) > 0 {
			t.Errorf("%s: %v, %+v, and %d kept", name, err, all.Counts(), len(all.joinable))
		}
	}
	for _, cutoff := range []protocol.Cutoff{protocol.OutOfTime, protocol.Hung, protocol.Stopped} {
		if (&explore.Report{Extent: protocol.Extent{EndedBy: cutoff}}).IsRepeatable(&scenario.Scenario{}) {
			t.Errorf("a search that ends by %s is remembered", cutoff)
		}
	}
}

func TestWhatHasGoneUnusedLongestIsForgotten(t *testing.T) {
	for size, room := range map[int]int{1: maxRemembered, maxLogBytes: maxRememberedBytes / maxLogBytes} {
		all := NewSearches(nil, 1)
		for part := range room + 1 {
			shared := &sharedSearch{key: searchKey{part: part}, logBytes: size}
			all.joinable[shared.key] = shared
			all.remember(shared)
			all.remember(all.joinable[searchKey{part: 0}])
		}
		if len(all.joinable) != room || all.joinable[searchKey{part: 1}] != nil {
			t.Errorf("%d of %d bytes are kept, with room for %d", len(all.joinable), size, room)
		}
	}
}

func TestAFileSetsItsBudgetWithinTheServersLimit(t *testing.T) {
	all := NewSearches(explore.NewScheduler(1), 3)
	for asked, want := range map[int]int{2: 2, 50: 3} {
		a := ask(t, all, protocol.Op{Markdown: fmt.Sprintf("---\nlockstep:\n  max_orders: %d\n---\n%s", asked, endless)})
		budget := until[protocol.Exploring](a.client).MaxOrders
		if verdict := a.verdict(); budget != want || verdict.Orders != want || verdict.EndedBy != protocol.OutOfOrders || verdict.Holds {
			t.Errorf("with max_orders: %d the budget is %d: %+v", asked, budget, verdict)
		}
	}
}
