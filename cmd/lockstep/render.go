package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"lockstep/server/check/report"
	"lockstep/server/check/verify"
	"lockstep/server/format/picture"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/site/library"
)

// renderCommand takes no variable for --format or --out, since those of verify and export mean other things.
type renderCommand struct {
	File    string        `arg:"" help:"The scenario's Markdown file."`
	Part    int           `env:"-" default:"1" placeholder:"N" help:"Which of the file's scenarios to draw, from 1."`
	Format  string        `env:"-" default:"svg" enum:"svg,mermaid" help:"What to write: svg or mermaid."`
	Out     string        `env:"-" placeholder:"PATH" help:"The file to write. By default, standard output."`
	Timeout time.Duration `default:"30s" help:"How long one run of the scenario may take."`
	postgresFlags
	wholeStatementsFlag
	superuserFlag
}

func (c *renderCommand) Validate() error {
	switch {
	case c.Timeout <= 0:
		return errors.New("--timeout must be longer than zero")
	case c.Part < 1:
		return errors.New("--part counts from 1")
	}
	return nil
}

func (c *renderCommand) Run(ctx context.Context) error {
	entry, err := c.open()
	if err != nil {
		return err
	}
	results := &report.Report{Format: "text", Out: os.Stderr, Aside: os.Stderr}
	results.BeginServer()
	if entry.Err != nil {
		return errors.Join(verify.Verifier{}.CheckAll(ctx, []*library.Entry{entry}, results.Add), exitStatus(badInput))
	}
	if entry.Part(c.Part) == nil {
		return fmt.Errorf("there is no scenario %d in %s, which has %d", c.Part, c.File, len(entry.File.Scenarios))
	}
	result, drawn, err := c.verifyAndDraw(ctx, entry)
	switch {
	case err != nil:
		return err
	case result.Skipped != "":
		return fmt.Errorf("%s cannot run here, so nothing was drawn: %s", result.Name(), result.Skipped)
	case result.Failure == nil:
		return c.write(drawn)
	}
	results.Add(result)
	if result.Failure.Counterexample == nil {
		fmt.Fprintln(os.Stderr, "Nothing was drawn.")
		return exitStatus(doesNotHold)
	}
	if err := c.write(result.Failure.Counterexample.Titled(result.Title())); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "The picture shows this counterexample.")
	return exitStatus(doesNotHold)
}

func (c *renderCommand) open() (*library.Entry, error) {
	file, err := os.Stat(c.File)
	if err != nil {
		return nil, err
	}
	if file.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name one file", c.File)
	}
	out, err := os.Stat(c.Out)
	if err == nil && (out.IsDir() || os.SameFile(file, out)) {
		return nil, errors.New("--out must name a file, and not the scenario's own")
	}
	entries, err := loadEntries([]string{c.File})
	if err != nil {
		return nil, err
	}
	return entries[0], nil
}

// verifyAndDraw gives a picture only if the scenario passes.
func (c *renderCommand) verifyAndDraw(ctx context.Context, entry *library.Entry) (result verify.Result, drawn *picture.Picture, err error) {
	options := c.options()
	options.Superuser, options.KeepsUsed = c.Superuser, true
	err = withPool(ctx, options, func(pool *sandbox.Pool) (err error) {
		verifier := verify.Verifier{Pool: pool, Deadline: c.Timeout, WholeStatements: c.WholeStatements, DrawsCounterexamples: true}
		result, err = verifier.Check(ctx, entry.Part(c.Part))
		result.Entry = entry
		if err != nil || result.Failure != nil || result.Skipped != "" {
			return err
		}
		drawn, err = verifier.Draw(ctx, result)
		if errors.As(err, &result.Failure) {
			return nil
		}
		return err
	})
	return result, drawn, err
}

func (c *renderCommand) write(drawn *picture.Picture) error {
	text := []byte(drawn.Mermaid())
	if c.Format == "svg" {
		text = drawn.SVG()
	}
	if c.Out != "" && c.Out != "-" {
		return os.WriteFile(c.Out, text, 0o644)
	}
	_, err := os.Stdout.Write(text)
	return err
}
