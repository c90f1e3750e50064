package explore

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
)

const (
	// These bound the places inside one statement at which others get a turn: its rows and advisory calls, and all.
	maxRows  = 4
	maxStops = 12
	// shortTimeout is a statement_timeout that could fire merely because its statement was paused.
	shortTimeout = 5 * time.Second
)

// depth decides at which places a search lets other sessions in. It passes a place only where the
// session has done nothing since its last one that another could see or change, and in doubt it stops.
type depth struct {
	isWhole, stopsEverywhere bool
	// passesAll pauses statements only to read their locks.
	passesAll bool
	routines  routines
	clock     clockUse
	traits
	// source and options are what it was made from, and skeletons those of the statements as they are written.
	source    *scenario.Scenario
	options   Options
	skeletons map[string]bool

	// facts has the *sqlFacts of each statement, and variants the variantFacts of each.
	facts    *factsCache
	variants *sync.Map
}

// traits are what the scenario's text tells of all its SQL.
type traits struct {
	// noGates says why a statement can be held only before its commit. It is empty if there are gates.
	noGates string

	// hasHiddenReads is true if a statement may read more than its own text says.
	hasHiddenReads bool
	// hasLongSnapshots is true if a snapshot may outlast its statement.
	hasLongSnapshots bool
	hasSequences     bool
	// isWatched is true if SQL can tell when another session began, or which table locks it has.
	isWatched bool
	// commitsMatter is true if even a statement that wrote nothing may affect others until it commits.
	commitsMatter   bool
	hasShortTimeout bool
	// claimsSeeLocks is true if a claim's query could tell whether a session still has an advisory lock.
	claimsSeeLocks bool
	// idleSessionsMatter is true if a session outside a transaction may hold something, or be seen.
	idleSessionsMatter bool
	// seesWaits is true if it makes a difference whether a session waits for a commit or comes after it.
	seesWaits bool

	// waitsMatter is true if it makes a difference whether a session waits for an exclusive lock, or comes when it is free.
	waitsMatter bool

	// isReduced is true if one order is run of those that differ only in turns that do not conflict. The rest is for that.
	isReduced bool
	// hasLinkedTables is true if a statement may open a table that it does not name.
	hasLinkedTables bool
	// hidesState is true if any query may, through the setup's objects, do what locks do not show.
	hidesState                   bool
	defersChecks, isSerializable bool
	// hasUncalledRoutines is true if a routine may run without a step naming it, as a trigger does.
	hasUncalledRoutines bool
	// mergesMirrors is the size from which a group of sessions that are alike is searched as one.
	mergesMirrors int
}

func newDepth(s *scenario.Scenario, options Options) *depth {
	var all, steps, fixed script.Words
	for _, sql := range s.SQL() {
		all = append(all, script.WordsOf(sql)...)
	}
	for _, query := range s.Setup {
		fixed = append(fixed, script.WordsOf(query.SQL)...)
	}
	d := &depth{isWhole: options.WholeStatements || s.WholeStatements, stopsEverywhere: options.Unreduced, routines: routinesOf(s)}
	d.source, d.options, d.skeletons = s, options, writtenSkeletons(s)
	for _, step := range s.Steps {
		steps = append(steps, script.WordsOf(step.Text)...)
	}
	switch {
	case options.Pool.IsBorrowed:
		d.noGates = "--database-url has no way to stop inside a statement"
	// A worker that could turn the gates off by a word would pass with a race.
	case sandbox.SeesGates(fixed) || !s.HasWorker && sandbox.SeesGates(steps):
		d.noGates = "the scenario could tell that it was stopped inside a statement"
	}
	for _, routine := range d.routines {
		steps = append(steps, routine.words...)
	}
	d.facts, d.variants, d.clock = &factsCache{}, &sync.Map{}, clockUseIn(s, all)
	d.hasUncalledRoutines = all.Mention("create rule", "replace rule", "create policy") || d.routines.runUncalled(s)
	d.hasHiddenReads = len(d.routines) > 0 || d.hasUncalledRoutines
	d.hasLongSnapshots = all.Mention("repeatable", "serializable") ||
		options.Isolation == "repeatable read" || options.Isolation == "serializable"
	d.hasSequences = all.Mention("nextval", "identity", "serial", "bigserial", "smallserial", "serial4", "serial8")
	d.isWatched = all.Signal() || all.Mention("pg_stat*", "pg_blocking_pids", "idle_*", "transaction_timeout") ||
		seesLocksOfOthers(all) || s.Pooler != nil
	d.idleSessionsMatter = d.isWatched || all.Mention(sessionLocks...) || d.routines.mention("execute")
	d.seesWaits = len(all.Timeouts()) > 0 || all.Mention("nowait", "skip locked", "serializable", "xmax", "\\ cancel") ||
		slices.ContainsFunc(slices.Concat(outcomesOf(s)...), isAboutAWait)
	d.waitsMatter = !d.hasGates() || d.isWatched || len(all.Timeouts()) > 0 || all.Mention("\\ cancel", "\\ wait") ||
		slices.ContainsFunc(slices.Concat(outcomesOf(s)...), isAboutAWait) || steps.Mention("lock") || steps.Mention(schemaChanges...)
	// A search that lists its outcomes lists mirror images too, unless there would be too many.
	if d.mergesMirrors = 4; options.StopWhenDecided {
		d.mergesMirrors = 2
	}
	d.commitsMatter = d.seesWaits && steps.Mention("lock") || d.isWatched || options.Isolation == "serializable" ||
		d.routines.mention(transactionLocks...) || all.Mention("default_transaction_isolation", "session characteristics") ||
		steps.Mention(schemaChanges...)
	d.hasShortTimeout = slices.ContainsFunc(all.Timeouts(), func(timeout script.Timeout) bool {
		return timeout.Name == "statement" && timeout.Length != 0 && timeout.Length < shortTimeout
	})
	d.claimsSeeLocks = slices.ContainsFunc(s.Claims, func(claim scenario.Claim) bool {
		words := script.WordsOf(claim.SQL)
		return words.Mention("pg_locks", "pg_advisory_*", "pg_try_advisory_*") || d.routines.areCalledBy(words)
	})
	// Locks do not show how turns affect each other through a pool, replication or a restart.
	d.isReduced = !d.isWhole && !options.Unreduced && s.IsPlain() &&
		!slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return step.IsBackground })
	d.hasLinkedTables = all.Mention("references", "view", "partition of", "attach partition", "inherit*")
	d.hidesState = slices.ContainsFunc(s.SQL(), func(sql string) bool {
		words := script.WordsOf(sql)
		return words.Mention("create", "alter") && seesState(words)
	})
	d.defersChecks = all.Mention("deferred", "with hold")
	d.isSerializable = options.Isolation == "serializable" || fixed.Mention("serializable") ||
		all.Mention("serializable") && steps.Mention("alter role", "alter user", "alter database")
	return d
}

func isAboutAWait(fact scenario.Fact) bool { return fact.Verb == "waits" || fact.Verb == "resumes" }

func outcomesOf(s *scenario.Scenario) (all []scenario.Outcome) {
	for _, claim := range s.Claims {
		all = append(all, claim.Outcomes...)
	}
	return all
}

var schemaChanges = []string{"alter", "drop", "truncate", "create", "vacuum", "reindex", "cluster", "refresh"}

var sessionLocks = []string{"pg_advisory_lock*", "pg_try_advisory_lock*"}

var transactionLocks = []string{"pg_advisory_xact_lock*", "pg_try_advisory_xact_lock*"}

// seesLocksOfOthers takes a query of pg_locks to be about its own backend if that is how it filters.
func seesLocksOfOthers(words script.Words) bool {
	return words.Count("pg_locks") > words.Count("pid = pg_backend_pid")
}

func (d *depth) hasGates() bool { return !d.isWhole && d.noGates == "" }

// nextStop is where a session goes when it is given a turn.
func (d *depth) nextStop() script.Stop {
	switch {
	case d.isWhole:
		return script.NoStop
	case d.noGates != "":
		return script.BeforeCommit
	}
	return 1
}

// variantFacts are learnt in a variant's first order.
type variantFacts struct {
	// schema is nil unless the SQL is plain.
	schema *schema
	alike  [][]string
}

// learnVariant is given a run that is at its start.
func (d *depth) learnVariant(ctx context.Context, r *run.Run) (facts variantFacts, err error) {
	if d.options.programs != nil {
		return facts, nil // a program can tell how rows lie on disk, and which one it is
	}
	if known, isKnown := d.variants.Load(r.Scenario.Variant); isKnown {
		return known.(variantFacts), nil
	}
	if d.isReduced && d.hasGates() && !d.hasHiddenReads && !d.isWatched && !d.hidesState {
		if sql := plainSQLOf(r.Scenario); sql != nil {
			facts.schema, err = readSchema(ctx, r, sql, !d.isSerializable && !sql.mention("serializable", "'serializable"))
		}
	}
	if _, isRefusal := errors.AsType[*wire.Error](err); err != nil && !isRefusal {
		return facts, err
	}
	facts.alike = d.alikeIn(r.Scenario, facts.schema)
	d.variants.Store(r.Scenario.Variant, facts)
	return facts, nil
}
