package scenario

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/script"
)

// The comments that pg_dump puts around its output.
const (
	dumpOpening = "-- PostgreSQL database dump"
	dumpClosing = "-- PostgreSQL database dump complete"
)

// emptiesPath is in every dump, and shows one whose comments were taken out.
const emptiesPath = "SELECT pg_catalog.set_config('search_path', '', false);"

// dumpState follows what pg_dump wrote in one text. Only there is anything passed over.
type dumpState struct {
	isOpen bool
	// database is the one that pg_dump --create makes, as SQL names it. The scenario's own takes its place.
	database string
}

func (d *dumpState) seeComment(comment string) {
	if comment = strings.TrimSpace(comment); comment == dumpOpening || comment == dumpClosing {
		d.isOpen = comment == dumpOpening
	}
}

// connect accepts only the database that the dump has made. pg_dump names an unusual one in a connection string.
func (d *dumpState) connect(argument string) error {
	isOwn := strings.Trim(argument, `"`) == strings.Trim(d.database, `"`) || strings.HasPrefix(argument, `-reuse-previous=on "dbname=`)
	if d.database == "" || !isOwn {
		return errors.New(`a setup runs in one database; remove this \connect, or dump one database with pg_dump`)
	}
	return nil
}

const identifier = `("(?:[^"]|"")+"|[^\s";]+)`

var (
	createsDatabase = regexp.MustCompile(`^CREATE DATABASE ` + identifier + ` WITH TEMPLATE = template0\b`)
	setsForDatabase = regexp.MustCompile(`(?s)^ALTER DATABASE ` + identifier + ` (SET .*);$`)
	namesDatabase   = regexp.MustCompile(`^(?:(?:DROP|ALTER|COMMENT ON) DATABASE(?: IF EXISTS)?|` +
		`(?:GRANT|REVOKE) [A-Z, ]+ ON DATABASE|ALTER ROLE ` + identifier + ` IN DATABASE) ` + identifier)
	liftsTimeout = regexp.MustCompile(`^SET \w+_timeout = 0;$`)
)

// add puts a statement into the setup. What a dump says about its database is never sent, since a real one may have that name.
func (r *setupReader) add(query Query) *Error {
	s, d := r.scenario, &r.dump
	if !d.isOpen && query.SQL == emptiesPath {
		d.isOpen = true
		for i := len(s.Setup) - 1; i >= r.first && strings.HasPrefix(s.Setup[i].SQL, "SET "); i-- {
			s.Setup[i].IsDumped = true
		}
	}
	query.IsDumped = d.isOpen
	created, setting := createsDatabase.FindStringSubmatch(query.SQL), setsForDatabase.FindStringSubmatch(query.SQL)
	switch {
	case !d.isOpen:
	case created != nil && d.database != "":
		return query.Fault(0, "a setup runs in one database, and this is a second; dump one database with pg_dump")
	case created != nil:
		d.database = created[1]
		s.Setup = append(s.Setup[:r.first], slices.DeleteFunc(s.Setup[r.first:], d.isAboutDatabase)...)
		s.PassedOver.Add("making a database, with its locale and rights, since the scenario has its own", d.database)
		return nil
	case setting != nil && setting[1] == d.database:
		query.SQL = forOwnDatabase(setting[2])
	case d.isAboutDatabase(query):
		if script.WordsOf(query.SQL).StartWith("alter role") {
			s.PassedOver.Add("a role's own settings", namesDatabase.FindStringSubmatch(query.SQL)[1])
		}
		return nil
	}
	s.Setup = append(s.Setup, query)
	return nil
}

func (d *dumpState) isAboutDatabase(query Query) bool {
	names := namesDatabase.FindStringSubmatch(query.SQL)
	return query.IsDumped && names != nil && names[2] == d.database
}

const altersOwnDatabase = "BEGIN EXECUTE format('ALTER DATABASE %I %s', current_database(), "

// forOwnDatabase keeps a database's setting, such as its isolation level, whatever the scenario's database is called.
func forOwnDatabase(setting string) string {
	tag := "set"
	for strings.Contains(setting, "$"+tag) {
		tag += "_"
	}
	return fmt.Sprintf("DO $%s_do$%s$%[1]s$%[3]s$%[1]s$); END$%[1]s_do$;", tag, altersOwnDatabase, setting)
}

// AltersDatabase is true of a dump's setting that only a new connection gets.
func (q Query) AltersDatabase() bool { return q.IsDumped && strings.Contains(q.SQL, altersOwnDatabase) }

// HasDump reports whether some of the setup was written by pg_dump.
func (s *Scenario) HasDump() bool {
	return slices.ContainsFunc(s.Setup, func(query Query) bool { return query.IsDumped })
}

// searchable is the text in which to look for what a statement does.
// A dump lifts the timeouts of its own connection, which must not be taken for a scenario that has timeouts.
func (q Query) searchable() string {
	switch {
	case q.Rows != nil:
		return q.SQL + q.Rows.words
	case q.IsDumped && liftsTimeout.MatchString(q.SQL):
		return ""
	}
	return q.SQL
}
