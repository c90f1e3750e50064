// Command remake runs each built-in scenario that needs PgBouncer, and replaces the recordings in the working folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"lockstep/server/check/verify"
	"lockstep/server/format/scenario"
	"lockstep/server/live"
	"lockstep/server/live/recordings"
	"lockstep/server/postgres/sandbox"
)

func main() {
	if err := remake(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func remake() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	wanted, err := recordings.Wanted()
	if err != nil {
		return err
	}
	pool, err := sandbox.NewPool(ctx, sandbox.Options{Bin: os.Getenv("LOCKSTEP_PG_BIN"), Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pool.Close()) }()
	made := map[string][]byte{}
	for name, s := range wanted {
		if made[name], err = record(ctx, pool, s); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return replace(made)
}

func record(ctx context.Context, pool *sandbox.Pool, s *scenario.Scenario) (lines []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, verify.DefaultDeadline)
	defer cancel()
	frames, err := live.Record(ctx, pool, s)
	for _, frame := range frames {
		lines = append(append(lines, frame...), '\n')
	}
	return lines, err
}

func replace(made map[string][]byte) (err error) {
	old, _ := filepath.Glob(filepath.Join(recordings.Folder, "*.jsonl")) // the pattern is well formed
	for _, path := range old {
		err = errors.Join(err, os.Remove(path))
	}
	for name, lines := range made {
		err = errors.Join(err, os.WriteFile(filepath.Join(recordings.Folder, name), lines, 0o644))
	}
	return err
}
