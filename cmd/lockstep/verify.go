package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lockstep/scenarios"
	"lockstep/server/library"
	"lockstep/server/sandbox"
	"lockstep/server/verify"
)

type verifyCommand struct {
	Paths   []string      `arg:"" optional:"" name:"path" help:"Files or folders. By default, the built-in course."`
	Update  bool          `env:"-" help:"Write what PostgreSQL answered into the files."`
	Timeout time.Duration `default:"30s" help:"How long one scenario may take."`
	postgresFlags
}

func (c *verifyCommand) Run(ctx context.Context) error {
	if c.Update && len(c.Paths) == 0 {
		return errors.New("--update cannot change the built-in course; name the files or folders to update")
	}
	if c.Timeout <= 0 {
		return errors.New("--timeout must be longer than zero")
	}
	entries, err := loadEntries(c.Paths)
	if err != nil {
		return err
	}
	var tally verify.Tally
	report := func(result verify.Result) {
		tally.Add(result)
		result.Print(os.Stdout)
	}
	if slices.ContainsFunc(entries, func(entry *library.Entry) bool { return entry.Err == nil }) {
		err = c.withPool(ctx, 0, func(pool *sandbox.Pool) error {
			return c.check(ctx, verify.Verifier{Pool: pool, Deadline: c.Timeout}, entries, report)
		})
	} else {
		err = verify.Verifier{}.CheckAll(ctx, entries, report) // malformed files need no PostgreSQL
	}
	if err != nil {
		return err
	}
	fmt.Println(tally)
	switch {
	case tally.Invalid > 0:
		return exitStatus(badInput)
	case tally.Failed > 0:
		return exitStatus(doesNotHold)
	}
	return nil
}

func (c *verifyCommand) check(ctx context.Context, verifier verify.Verifier, entries []*library.Entry, report func(verify.Result)) error {
	if c.Update {
		var leftAlone []*library.Entry
		err := verifier.UpdateAll(ctx, entries, func(update verify.Update) {
			if update.Failure != nil {
				leftAlone = append(leftAlone, update.Entry)
				report(verify.Result{Entry: update.Entry, Scenario: update.Entry.File.Scenarios[0], Failure: update.Failure})
			} else if update.Changed {
				fmt.Printf("wrote %s\n", update.Entry.Path)
			}
		})
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(entry *library.Entry) bool { return slices.Contains(leftAlone, entry) })
	}
	return verifier.CheckAll(ctx, entries, report)
}

// loadEntries reads each file once, however many of the paths lead to it.
func loadEntries(paths []string) ([]*library.Entry, error) {
	if len(paths) == 0 {
		paths = []string{""}
	}
	var entries []*library.Entry
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := openLibrary(path)
		if err != nil {
			return nil, err
		}
		for _, entry := range found.Entries() {
			if absolute, _ := filepath.Abs(entry.Path); !seen[absolute] {
				seen[absolute] = true
				entries = append(entries, entry)
			}
		}
	}
	if len(entries) == 0 {
		return nil, errNoScenario
	}
	return entries, nil
}

var errNoScenario = errors.New("no scenario found; a scenario is a Markdown file with a block that opens with ```sql lockstep")

// openLibrary reads a file or a folder, or with an empty path the built-in course.
func openLibrary(path string) (*library.Library, error) {
	if path == "" {
		return library.Load(scenarios.Files, "scenarios")
	}
	return library.Open(path)
}
