package explore

import (
	"slices"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

const lockedInOneGo = "whatever uses it takes its snapshot and locks its rows in one go"

// undividedBecause says why the search cannot stop everywhere in this SQL, or is empty.
func (d *depth) undividedBecause(sql string, words script.Words, isElsewhere bool) string {
	shape := script.ShapeOf(sql, true)
	advisoryCalls := words.Count("pg_advisory_*", "pg_try_advisory_*")
	hasPlaces := words.Mention("insert", "update", "delete", "merge", "execute") || words.LockRows() || d.routines.areCalledBy(words) ||
		advisoryCalls > 1 || advisoryCalls == 1 && (d.hasLongSnapshots || words.Mention("from"))
	switch {
	case d.noGates != "" && hasPlaces:
		return d.noGates
	case isElsewhere && hasPlaces:
		return "it runs in another database"
	case shape.CommitsItself:
		return "it is sent as one query, or commits by itself"
	case shape.LocksUnseen:
		return "a subquery may lock several rows in one go"
	case words.StartWith("prepare", "create") && words.LockRows() && !words.Mention("function", "procedure"):
		return lockedInOneGo
	case words.StartWith("lock", "truncate") && words.Mention(","):
		return "it locks several tables in one go"
	case words.Mention("setval") || words.Count("nextval") > 1:
		return "its calls on a sequence ran in one go"
	case d.clock.standsStill && words.Mention("<", ">", "between") && d.clock.in(words) != never &&
		d.clock.all.Mention("interval", "make_interval"):
		return `it compares the time, which hardly moves unless a step has \advance`
	}
	return d.routines.gapIn(words)
}

// noteUndivided names the step, unless the reason is empty.
func (o *Order) noteUndivided(step scenario.Step, reason string) {
	note := protocol.Undivided{Line: step.Line, Statement: scenario.Abridged(step.Text), Reason: reason}
	if reason != "" && !slices.Contains(o.undivided, note) {
		o.undivided = append(o.undivided, note)
	}
}

// gapsInSetup finds what runs without a step calling it: triggers, defaults and views.
func (all routines) gapsInSetup(s *scenario.Scenario) (found []protocol.Undivided) {
	for _, query := range s.Setup {
		words := script.WordsOf(query.SQL)
		if !words.StartWith("create", "alter") || words.Mention("create function", "create procedure", "replace function", "replace procedure") {
			continue
		}
		reason := all.gapIn(words[1:])
		switch {
		case words.Mention("constraint trigger") && words.Mention("deferred", "deferrable"):
			reason = "a deferred trigger and its commit ran in one go"
		case words.LockRows() && words.Mention("view", "rule"):
			reason = lockedInOneGo
		case words.Mention("exclude using", "without overlaps") && len(outcomesOf(s)) > 0:
			reason = "two rows that are checked against it at the same instant can deadlock"
		}
		if reason != "" {
			found = append(found, protocol.Undivided{Line: query.Line, Statement: scenario.Abridged(query.SQL), Reason: reason})
		}
	}
	return found
}

func gapsInCluster(cluster scenario.Cluster) (found []protocol.Undivided) {
	if cluster.Pooler != nil {
		const reason = "it handed out the connection that was used last, and one with further clients may hand out any"
		found = append(found, protocol.Undivided{Statement: "pooler", Reason: reason})
	}
	if cluster.Standby != nil {
		found = append(found, protocol.Undivided{Statement: "standby", Reason: "it was behind only while a step held replication back"})
	}
	return found
}
