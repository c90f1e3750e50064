package psql

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// The SQL behind \d and its kin. As in psql, the session itself runs it, with no BEGIN or savepoint around it.
const (
	listTablesSQL = `SELECT schemaname AS "Schema", tablename AS "Name" FROM pg_catalog.pg_tables
WHERE schemaname NOT IN ('pg_catalog', 'information_schema') ORDER BY 1, 2`

	describeTableSQL = `SELECT attname AS "Column", pg_catalog.format_type(atttypid, atttypmod) AS "Type",
  CASE WHEN attnotnull THEN 'not null' END AS "Nullable", pg_catalog.pg_get_expr(adbin, adrelid) AS "Default"
FROM pg_catalog.pg_attribute LEFT JOIN pg_catalog.pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE attrelid = :'table'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum;
SELECT pg_catalog.pg_get_indexdef(indexrelid) AS "Indexes" FROM pg_catalog.pg_index
WHERE indrelid = :'table'::regclass ORDER BY 1`

	kindSQL = `CASE c.relkind WHEN 'r' THEN 'table' WHEN 'p' THEN 'partitioned table' WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view'
  WHEN 'S' THEN 'sequence' WHEN 'f' THEN 'foreign table' WHEN 'i' THEN 'index' WHEN 'I' THEN 'partitioned index' ELSE 'type' END`

	listSQL = `SELECT nspname AS "Schema", c.relname AS "Name", :kind AS "Type", pg_catalog.pg_get_userbyid(c.relowner) AS "Owner", :columns
FROM :matching AND strpos(:'kinds', c.relkind::text) > 0 ORDER BY 1, 2`

	matchingSQL = `pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relname ~ :'name' AND nspname ~ :'schema' AND (:'schema' <> '' OR pg_catalog.pg_table_is_visible(c.oid))
  AND (:'name' <> '' OR nspname !~ '^(pg_catalog|information_schema)$')`

	indexColumns = `(SELECT t.relname FROM pg_catalog.pg_index JOIN pg_catalog.pg_class t ON t.oid = indrelid
  WHERE indexrelid = c.oid) AS "Table"`

	relationColumns = `CASE c.relpersistence WHEN 'p' THEN 'permanent' WHEN 't' THEN 'temporary' ELSE 'unlogged' END AS "Persistence",
  (SELECT amname FROM pg_catalog.pg_am WHERE oid = c.relam) AS "Access method",
  pg_catalog.pg_size_pretty(pg_catalog.pg_table_size(c.oid)) AS "Size", pg_catalog.obj_description(c.oid, 'pg_class') AS "Description"`
)

//go:embed describe.sql
var describeFullySQL string

// description gathers the answer to a query of the catalogs.
type description struct {
	// name is the command's argument, or is empty.
	name    string
	results []protocol.Result
}

func (l *Lane) catalogQuery(action script.Action, args []string) query {
	q := query{Action: action, kind: catalog, sql: listTablesSQL, description: description{name: strings.Join(args, "")}}
	schema, name := patternsOf(q.name)
	parts := script.Variables{"table": q.name, "schema": schema, "name": name, "kind": kindSQL, "matching": matchingSQL}
	switch {
	case action.Verb == script.ListIndexes:
		parts["kinds"], parts["columns"], q.sql = "iI", indexColumns, listSQL
	case action.Verb == script.DescribeFully && len(args) == 0:
		parts["kinds"], parts["columns"], q.sql = "rpvmSf", relationColumns, listSQL
	case action.Verb == script.DescribeFully:
		parts["shows_method"], q.sql = strconv.FormatBool(!l.variables.IsOn("HIDE_TABLEAM")), describeFullySQL
	case len(args) > 0:
		q.sql = describeTableSQL
	}
	q.sql = parts.Fill(q.sql)
	return q
}

// patternsOf turns a pattern of psql's, such as app.job_*, into regular expressions. One is empty if its part is left out.
func patternsOf(pattern string) (schema, name string) {
	isQuoted := false
	whole := func(text string) string {
		if text == "" {
			return ""
		}
		return "^(" + text + ")$"
	}
	for i, c := range pattern {
		switch {
		case c == '"':
			if isQuoted = !isQuoted; isQuoted && i > 0 && pattern[i-1] == '"' {
				name += `"`
			}
		case isQuoted || c == '$':
			name += regexp.QuoteMeta(string(c))
		case c == '.':
			schema, name = name, ""
		case c == '*':
			name += ".*"
		case c == '?':
			name += "."
		default:
			name += strings.ToLower(string(c))
		}
	}
	return whole(schema), whole(name)
}

func (l *Lane) showCatalog(q *query) {
	switch isOwnLayout := q.Verb == script.Describe || q.Verb == script.ListTables; {
	case isOwnLayout:
		for _, result := range q.results {
			result.Display = protocol.Display{IsExpanded: result.Display.IsExpanded && q.name == ""}
			l.stage.Emit(result)
		}
	case q.hasFailed:
	case q.Verb == script.DescribeFully && q.name != "":
		l.showRelations(q.name, q.results[0], q.results[1], q.results[2])
	default:
		l.showList(q)
	}
}

func (l *Lane) showList(q *query) {
	list, one, several := q.results[0], "relation", "relations"
	// From 18 on, psql names the kind.
	version, _ := strconv.Atoi(l.variables["SERVER_VERSION_NUM"])
	if version >= 180000 && q.Verb == script.ListIndexes {
		one, several = "indexes", "indexes"
	}
	switch {
	case len(list.Rows) > 0:
		list.Display.Title = "List of " + several
		l.stage.Emit(list)
	case q.name == "":
		l.echo("Did not find any " + several + ".")
	default:
		l.echo("Did not find any " + one + ` named "` + q.name + `".`)
	}
}

// showRelations takes the three results of describe.sql. Each has a relation's oid first.
func (l *Lane) showRelations(name string, relations, columns, footers protocol.Result) {
	if len(relations.Rows) == 0 {
		l.echo(`Did not find any relation named "` + name + `".`)
		l.afterError(protocol.Error{})
	}
	if relations.Omitted+columns.Omitted+footers.Omitted > 0 {
		l.fail(`too much matches "%s" to describe it all; name fewer tables`, name)
		return
	}
	for _, relation := range relations.Rows {
		id, title, isStored := *relation[0], *relation[1], *relation[2] == "t"
		var shown []int
		for i, column := range columns.Columns {
			isHidden := column == "Compression" && l.variables.IsOn("HIDE_TOAST_COMPRESSION")
			if i > 0 && !isHidden && (isStored || column != "Compression" && column != "Stats target") {
				shown = append(shown, i)
			}
		}
		table := protocol.Result{Origin: l.Origin(), Tag: "SELECT", IsTable: true, Rows: [][]*string{}}
		table.Columns, table.Types = pick(columns.Columns, shown), slices.Repeat([]protocol.ValueType{protocol.Text}, len(shown))
		table.Display = protocol.Display{Title: title, HasOwnFooter: true}
		for _, row := range columns.Rows {
			if *row[0] == id {
				table.Rows = append(table.Rows, pick(row, shown))
			}
		}
		l.stage.Emit(table)
		footer := ""
		for _, row := range footers.Rows {
			if *row[0] == id {
				footer += *cmp.Or(row[1], new("")) + "\n"
			}
		}
		l.echo(footer)
	}
}

func pick[T any](all []T, indexes []int) (picked []T) {
	for _, i := range indexes {
		picked = append(picked, all[i])
	}
	return picked
}
