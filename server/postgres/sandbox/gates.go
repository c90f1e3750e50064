package sandbox

import (
	"context"
	_ "embed"

	"lockstep/server/format/script"
)

//go:embed gates.sql
var gatesSQL string

// GateClass is the first half of the advisory keys in gates.sql.
const GateClass = 1819239275

func (p *Pool) templateOf(ctx context.Context, hasGates bool) (*template, error) {
	if !hasGates {
		return p.template, nil
	}
	p.makingGated.Lock()
	defer p.makingGated.Unlock()
	if p.gated != nil {
		return p.gated, nil
	}
	scratch, err := p.folder()
	if err != nil {
		return nil, err
	}
	steps := append(bootstrap(p.isSuperuser, Database), bootstrapStep{Database, clockSQL + gatesSQL, []string{"-O", "-j"}})
	p.gated, err = loadTemplate(ctx, p.Installation, p.user, scratch, steps)
	return p.gated, err
}

// SeesGates reports whether SQL could tell that there are gates, or take one away.
func SeesGates(sql script.Words) bool {
	return sql.Mention("pg_trigger", "pg_constraint", "pg_proc", "pg_depend", "pg_event_trigger*", "event trigger", "information_schema",
		"relhastriggers", "hastriggers", "relchecks", "pg_exception_context", "pg_roles", "pg_user", "including all",
		"including constraints", "disable trigger all", "disable trigger user", "session_replication_role", "lockstep_gate*",
		"pg_stat_activity", "pg_stat_get_activity", "pg_blocking_pids", "pg_lock_status")
}
