// This worker builds a report under an advisory lock, and unlocks on another connection of its pool.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"
)

func reportOnce(ctx context.Context, pool *pgxpool.Pool, account int) error {
	if _, err := pool.Exec(ctx, "SELECT pg_advisory_lock($1)", account); err != nil {
		return err
	}
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	err = buildUnlessThere(ctx, conn, account)
	_, unlockErr := pool.Exec(ctx, "SELECT pg_advisory_unlock($1)", account)
	return errors.Join(err, unlockErr)
}

func buildUnlessThere(ctx context.Context, conn *pgxpool.Conn, account int) error {
	var isThere bool
	err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM report WHERE account = $1)", account).Scan(&isThere)
	if err == nil && !isThere {
		_, err = conn.Exec(ctx, "INSERT INTO report VALUES ($1)", account)
	}
	return err
}

func main() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	err = reportOnce(ctx, pool, 17)
	pool.Close()
	if err != nil {
		log.Fatal(err)
	}
}
