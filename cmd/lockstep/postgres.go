package main

import (
	"context"
	"errors"
	"os"

	"lockstep/server/postgres/sandbox"
)

type postgresFlags struct {
	PgBin string `placeholder:"DIR" help:"The bin folder of the PostgreSQL to use. By default, the newest one installed."`
	programFlags
}

type programFlags struct {
	Offline   bool   `help:"Never download PostgreSQL."`
	Pgbouncer string `placeholder:"PROGRAM" help:"The PgBouncer for scenarios with a pooler, or none. By default, the one installed."`
}

type superuserFlag struct {
	Superuser bool `env:"-" help:"Run scenarios as a superuser, who can read files and start programs. Only for files that you trust."`
}

func (f postgresFlags) options() sandbox.Options {
	return sandbox.Options{Bin: f.PgBin, Offline: f.Offline, PgBouncer: f.Pgbouncer}
}

// withVisitorsPool is for SQL that anyone may have typed.
func (f postgresFlags) withVisitorsPool(ctx context.Context, spares int, work func(*sandbox.Pool) error) error {
	options := f.options()
	options.Spares, options.Limits = spares, sandbox.VisitorLimits
	return withPool(ctx, options, work)
}

// withPool runs work with a pool, and leaves no server, folder or database behind.
func withPool(ctx context.Context, options sandbox.Options, work func(*sandbox.Pool) error) error {
	options.Progress = os.Stderr
	if options.URL == "" && !options.Limits.AreSet() {
		fitCores(sandbox.FreeSegments())
	}
	pool, err := sandbox.NewPool(ctx, options)
	if err != nil {
		return err
	}
	err = work(pool)
	if leftovers := pool.Close(); leftovers != nil {
		// It must be seen even when the work ends in a bare exit status, or by Ctrl-C.
		complain(leftovers)
		return errors.Join(err, exitStatus(badInput))
	}
	return err
}
