package main

import (
	"context"
	"errors"
	"os"

	"lockstep/server/sandbox"
)

type postgresFlags struct {
	PgBin   string `placeholder:"DIR" help:"The bin folder of the PostgreSQL to use. By default, the newest one installed."`
	Offline bool   `help:"Never download PostgreSQL."`
}

// withPool runs work with a pool, and leaves no server or folder behind.
func (f postgresFlags) withPool(ctx context.Context, spares int, work func(*sandbox.Pool) error) error {
	pool, err := sandbox.NewPool(ctx, sandbox.Options{Bin: f.PgBin, Offline: f.Offline, Spares: spares, Progress: os.Stderr})
	if err != nil {
		return err
	}
	return errors.Join(work(pool), pool.Close())
}
