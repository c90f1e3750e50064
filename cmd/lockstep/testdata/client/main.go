// Client sends the statements on its command line with pgx: client MODE STATEMENT...
//
// In a statement, {17} is a parameter, and {} is the first value that the statement before it returned.
// An SQL error is passed over, as psql would.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"regexp"
	"strconv"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var parameter = regexp.MustCompile(`\{\d*\}`)

func main() {
	ctx, mode, statements := context.Background(), os.Args[1], os.Args[2:]
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	check(err)
	defer pool.Close()
	if mode == "together" {
		together(ctx, pool, statements)
		return
	}
	conn, err := pool.Acquire(ctx)
	check(err)
	defer conn.Release()
	switch mode {
	case "simple":
		inTurn(ctx, conn, pgx.QueryExecModeSimpleProtocol, statements)
	case "prepared":
		inTurn(ctx, conn, pgx.QueryExecModeCacheStatement, statements)
	case "unnamed":
		inTurn(ctx, conn, pgx.QueryExecModeExec, statements)
	case "retry":
		for inTurn(ctx, conn, pgx.QueryExecModeCacheStatement, statements) == "40001" {
			log.Print("trying again")
		}
	case "batch":
		var batch pgx.Batch
		for _, statement := range statements {
			sql, args := withParameters(statement, nil)
			batch.Queue(sql, args...)
		}
		check(conn.SendBatch(ctx, &batch).Close())
	default:
		panic("unknown mode " + mode)
	}
}

// inTurn returns the SQLSTATE of the first error.
func inTurn(ctx context.Context, conn *pgxpool.Conn, mode pgx.QueryExecMode, statements []string) (code string) {
	var last any
	for _, statement := range statements {
		sql, args := withParameters(statement, last)
		rows, _ := conn.Query(ctx, sql, append([]any{mode}, args...)...)
		table, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
		if failed := check(err); code == "" {
			code = failed
		}
		if len(table) > 0 && len(table[0]) > 0 {
			last = table[0][0]
		}
	}
	return code
}

// together sends all statements at once, each on a connection of its own.
func together(ctx context.Context, pool *pgxpool.Pool, statements []string) {
	conns := make([]*pgxpool.Conn, len(statements))
	for i := range conns {
		var err error
		conns[i], err = pool.Acquire(ctx)
		check(err)
		defer conns[i].Release()
	}
	var group sync.WaitGroup
	for i, conn := range conns {
		group.Go(func() { inTurn(ctx, conn, pgx.QueryExecModeCacheStatement, statements[i:i+1]) })
	}
	group.Wait()
}

func withParameters(statement string, last any) (sql string, args []any) {
	sql = parameter.ReplaceAllStringFunc(statement, func(braces string) string {
		if number, err := strconv.Atoi(braces[1 : len(braces)-1]); err == nil {
			args = append(args, number)
		} else {
			args = append(args, last)
		}
		return "$" + strconv.Itoa(len(args)) + "::int"
	})
	return sql, args
}

// check returns the SQLSTATE of an SQL error, and ends the program at any other.
func check(err error) (code string) {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Severity == "ERROR" {
		return failure.Code
	}
	if err != nil {
		log.Fatal(err)
	}
	return ""
}
