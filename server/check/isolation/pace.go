package isolation

import (
	"context"
	"slices"
	"time"

	"lockstep/server/format/script"
	"lockstep/server/format/spec"
	"lockstep/server/postgres/observe"
)

// isolationtester asks whether a step is blocked only after 10 ms of silence, and expected files lean on
// what usually happens in that time. We ask at once, and wait for those things themselves.
const (
	testerSilence = 10 * time.Millisecond
	earliestLook  = time.Millisecond
	// runningGrace is how long a blocker that still runs may take to let go.
	runningGrace = 250 * time.Millisecond
	// reactionGrace is how long a backend may take to react to a signal, or to a timeout that is due.
	reactionGrace = 100 * time.Millisecond
	// Waits begin between narrowestGap and widestGap apart, further the slower the machine answers.
	narrowestGap = 15 * time.Millisecond
	widestGap    = 80 * time.Millisecond
)

type pace struct {
	traits map[*spec.Block]traits
	// signaller runs a step that cancels or ends a backend, and signalled is when it was first seen to be over.
	signaller *lane
	signalled time.Time
	// firstLook is how long a step is silent before we ask. It grows while steps turn out to be merely slow.
	firstLook time.Duration
	// slowestLook tells how loaded the machine is.
	slowestLook time.Duration
}

// traits are what a block's SQL says about its timing. A waiting backend cannot be asked.
type traits struct {
	timeouts map[string]time.Duration
	signals  bool
	// onlyReleases is true for a block that frees locks and takes none.
	onlyReleases bool
}

func traitsOf(s *spec.Spec) map[*spec.Block]traits {
	all := map[*spec.Block]traits{}
	for _, block := range s.Blocks() {
		words, timeouts := script.WordsOf(block.SQL), map[string]time.Duration{}
		for _, timeout := range words.Timeouts() {
			timeouts[timeout.Name] = timeout.Length
		}
		isOneStatement := !words[:max(0, len(words)-1)].Mention(";")
		ends := words.StartWith("commit", "rollback", "abort", "end")
		unlocks := words.StartWith("select pg_advisory_unlock*") && !words.Mention("from", ") ,", "( select")
		all[block] = traits{timeouts, words.Signal(), isOneStatement && (ends || unlocks)}
	}
	return all
}

func (c *lane) hasTimeoutWithin(limit time.Duration) bool {
	for _, timeout := range c.timeouts {
		if 0 < timeout && timeout <= limit {
			return true
		}
	}
	return false
}

// sight holds each lane that was busy.
type sight map[*lane]observe.Activity

// look also takes in what the backends had sent by then.
func (r *tester) look(ctx context.Context) (sight, error) {
	start := time.Now()
	if _, err := r.stage.Receive(ctx); err != nil {
		return nil, err
	}
	if r.signaller != nil && !r.signaller.IsBusy() {
		r.signaller, r.signalled = nil, start
	}
	still, err := r.stage.Look(ctx)
	if err != nil && !observe.IsRefusal(err) {
		return nil, err
	}
	r.slowestLook = max(r.slowestLook, time.Since(start))
	seen := sight{}
	for _, c := range r.lanes {
		if c.IsBusy() {
			activity := still[c.PID()]
			activity.HidesBlockers = false // isolationtester does not see that wait
			seen[c] = activity
		}
	}
	for _, c := range r.sessions {
		if blockers := seen[c].Blockers; len(blockers) > 0 && !slices.Equal(blockers, c.blockers) {
			c.blockers, c.since = blockers, time.Now()
		}
	}
	_, err = r.stage.Receive(ctx)
	return seen, err
}

// isWaiting reports whether c is blocked by a session, and nothing under way is about to change that.
// The check has lasted for elapsed.
func (r *tester) isWaiting(c *lane, seen sight, elapsed time.Duration) bool {
	activity := seen[c]
	if !activity.IsInjected && !slices.ContainsFunc(activity.Blockers, func(pid uint32) bool { return r.byPID[pid] != nil }) {
		return false
	}
	if time.Since(r.signalled) < reactionGrace {
		return false
	}
	for _, other := range r.sessions {
		if len(seen[other].Blockers) > 0 && other.hasTimeoutWithin(testerSilence) && time.Since(other.since) < reactionGrace {
			return false
		}
	}
	for _, other := range r.whoCanFree(c, seen) {
		switch activity, isBusy := seen[other]; {
		case !isBusy:
		case !activity.IsStill() && elapsed < runningGrace, activity.IsAsleep && elapsed < testerSilence:
			return false
		}
	}
	return true
}

// whoCanFree gives c, its blockers, theirs and so on, and a session that is sending a signal.
func (r *tester) whoCanFree(c *lane, seen sight) []*lane {
	found := []*lane{c}
	for i := 0; i < len(found); i++ {
		for _, pid := range seen[found[i]].Blockers {
			if blocker := r.byPID[pid]; blocker != nil && !slices.Contains(found, blocker) {
				found = append(found, blocker)
			}
		}
	}
	if r.signaller != nil {
		found = append(found, r.signaller)
	}
	return found
}

// keepApart holds back a step that may begin a wait until the waits before it have a head start.
// The victim of a deadlock is whoever checks first, so the checks must fall due in a clear order.
func (r *tester) keepApart(ctx context.Context, next *spec.Block) error {
	if len(r.waiting) == 1 && len(r.waiting[0].on.blockers) > 0 && r.traits[next].onlyReleases {
		return nil
	}
	gap := min(narrowestGap+4*r.slowestLook, widestGap)
	if slices.ContainsFunc(r.waiting, func(l *launch) bool { return l.on.hasTimeoutWithin(time.Second - 1) }) {
		gap = testerSilence // any longer, and a timeout could fire that the spec means to outrun
	}
	for _, l := range r.waiting {
		for due := l.on.since.Add(gap); l.on.IsBusy() && time.Now().Before(due); {
			if err := r.rest(ctx, time.Until(due)); err != nil {
				return err
			}
		}
	}
	return nil
}
