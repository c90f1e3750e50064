// Package run starts a scenario on a sandbox, plays moves on it, and keeps their log.
// A browser, verify, a search, an import and a replay all go through it.
package run

import (
	"context"
	"fmt"
	"time"

	"lockstep/server/engine/psql"
	"lockstep/server/engine/stage"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/format/transcript"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

// Options say where a run takes place, and what it reports.
type Options struct {
	Pool *sandbox.Pool
	// Emit, if set, gets the stage's events and a Moved for each entry of the log.
	stage.Options
	// OnStep, if set, gets the output of each step of the scenario.
	OnStep func(turn, step int, output transcript.Output)
	// OnSQL, if set, sees each statement as it is sent.
	OnSQL func(session, sql string)
	// HasGates lets moves pause inside statements, even if the scenario's own steps do not.
	HasGates bool
	// Patience is how long \wait and \cancel hold a turn open for a wait that does not end.
	Patience time.Duration
	Use      Use
	// IsFirst asks for a server that no other work has had.
	IsFirst bool
}

// Use decides which server a run gets, and what it keeps.
type Use int

const (
	// Once is for work that nobody is waiting for.
	Once Use = iota
	// Live takes a server that was started ahead, and keeps the output for Draft.
	Live
	// Repeated lets Restart use a server again, and Finish hand it on.
	Repeated
	// RepeatedYielding is Repeated at a low CPU priority.
	RepeatedYielding
)

// Run belongs to one goroutine.
type Run struct {
	Scenario *scenario.Scenario
	Options
	needs sandbox.Needs

	box   *sandbox.Sandbox
	stage *stage.Stage
	lanes []*psql.Lane
	side  sideConnection
	// emit takes the stage's events.
	emit func(protocol.Frame)
	progress
}

// progress is what a restart clears.
type progress struct {
	hasRun   []bool
	timeouts timeouts
	log
	recorder transcript.Recorder
	// turn is the one that is open, or nil.
	turn *protocol.Statement
	// slowed has the steps that a move has paused where the scenario does not, by session.
	slowed map[string]slowedStep
	// isOffScript is as in a Statement.
	isOffScript bool
	// clients are by session. gaps and mistakes are theirs.
	clients  map[string]*client
	gaps     []string
	mistakes []Mistake
}

// Unmet says why this PostgreSQL cannot run the scenario. It is empty if it can.
func Unmet(s *scenario.Scenario, install sandbox.Installation) string {
	if s.Requires > install.Major {
		return fmt.Sprintf("it requires PostgreSQL %d, and this is %s", s.Requires, install.Version)
	}
	if install.IsBorrowed && len(s.Databases) > 0 {
		return "it needs more databases, which only a private server has"
	}
	if install.IsBorrowed && s.NeedsGates() {
		return "it pauses inside a statement, moves the clock or limits its workers' rights, which only a private server can"
	}
	if install.IsBorrowed && !s.IsPlain() {
		return "it needs a pooler, a standby or a restart, which only a private server has"
	}
	if s.Pooler != nil && install.PgBouncer == "" {
		return "it needs PgBouncer; install that (on Debian: apt-get install pgbouncer), or name the program with --pgbouncer"
	}
	return ""
}

// Start takes a sandbox and runs the scenario's setup. A setup that fails gives a *scenario.Error.
func Start(ctx context.Context, s *scenario.Scenario, options Options) (*Run, error) {
	r := &Run{Scenario: s, Options: options}
	if r.Emit == nil {
		r.Emit = func(protocol.Frame) {}
	}
	if options.Use >= Repeated {
		r.needs = sandbox.NeedsOf(s.SQL())
	}
	r.HasGates = r.HasGates || s.NeedsGates()
	r.needs.Gates, r.needs.IsFirst, r.needs.Standby = r.HasGates, r.IsFirst, s.Standby != nil
	r.needs.Server, r.needs.Connections = r.needs.Server || r.needs.Standby, r.needs.Connections || !s.IsPlain()
	if err := r.explain(ctx, r.Restart(ctx)); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Restart brings the run back to the state after setup. It follows EndSessions.
func (r *Run) Restart(ctx context.Context) error {
	r.progress = progress{hasRun: make([]bool, len(r.Scenario.Steps)), timeouts: timeouts{}, log: newLog(), slowed: map[string]slowedStep{}}
	r.emit, r.clients = r.see, map[string]*client{}
	if err := r.takeServer(ctx); err != nil {
		return err
	}
	r.stage.ForgetOutput()
	return r.setUp(ctx)
}

func (r *Run) takeServer(ctx context.Context) (err error) {
	used := r.box
	if r.Scenario.Pooler != nil {
		r.disconnect() // its server connections keep what the sessions have left on them
	}
	switch {
	case r.Use >= Repeated:
		r.box, err = r.Pool.Renew(ctx, used, r.needs)
	case r.needs.Gates || r.needs.Standby:
		r.box, err = r.Pool.TakeWith(ctx, r.needs)
	case r.Use == Live:
		r.box, err = r.Pool.Take(ctx)
	default:
		r.box, err = r.Pool.TakeNew(ctx)
	}
	if err != nil || r.box == used && r.stage != nil {
		return err
	}
	r.disconnect()
	if r.Use == RepeatedYielding {
		r.box.Yield()
	}
	options := r.Options.Options
	options.Emit = func(event protocol.Frame) { r.emit(event) }
	options.Pooler, options.Databases, options.Standby = r.Scenario.Pooler, r.Scenario.Databases, r.Scenario.Standby
	options.Direct = scenario.ClaimSession
	if r.stage, err = stage.New(ctx, r.box, options); err != nil {
		return err
	}
	for _, query := range r.Scenario.Setup {
		r.stage.PIDSources.Learn(query.SQL)
	}
	for _, name := range r.Scenario.Databases {
		if err := r.box.AddDatabase(ctx, name); err != nil {
			return &scenario.Error{Line: 1, Message: fmt.Sprintf("the database %s cannot be made: %v", name, err)}
		}
	}
	return nil
}

func (r *Run) disconnect() {
	if r.stage != nil {
		r.stage.Close()
	}
	r.side.close()
	r.stage, r.lanes = nil, nil
}

// Close removes the sandbox.
func (r *Run) Close() {
	r.disconnect()
	if r.box != nil {
		r.box.Close()
		r.box = nil
	}
}

// Stage is for whoever drives the run from a loop of their own, or reads its state.
func (r *Run) Stage() *stage.Stage { return r.stage }

// Stopped is closed once the server has exited.
func (r *Run) Stopped() <-chan struct{} { return r.box.Stopped() }

// find is nil for a session that has had no step.
func (r *Run) find(session string) *psql.Lane {
	for _, lane := range r.lanes {
		if lane.Name == session {
			return lane
		}
	}
	return nil
}

// Lane gives the session's lane, and adds it if it is new.
func (r *Run) Lane(session string) *psql.Lane {
	if r.find(session) == nil {
		lane := psql.New(r.stage, session, func(sql string, words script.Words) {
			r.timeouts.note(session, words)
			if r.OnSQL != nil {
				r.OnSQL(session, sql)
			}
		})
		lane.Role = r.roleOf(session)
		r.lanes = append(r.lanes, lane)
	}
	return r.find(session)
}

// IsBusy reports whether the session waits, runs or is paused.
func (r *Run) IsBusy(session string) bool { return r.find(session) != nil && r.find(session).IsBusy() }

// Blockers returns who the session waits for, or nil if it does not wait.
func (r *Run) Blockers(session string) []string {
	if lane := r.find(session); lane != nil && lane.Wait() != nil {
		return lane.Wait().Blockers
	}
	return nil
}

// Place returns where the session is paused, or nil.
func (r *Run) Place(session string) *protocol.Place {
	if lane := r.find(session); lane != nil {
		return lane.Place()
	}
	return nil
}

// CanTellReuse reports whether the scenario's SQL could tell a session that has gone from one that is idle.
func (r *Run) CanTellReuse() bool { return r.needs.Connections }
