package run

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/postgres/wire"
)

const (
	insufficientPrivilege = "42501"
	undefinedObject       = "42704"
	undefinedTable        = "42P01"
	undefinedFunction     = "42883"
	undefinedSchema       = "3F000"
	duplicateSchema       = "42P06"
	invalidValue          = "22023"
	notSupported          = "0A000"
	// undefinedFile is an extension that is not installed, before PostgreSQL 15.
	undefinedFile = "58P01"
)

func isUndefined(code string) bool {
	return slices.Contains([]string{undefinedObject, undefinedTable, undefinedFunction, undefinedSchema}, code)
}

// restore sends the statements of a dump. Each is tried, and one that the server refuses is passed over
// only if that is for a known difference between servers, which no session here could be affected by unseen.
type restore struct {
	run *Run
	// hasCreated is false among the DROPs that pg_dump --clean starts with.
	hasCreated     bool
	altersDatabase bool
	// forbidden and absent are the extensions that were passed over, and lacksObjects is true if any object was.
	forbidden, absent []string
	lacksObjects      bool
	lacksOwners       bool
}

func (d *restore) send(ctx context.Context, query scenario.Query, words script.Words) error {
	r := d.run
	d.altersDatabase = d.altersDatabase || query.AltersDatabase()
	// An error would abort a transaction that the setup has begun.
	isGuarded := r.side.transaction == 'T' && words.StartWith("set", "alter", "grant", "revoke", "comment", "create", "drop") &&
		!words.StartWith("set transaction")
	if isGuarded {
		if _, err := r.Query(ctx, "SAVEPOINT lockstep_dump"); err != nil {
			return err
		}
	}
	_, err := r.send(ctx, query)
	refusal, isRefusal := errors.AsType[*wire.Error](err)
	if isRefusal && r.side.conn != nil {
		if isGuarded {
			_, _ = r.Query(ctx, "ROLLBACK TO lockstep_dump") // if it fails, the transaction stays aborted
		}
		if r.side.transaction != 'E' && d.passOver(ctx, statement{words.Outer(), query.SQL}, refusal.Code) {
			err = nil
		}
	}
	if err == nil && isGuarded {
		_, err = r.Query(ctx, "RELEASE lockstep_dump")
	}
	if words.StartWith("create") {
		d.hasCreated = true
	}
	if d.lacksOwners && words.StartWith("alter table") && words.Mention("enable row level security") {
		table := statement{words.Outer(), query.SQL}.nameAfter(".")
		d.note("row security for the sessions, which as owners are exempt unless it is forced", table)
	}
	return err
}

// undoDumpSettings keeps a search_path that someone has put into the dump.
const undoDumpSettings = `RESET row_security;
SELECT pg_catalog.set_config(name, NULL, false) FROM pg_catalog.pg_settings WHERE name = 'search_path' AND setting IN ('', '""')`

// end lets the statements after a dump name their tables as the sessions do.
func (d *restore) end(ctx context.Context) (err error) {
	if d.altersDatabase && d.run.side.transaction == 'I' {
		d.run.side.quit(ctx)
	} else {
		_, err = d.run.Query(ctx, undoDumpSettings)
	}
	d.hasCreated, d.altersDatabase = false, false
	return err
}

func (d *restore) note(kind, name string) bool {
	d.run.side.passedOver.Add(kind, name)
	return true
}

// passOver notes a statement that failed with this code, unless the setup must fail with it.
func (d *restore) passOver(ctx context.Context, s statement, code string) bool {
	isDenied := code == insufficientPrivilege
	switch {
	case s.StartWith("drop schema public", "drop schema if exists public") && isDenied,
		s.StartWith("create schema public") && code == duplicateSchema:
		return d.note("making the schema public, which is there already", "")
	case !d.hasCreated && s.StartWith("drop", "alter", "select") && s.Mention("drop", "lo_unlink") && isUndefined(code):
		return d.note("dropping what is not there yet", "")
	case d.passOverRights(ctx, s, code):
		return true
	case s.StartWith("set default_tablespace") && code == invalidValue:
		return d.note("tablespaces", s.nameAfter("="))
	case s.StartWith("set * =") && code == undefinedObject:
		return d.note("settings that this PostgreSQL lacks", s.nameAfter("set"))
	case s.StartWith("select") && s.Mention("pg_restore_*") && code == undefinedFunction:
		return d.note("planner statistics, which this PostgreSQL cannot load", "")
	case s.StartWith("create extension"):
		return d.passOverExtension(s, code)
	case s.StartWith("create publication", "create subscription", "alter publication", "alter subscription") &&
		(isDenied || d.lacksObjects && code == undefinedObject):
		d.lacksObjects = true
		return d.note("replication that needs a superuser", s.Words[2].Text)
	case s.StartWith("comment on") && (isDenied || d.lacksObjects && isUndefined(code)):
		return !isDenied || d.note("comments on what belongs to another role", "")
	case s.StartWith("grant", "revoke") && s.Mention("on function", "on table") && !s.Mention(scenario.WorkerRole) &&
		len(d.forbidden)+len(d.absent) > 0 && (code == undefinedTable || code == undefinedFunction):
		return d.note("rights on the objects of those extensions", "")
	}
	return false
}

func (d *restore) passOverExtension(s statement, code string) bool {
	name := s.nameAfter("create extension if not exists", "create extension")
	isAbsent := code == notSupported || code == undefinedFile || code == undefinedObject && len(d.absent) > 0
	isForbidden := code == insufficientPrivilege || code == undefinedObject && len(d.forbidden) > 0
	if !isAbsent && !isForbidden || usesExtension(d.run.Scenario, name) {
		return false
	}
	d.lacksObjects = true
	if isAbsent {
		d.absent = append(d.absent, name)
		return d.note("extensions that are not installed here", name)
	}
	d.forbidden = append(d.forbidden, name)
	return d.note("extensions that need a superuser", name)
}

// otherFunctions are those of well-known extensions that do not start with the extension's name.
var otherFunctions = map[string][]string{
	"amcheck":         {"bt_index_* (", "gin_index_check (", "verify_heapam ("},
	"earthdistance":   {"earth_* (", "ll_to_earth ("},
	"pageinspect":     {"get_raw_page (", "heap_page_item* (", "page_header (", "bt_page_* (", "bt_metap ("},
	"pg_freespacemap": {"pg_freespace ("},
	"pg_surgery":      {"heap_force_* ("},
	"pg_walinspect":   {"pg_get_wal_record* (", "pg_get_wal_stats (", "pg_get_wal_block_info ("},
	"pgstattuple":     {"pgstatindex ("},
	"postgis":         {"st_* ("},
	"xml2":            {"xpath_* (", "xslt_process ("},
}

// usesExtension looks where a missing extension would not fail the setup: in the steps, the claims and the bodies of functions.
// A server shows an extension's objects only once they are made, so this goes by their names.
func usesExtension(s *scenario.Scenario, name string) bool {
	uses := append([]string{name + " (", name + "_* ("}, otherFunctions[name]...)
	if strings.HasPrefix(name, "pg_") {
		uses = append(uses, "from "+name+"*", "join "+name+"*", ". "+name+"*")
	}
	texts := s.SQL()
	if s.Challenge != nil {
		texts = append(texts, s.Challenge.Starter.Text, s.Challenge.Solution.Text)
	}
	return slices.ContainsFunc(texts, func(sql string) bool {
		words := script.WordsOf(sql)
		return !words.StartWith("grant", "revoke", "comment", "copy") && words.Mention(uses...)
	})
}
