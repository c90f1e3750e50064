package sandbox

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lockstep/server/format/script"
)

// maxUses bounds the dead rows in the catalogs, which nothing vacuums.
const maxUses = 500

// Needs say what some SQL must be given new, because it could tell a used one.
type Needs struct {
	Server, Connections bool
	// These are for the caller to set. IsFirst asks for a server that no other work has had. Standby goes with Server.
	Gates, Standby, IsFirst bool
	// leavesTraces is true if it can change what no fingerprint shows.
	leavesTraces bool
}

// NeedsOf reads all the SQL of one piece of work.
func NeedsOf(all []string) (needs Needs) {
	for _, sql := range all {
		words := script.WordsOf(sql)
		needs.Server = needs.Server || readsCounters(words)
		needs.Connections = needs.Connections || words.Signal() || words.Mention(
			"pg_stat*", "current_setting", "show * .", "setseed", "set seed", "pg_my_temp_schema", "temp_buffers")
		needs.leavesTraces = needs.leavesTraces || words.Mention("alter system", "load", "copy", "injection_point*")
	}
	return needs
}

// readsCounters finds statistics, and the ids and positions that only ever grow.
func readsCounters(words script.Words) bool {
	for i, word := range words {
		isStatistics := words[i:].StartWith("pg_stat_*", "pg_statio_*") && word.Text != "pg_stat_activity"
		if isStatistics || strings.HasSuffix(word.Text, "lsn") {
			return true
		}
	}
	return words.Mention("oid", "xid*", "txid*", "xmin", "xmax", "backend_x*", "relfrozenxid", "datfrozenxid", "age (", "mxid_age",
		"pg_current_*", "relfilenode", "pg_relation_file*", "pg_toast*", "pg_temp_*", "pg_notification_queue_usage", ":: reg* ::")
}

// Renew gives a server that work with these needs cannot tell from a new one. That is used if it can be
// brought back to its start, which costs far less; otherwise used is closed. used may be nil.
// No session may be in a transaction on it.
func (p *Pool) Renew(ctx context.Context, used *Sandbox, needs Needs) (box *Sandbox, err error) {
	if used == nil && !needs.Server && !needs.IsFirst {
		used = p.takeFromShelf(needs.Gates)
	}
	box = used
	if used == nil || needs.Server || p.restore(ctx, used) != nil {
		if used != nil {
			used.Close()
		}
		if box, err = p.TakeWith(ctx, needs); err != nil {
			return nil, err
		}
		if err := p.learnPristine(ctx, box); err != nil {
			box.Close()
			return nil, err
		}
	}
	box.uses++
	if needs.leavesTraces && p.isSuperuser {
		box.uses = maxUses
	}
	return box, nil
}

// KeepsUsed reports whether PutBack is of any use.
func (p *Pool) KeepsUsed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.room > 0
}

// PutBack keeps a server that Renew gave for other work, or closes it. Only its observer may still be connected.
func (p *Pool) PutBack(box *Sandbox) {
	box.OnCheck(func() {})
	p.mu.Lock()
	isKept := len(p.shelf) < p.room
	if isKept {
		p.shelf = append(p.shelf, box)
	}
	p.mu.Unlock()
	if !isKept {
		box.Close()
	}
}

func (p *Pool) takeFromShelf(hasGates bool) *Sandbox {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.shelf, func(box *Sandbox) bool { return box.HasGates == hasGates })
	if at < 0 {
		return nil
	}
	box := p.shelf[at]
	p.shelf = slices.Delete(p.shelf, at, at+1)
	return box
}

// closeShelved closes the server that has been kept longest, and is false if there is none.
func (p *Pool) closeShelved() bool {
	p.mu.Lock()
	if len(p.shelf) == 0 {
		p.mu.Unlock()
		return false
	}
	box := p.shelf[0]
	p.shelf = slices.Delete(p.shelf, 0, 1)
	p.mu.Unlock()
	box.Close()
	return true
}

var errChanged = errors.New("the server cannot be brought back to its start")

func (p *Pool) restore(ctx context.Context, box *Sandbox) error {
	if p.IsBorrowed || box.uses >= maxUses {
		return errChanged
	}
	fingerprint, prepared, err := p.fingerprint(ctx, box)
	p.mu.Lock()
	isChanged := fingerprint != p.pristine[box.HasGates]
	p.mu.Unlock()
	if err != nil || isChanged {
		return errors.Join(err, errChanged)
	}
	if prepared > 0 {
		if _, err := box.Observer.Exec(ctx, "SET ROLE "+LearnerRole); err != nil {
			return err
		}
		err := rollBackPrepared(ctx, box.Observer)
		if _, resetErr := box.Observer.Exec(ctx, "RESET ROLE"); err != nil || resetErr != nil {
			return errors.Join(err, resetErr)
		}
	}
	if !p.isSuperuser {
		owners := LearnerRole
		if box.HasGates {
			owners += ", " + WorkerRole
		}
		_, err = box.Observer.Exec(ctx, "DROP OWNED BY "+owners+" CASCADE")
	}
	return errors.Join(err, box.setJumps(nil))
}

func (p *Pool) learnPristine(ctx context.Context, box *Sandbox) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pristine[box.HasGates] == "" && !p.IsBorrowed {
		p.pristine[box.HasGates], _, err = p.fingerprint(ctx, box)
	}
	return err
}

// An ordinary role's fingerprint is of what DROP OWNED would not undo.
const unownedSQL = `
SELECT concat_ws(':', (SELECT count(*) FROM pg_db_role_setting), (SELECT sum(xmin::text::bigint) FROM pg_database),
  (SELECT xmin FROM pg_namespace WHERE nspname = 'public'), (SELECT count(*) FROM pg_shdescription),
  (SELECT xmin FROM pg_description WHERE objoid = 2200 AND classoid = 'pg_namespace'::regclass))`

// A superuser's is of every catalog, and this writes its query. A row that was added or changed is newer
// than any before, and one that was removed is missing from the count.
const catalogsSQL = `
SELECT format($$SELECT concat_ws(':', sum(count), age('3'::xid) - min(min), (SELECT count(*) FROM pg_get_replication_slots()))
              FROM (%s) catalogs$$,
  string_agg(format('SELECT count(*), min(age(xmin)) FROM %s', oid::regclass), ' UNION ALL ' ORDER BY oid))
FROM pg_class WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r'`

func (p *Pool) fingerprint(ctx context.Context, box *Sandbox) (fingerprint string, prepared int, err error) {
	sql := unownedSQL
	if p.isSuperuser {
		if err := box.Observer.QueryRow(ctx, catalogsSQL).Scan(&sql); err != nil {
			return "", 0, err
		}
	}
	err = box.Observer.QueryRow(ctx, "SELECT ("+sql+"), count(*) FROM pg_prepared_xact()").Scan(&fingerprint, &prepared)
	return fingerprint, prepared, err
}
