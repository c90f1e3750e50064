// Pgx prints all that pgx gets. With the argument "typical", it is an ordinary short session.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

var ctx = context.Background()

func main() {
	time.Local = time.UTC
	if slices.Contains(os.Args[1:], "typical") {
		typical()
		return
	}
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		fmt.Println("#", mode)
		conn := connect("default_query_exec_mode=" + mode)
		statements(conn)
		batches(conn)
		check(conn.Close(ctx))
	}
	for _, version := range []string{"3.0", "3.2"} {
		fmt.Println("# protocol", version)
		conn := connect("max_protocol_version=" + version)
		if conn.PgConn().ParameterStatus("server_version") >= "18" {
			fmt.Println("a long cancel key:", len(conn.PgConn().SecretKey()) > 4)
		}
		cancel(conn, "SELECT pg_advisory_lock(1)", "advisory")
		cancel(conn, "SELECT pg_sleep(600)", "PgSleep")
		notifications(conn)
		check(conn.Close(ctx))
	}
	conn := connect("")
	binaryValues(conn)
	copies(conn)
	vanish(conn)
	check(conn.Close(ctx))
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func connect(settings string) *pgx.Conn {
	config := must(pgx.ParseConfig(settings))
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { fmt.Printf("notice %+v\n", *notice) }
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: time.Minute}
	}
	return must(pgx.ConnectConfig(ctx, config))
}

// showError prints an error of PostgreSQL's. Any other ends the program.
func showError(err error) {
	if fields, ok := errors.AsType[*pgconn.PgError](err); ok {
		fmt.Printf("error %+v\n", *fields)
		return
	}
	check(err)
}

func show(rows pgx.Rows, _ error) {
	for rows.Next() {
		for i, column := range rows.FieldDescriptions() {
			fmt.Printf("%s %d %d %q ", column.Name, column.DataTypeOID, column.Format, rows.RawValues()[i])
		}
		fmt.Println(must(rows.Values()))
	}
	fmt.Println(rows.CommandTag())
	showError(rows.Err())
}

func statements(conn *pgx.Conn) {
	for id := range 3 {
		show(conn.Query(ctx, "SELECT *, $2::text FROM accounts WHERE id = $1", id, `it's \ é 🐘 $1`))
	}
	show(conn.Query(ctx, "SELECT $1::int, missing", 1))
	show(conn.Query(ctx, "SELECT 6 / ($1 - n) FROM generate_series(1, 5) n", 3))
	show(conn.Query(ctx, "DO $$ BEGIN RAISE NOTICE 'one'; END $$"))
	for _, sql := range []string{"BEGIN", "UPDATE accounts SET balance = -1 WHERE id = 1", "SELECT 1", "COMMIT"} {
		show(conn.Query(ctx, sql))
		fmt.Printf("status %c\n", conn.PgConn().TxStatus())
	}
	check(conn.Ping(ctx))
}

func batches(conn *pgx.Conn) {
	// The second fails in the middle, which takes back its first statement.
	for _, ids := range [][]int{{1, 2, 3}, {4, 1, 5}} {
		var batch pgx.Batch
		for _, id := range ids {
			batch.Queue("INSERT INTO notes VALUES ($1) RETURNING id", id)
		}
		results := conn.SendBatch(ctx, &batch)
		for range ids {
			show(results.Query())
		}
		showError(results.Close())
	}
	show(conn.Query(ctx, "DELETE FROM notes RETURNING id"))
}

func cancel(conn *pgx.Conn, sql, waitEvent string) {
	other := connect("")
	must(other.Exec(ctx, "SELECT pg_advisory_lock(1)"))
	limited, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() {
		_, err := conn.Exec(limited, sql)
		ended <- err
	}()
	for must(other.Exec(ctx, "SELECT FROM pg_stat_activity WHERE wait_event = $1", waitEvent)).RowsAffected() == 0 {
	}
	stop()
	showError(<-ended)
	show(other.Query(ctx, "SELECT pg_advisory_unlock(1)"))
	check(other.Close(ctx))
}

func notifications(conn *pgx.Conn) {
	must(conn.Exec(ctx, "LISTEN news"))
	other := connect("")
	must(other.Exec(ctx, "NOTIFY news, 'one'; NOTIFY news, 'two'"))
	for range 2 {
		got := must(conn.WaitForNotification(ctx))
		fmt.Println(got.Channel, got.Payload, got.PID == other.PgConn().PID())
	}
	check(other.Close(ctx))
}

func binaryValues(conn *pgx.Conn) {
	fmt.Println("# binary values")
	moment := time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC)
	span := pgtype.Range[int32]{Lower: 1, Upper: 5, LowerType: pgtype.Inclusive, UpperType: pgtype.Exclusive, Valid: true}
	for _, each := range []struct {
		kind  string
		value any
	}{
		{"bool", true}, {"int2", -32768}, {"int4", nil}, {"int8", 1 << 62}, {"float4", 0.1}, {"float8", -1e300}, {"oid", uint32(7)},
		{"numeric", 12345.6789}, {"text", ""}, {"bytea", []byte{0, 255, '\''}}, {"uuid", [16]byte{7}}, {"date", moment},
		{"timestamp", moment}, {"timestamptz", moment}, {"time", moment}, {"interval", 36 * time.Hour}, {"int4range", span},
		{"inet", netip.MustParsePrefix("10.0.0.0/8")}, {"point", pgtype.Point{P: pgtype.Vec2{X: 1, Y: 2}, Valid: true}},
		{"jsonb", map[string]any{"a": "'"}}, {"int4[]", [][]int32{{1, 2}, {3, 4}}}, {"text[]", []*string{nil, new(`"a,b"`)}},
		{"varbit", pgtype.Bits{Bytes: []byte{0xa0}, Len: 3, Valid: true}},
	} {
		show(conn.Query(ctx, "SELECT $1::"+each.kind, each.value))
	}
	large := strings.Repeat("0123456789", 30_000)
	var echoed string
	check(conn.QueryRow(ctx, "SELECT $1::text", large).Scan(&echoed))
	fmt.Println("a large value comes back:", echoed == large)
}

func copies(conn *pgx.Conn) {
	fmt.Println("# copy")
	// The second time, the keys are taken.
	for range 2 {
		rows := pgx.CopyFromSlice(5000, func(i int) ([]any, error) { return []any{i, fmt.Sprint("note ", i)}, nil })
		count, err := conn.CopyFrom(ctx, pgx.Identifier{"notes"}, []string{"id", "body"}, rows)
		fmt.Println(count)
		showError(err)
	}
	fmt.Println(must(conn.PgConn().CopyTo(ctx, os.Stdout, "COPY notes TO STDOUT")))
}

// vanish closes a socket in the middle of an endless result. That ends its backend, and the transaction's lock with it.
func vanish(conn *pgx.Conn) {
	fmt.Println("# vanish")
	other := connect("")
	must(other.Exec(ctx, "BEGIN; LOCK notes; DELETE FROM notes"))
	must(other.Query(ctx, "SELECT generate_series(1, 1e15::bigint)")).Next()
	check(other.PgConn().Conn().Close())
	must(conn.Exec(ctx, "SET lock_timeout = '30s'"))
	show(conn.Query(ctx, "SELECT count(*) FROM notes"))
}

func typical() {
	config := must(pgxpool.ParseConfig(os.Getenv("DATABASE_URL")))
	config.ConnConfig.RuntimeParams["application_name"] = "worker"
	pool := must(pgxpool.NewWithConfig(ctx, config))
	defer pool.Close()
	conn := must(pool.Acquire(ctx))
	defer conn.Release()
	check(conn.Ping(ctx))
	tx := must(conn.Begin(ctx))
	must(tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", 42))
	var balance int
	check(tx.QueryRow(ctx, "SELECT balance FROM accounts WHERE id = $1", 1).Scan(&balance))
	must(tx.Exec(ctx, "UPDATE accounts SET balance = $1, owner = $2 WHERE id = 1 RETURNING *", balance-10, "O'Hara"))
	check(tx.Commit(ctx))
	check(conn.Conn().DeallocateAll(ctx))
}
