// This program runs one migration, as the command "migrate up" does.
package main

import (
	"embed"
	"errors"
	"log"
	"os"

	"github.com/golang-migrate/migrate/v4"
	_ "github.com/golang-migrate/migrate/v4/database/postgres"
	"github.com/golang-migrate/migrate/v4/source/iofs"
)

//go:embed migrations
var files embed.FS

func main() {
	source, err := iofs.New(files, "migrations")
	if err != nil {
		log.Fatal(err)
	}
	migrator, err := migrate.NewWithSourceInstance("iofs", source, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	if err := migrator.Up(); err != nil && !errors.Is(err, migrate.ErrNoChange) {
		log.Fatal(err)
	}
	if err := errors.Join(migrator.Close()); err != nil {
		log.Fatal(err)
	}
}
