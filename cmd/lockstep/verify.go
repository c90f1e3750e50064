package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"lockstep/server/check/report"
	"lockstep/server/check/verify"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/site/library"
)

type verifyCommand struct {
	Paths   []string      `arg:"" optional:"" name:"path" help:"Files or folders. By default, the built-in course."`
	Update  bool          `env:"-" help:"Write what PostgreSQL answered into the files."`
	Timeout time.Duration `default:"30s" help:"How long one scenario may take."`
	Format  string        `default:"text" enum:"text,json,junit,github" help:"How to report: text, json, junit or github."`

	PgBin       []string `placeholder:"DIR" sep:"none" help:"The bin folder of a PostgreSQL, by default the newest; repeat it for several."`
	DatabaseURL string   `placeholder:"URL" help:"Use scratch databases on this running server. Scenarios have its role's rights."`
	wholeStatementsFlag
	programFlags
	superuserFlag
}

func (c *verifyCommand) Validate() error {
	switch {
	case c.Update && len(c.Paths) == 0:
		return errors.New("--update cannot change the built-in course; name the files or folders to update")
	case c.Update && len(c.PgBin) > 1:
		return errors.New("--update writes the answers of one server; give --pg-bin once")
	case c.DatabaseURL != "" && c.Superuser:
		return errors.New("--superuser is for a private server; with --database-url, scenarios have the rights of the URL's role")
	case c.DatabaseURL != "" && len(c.PgBin) > 1:
		return errors.New("--database-url names one server; leave out --pg-bin")
	case c.Timeout <= 0:
		return errors.New("--timeout must be longer than zero")
	}
	return nil
}

func (c *verifyCommand) Run(ctx context.Context) error {
	entries, err := loadEntries(c.Paths)
	if err != nil {
		return err
	}
	results := &report.Report{Format: c.Format, Out: os.Stdout, Aside: os.Stderr, HasSeveralServers: len(c.PgBin) > 1}
	if len(c.PgBin) == 0 {
		c.PgBin = []string{""}
	}
	for _, bin := range c.PgBin {
		results.BeginServer()
		if err := c.checkOn(ctx, bin, entries, results); err != nil {
			return err
		}
	}
	return finish(results)
}

// summaryFile is where a GitHub job shows the pictures of counterexamples. It is empty anywhere else.
func summaryFile(results *report.Report) string {
	if results.Format != "github" {
		return ""
	}
	return os.Getenv("GITHUB_STEP_SUMMARY")
}

// finish ends the report, and gives the exit status that it calls for.
func finish(results *report.Report) error {
	if summary := summaryFile(results); summary != "" {
		// The verdict stands without its pictures.
		if err := results.AppendSummary(summary); err != nil {
			complain(fmt.Errorf("the job's summary was not written: %w", err))
		}
	}
	switch tally, err := results.Finish(); {
	case err != nil:
		return err
	case tally.Invalid > 0:
		return exitStatus(badInput)
	case tally.Failed > 0:
		return exitStatus(doesNotHold)
	}
	return nil
}

func (c *verifyCommand) checkOn(ctx context.Context, bin string, entries []*library.Entry, results *report.Report) error {
	if !slices.ContainsFunc(entries, func(entry *library.Entry) bool { return entry.Err == nil }) {
		return verify.Verifier{}.CheckAll(ctx, entries, results.Add) // malformed files need no PostgreSQL
	}
	options := postgresFlags{bin, c.programFlags}.options()
	options.Superuser, options.URL, options.KeepsUsed = c.Superuser, c.DatabaseURL, true
	return withPool(ctx, options, func(pool *sandbox.Pool) (err error) {
		verifier := verify.Verifier{Pool: pool, Deadline: c.Timeout, WholeStatements: c.WholeStatements}
		verifier.DrawsCounterexamples = summaryFile(results) != ""
		if c.Update {
			if entries, err = update(ctx, verifier, entries, results); err != nil {
				return err
			}
		}
		return verifier.CheckAll(ctx, entries, results.Add)
	})
}

// update reports the files that had to be left alone, and returns the others.
func update(ctx context.Context, verifier verify.Verifier, entries []*library.Entry, results *report.Report) ([]*library.Entry, error) {
	var leftAlone []*library.Entry
	err := verifier.UpdateAll(ctx, entries, func(update verify.Update) {
		if update.Failure != nil {
			leftAlone = append(leftAlone, update.Entry)
			first := update.Entry.File.Scenarios[0]
			results.Add(verify.Result{Entry: update.Entry, Scenario: first, Version: verifier.Pool.Version, Failure: update.Failure})
		} else if update.Changed {
			fmt.Fprintf(results.Prose(), "wrote %s\n", update.Entry.Path)
		}
	})
	return slices.DeleteFunc(entries, func(entry *library.Entry) bool { return slices.Contains(leftAlone, entry) }), err
}
