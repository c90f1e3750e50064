// This worker pays 10 into an account, and can overwrite another's deposit.
package main

import (
	"context"
	"log"
	"os"

	"github.com/jackc/pgx/v5"
)

func deposit(ctx context.Context, conn *pgx.Conn, account, amount int) error {
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		var balance int
		err := tx.QueryRow(ctx, "SELECT balance FROM account WHERE id = $1", account).Scan(&balance)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, "UPDATE account SET balance = $1 WHERE id = $2", balance+amount, account)
		return err
	})
}

func main() {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	err = deposit(ctx, conn, 1, 10)
	conn.Close(ctx)
	if err != nil {
		log.Fatal(err)
	}
}
