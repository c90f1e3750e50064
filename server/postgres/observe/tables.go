package observe

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"lockstep/server/protocol"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Extent is how much of the tables is read.
type Extent struct{ Tables, Rows, CellBytes, DiskBytes int }

// Shown is what fits beside the lanes. Whole is what a search compares.
var (
	Shown = Extent{Tables: 8, Rows: 50, CellBytes: 200, DiskBytes: 1 << 20}
	Whole = Extent{Tables: math.MaxInt32, Rows: math.MaxInt, CellBytes: math.MaxInt, DiskBytes: 16 << 20}
)

// Cut leaves out what a table has beyond the extent.
func (e Extent) Cut(table protocol.Table) protocol.Table {
	kept := table.Rows[:min(len(table.Rows), e.Rows)]
	table.Rows, table.Omitted = make([][]*string, len(kept)), table.Omitted+len(table.Rows)-len(kept)
	for i, row := range kept {
		table.Rows[i] = slices.Clone(row)
		for n, cell := range row {
			if cell != nil {
				table.Rows[i][n] = new(e.cutCell(*cell))
			}
		}
	}
	return table
}

func (e Extent) cutCell(cell string) string {
	if len(cell) > e.CellBytes {
		return strings.ToValidUTF8(cell[:e.CellBytes], "") + "…"
	}
	return cell
}

// Nothing here opens a learner's table, so no lock can hold it up. COPY leaves out generated columns.
// A key is the primary key, or else the first unique index that covers every row.
const tablesSQL = `
SELECT nspname, relname, ARRAY(SELECT attname::text FROM pg_attribute
         WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum),
       (SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY(indkey[0:indnkeyatts - 1]))
        FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
        ORDER BY indisprimary DESC, indexrelid LIMIT 1)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid >= 16384 AND relkind = 'r' AND relpersistence <> 't' ORDER BY c.oid LIMIT $1`

type tableName struct {
	Schema, Name string
	Columns, Key []string
}

// keyIndexes is nil if there is no key, or if a part of it is a generated column.
func (t tableName) keyIndexes() (indexes []int) {
	for _, column := range t.Key {
		at := slices.Index(t.Columns, column)
		if at < 0 {
			return nil
		}
		indexes = append(indexes, at)
	}
	slices.Sort(indexes)
	return indexes
}

// ReadTables returns the committed rows. No statement may be running: a read that overlapped it could fail its NOWAIT.
func (o *Observer) ReadTables(ctx context.Context, extent Extent) ([]protocol.Table, error) {
	rows, _ := o.conn.Query(ctx, tablesSQL, extent.Tables)
	names, err := pgx.CollectRows(rows, pgx.RowToStructByPos[tableName])
	tables := make([]protocol.Table, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		tables[i], err = o.readTable(ctx, names[i], extent)
	}
	if err == nil {
		o.lastTables = tables
	}
	return tables, err
}

// shownTables hold for as long as the snapshot is the same.
type shownTables struct {
	tables   []protocol.Table
	snapshot string
}

// NoteNoTables says that there were none when the observer was new.
func (o *Observer) NoteNoTables() { o.shown = shownTables{[]protocol.Table{}, o.firstSnapshot} }

// ReadShownTables is ReadTables for what fits beside the lanes, and follows a reading of the locks.
// Most steps commit nothing, and then it asks nothing.
func (o *Observer) ReadShownTables(ctx context.Context, locks *LockTable) ([]protocol.Table, error) {
	barsReaders := func(r lockRow) bool { return r.lockType == "relation" && r.mode == "AccessExclusiveLock" }
	if locks.snapshot == o.shown.snapshot && !locks.truncated && locks.find(barsReaders) == nil {
		return o.shown.tables, nil
	}
	o.shown = shownTables{}
	tables, err := o.ReadTables(ctx, Shown)
	if err == nil && !slices.ContainsFunc(tables, func(table protocol.Table) bool { return table.Stale != "" }) {
		o.shown = shownTables{tables, locks.snapshot}
	}
	return tables, err
}

var errTableTooLarge = errors.New("large")

func (o *Observer) readTable(ctx context.Context, name tableName, extent Extent) (protocol.Table, error) {
	table := protocol.Table{Name: strings.TrimPrefix(name.Schema+"."+name.Name, "public."), Columns: name.Columns, Rows: [][]*string{}}
	table.Key = name.keyIndexes()
	err := o.copyTable(ctx, pgx.Identifier{name.Schema, name.Name}.Sanitize(), &rowCollector{table: &table, extent: extent})
	if _, rollbackErr := o.conn.Exec(ctx, "ROLLBACK"); rollbackErr != nil || err == nil {
		table.Sort()
		return table, rollbackErr
	}
	table.Rows, table.Omitted = [][]*string{}, 0
	if at := slices.IndexFunc(o.lastTables, func(t protocol.Table) bool { return t.Name == table.Name }); at >= 0 {
		table = o.lastTables[at]
	}
	table.Stale = "unreadable"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "55P03" {
		table.Stale = "locked"
	} else if errors.Is(err, errTableTooLarge) {
		table.Stale = "large"
	}
	return table, nil
}

// copyTable uses COPY because SELECT would run the learner's views, policies and index predicates.
func (o *Observer) copyTable(ctx context.Context, identifier string, rows *rowCollector) error {
	lock := "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; LOCK TABLE ONLY " + identifier + " IN ACCESS SHARE MODE NOWAIT"
	if _, err := o.conn.Exec(ctx, lock); err != nil {
		return err
	}
	var size int
	if err := o.conn.QueryRow(ctx, "SELECT pg_table_size($1::text::regclass)", identifier).Scan(&size); err != nil {
		return err
	}
	if size > rows.extent.DiskBytes {
		return errTableTooLarge
	}
	_, err := o.conn.PgConn().CopyTo(ctx, rows, "COPY "+identifier+" TO STDOUT")
	if err == nil && rows.bytes > maxReadBytes {
		return errTableTooLarge
	}
	return err
}

// rowCollector reads COPY's text format. Each write is one row.
type rowCollector struct {
	table  *protocol.Table
	extent Extent
	bytes  int
}

// maxReadBytes bounds what is kept of one table, whose values may be compressed on disk.
const maxReadBytes = 16 << 20

var copyEscapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\b`, "\b", `\f`, "\f", `\v`, "\v")

func (c *rowCollector) Write(line []byte) (int, error) {
	if len(c.table.Rows) == c.extent.Rows || c.bytes > maxReadBytes {
		c.table.Omitted++
		return len(line), nil
	}
	row := make([]*string, len(c.table.Columns))
	for i, cell := range strings.Split(strings.TrimSuffix(string(line), "\n"), "\t") {
		cell = c.extent.cutCell(cell)
		c.bytes += len(cell)
		if i < len(row) && cell != `\N` {
			row[i] = new(strings.Clone(copyEscapes.Replace(cell)))
		}
	}
	c.table.Rows = append(c.table.Rows, row)
	return len(line), nil
}
