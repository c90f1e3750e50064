package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/term"

	"lockstep/server/check/importer"
	"lockstep/server/check/record"
	"lockstep/server/check/verify"
	"lockstep/server/engine/program"
	"lockstep/server/format/capture"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
)

type recordCommand struct {
	Command []string      `arg:"" passthrough:"partial" help:"The program and its arguments, after --."`
	Out     string        `env:"-" required:"" placeholder:"FILE.md" help:"Where to write the scenario."`
	Setup   string        `env:"-" placeholder:"FILE.sql" help:"The tables and rows that the program needs."`
	Timeout time.Duration `default:"30s" help:"How long the setup may take, and each run that verifies the file."`
	postgresFlags
	superuserFlag
}

func (c *recordCommand) Validate() error {
	if len(c.Command) > 0 && c.Command[0] == "--" {
		c.Command = c.Command[1:]
	}
	switch {
	case len(c.Command) == 0:
		return errors.New("name the program after --")
	case c.Timeout <= 0:
		return errors.New("--timeout must be longer than zero")
	}
	return nil
}

// checkOut fails before the program runs, since what it does may be hard to repeat.
func (c *recordCommand) checkOut() error {
	out, err := os.Stat(c.Out)
	setup, _ := os.Stat(c.Setup)
	switch {
	case err == nil && out.IsDir():
		return fmt.Errorf("%s is a folder; give --out the name of a file", c.Out)
	case err == nil && os.SameFile(out, setup):
		return fmt.Errorf("%s is the setup; give --out another name", c.Out)
	case err == nil && !out.Mode().IsRegular():
		return nil
	}
	trial, err := renameio.NewPendingFile(c.Out, renameio.WithTempDir(filepath.Dir(c.Out)))
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", c.Out, errors.Unwrap(err))
	}
	return trial.Cleanup()
}

func (c *recordCommand) Run(ctx context.Context) error {
	text, err := readSetup(c.Setup)
	if err == nil {
		err = c.checkOut()
	}
	if err != nil {
		return err
	}
	setup, fault := importer.NewJob(&capture.Capture{}, "", text)
	if fault != nil {
		return c.blameSetup(fault)
	}
	options := c.options()
	options.Superuser = c.Superuser
	return withPool(ctx, options, func(pool *sandbox.Pool) error {
		job := record.Job{Verifier: verify.Verifier{Pool: pool, Deadline: c.Timeout}, Scenario: setup.Outline(), Command: c.Command}
		job.Options = program.Options{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SharesTerminal: term.IsTerminal(0)}
		job.Stop = signalFor(ctx, job.Options)
		recording, err := job.Run(ctx)
		if failed, ok := errors.AsType[*scenario.Error](err); ok {
			return c.blameSetup(setup.SetupFault(failed))
		} else if err != nil {
			return err
		}
		err = c.write(context.WithoutCancel(ctx), job, recording)
		if ctx.Err() != nil && !job.Options.SharesTerminal {
			return errors.Join(exitStatus(interrupted), err)
		}
		return err
	})
}

// signalFor passes on the signal that ends ctx, unless the terminal has given it to the program too.
func signalFor(ctx context.Context, options program.Options) <-chan syscall.Signal {
	signals := make(chan syscall.Signal, 1)
	context.AfterFunc(ctx, func() {
		if errors.As(context.Cause(ctx), new(termination)) {
			signals <- syscall.SIGTERM
		} else if !options.SharesTerminal {
			signals <- syscall.SIGINT
		}
	})
	return signals
}

func (c *recordCommand) blameSetup(fault *capture.Fault) error {
	fmt.Fprintf(os.Stderr, "%s:%d: %s\n", c.Setup, fault.Line, fault.Message)
	return exitStatus(badInput)
}

func (c *recordCommand) write(ctx context.Context, job record.Job, recording *record.Recording) error {
	problems := recording.Findings()
	if recording.Failure != "" {
		problems = append(problems, "the program "+recording.Failure)
	}
	switch {
	case len(recording.Draft.Steps) == 0:
		problems = append(problems, "the program never connected, or sent no statement, so nothing was written; "+
			"it must connect by DATABASE_URL or the PG* variables")
	case c.Out != os.DevNull:
		name := filepath.Base(c.Out)
		text, err := job.Write(ctx, recording, strings.TrimSuffix(name, filepath.Ext(name)))
		failure, hasFailed := errors.AsType[*verify.Failure](err)
		if err != nil && !hasFailed {
			return err
		}
		if err := writeFile(c.Out, text); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "lockstep: wrote %s\n", c.Out)
		problems = slices.DeleteFunc(append(append(problems, recording.Gaps...), recording.Cutoff), func(text string) bool { return text == "" })
		if hasFailed {
			problems = append(problems, fmt.Sprintf("%s:%d: %s", c.Out, failure.Line, failure.Message))
		}
	}
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, "lockstep:", problem)
	}
	if len(problems) > 0 {
		return exitStatus(doesNotHold)
	}
	return nil
}

// writeFile replaces a file whole, and writes through a link, to a pipe or to a device.
func writeFile(path, text string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, []byte(text), 0o644)
	}
	return renameio.WriteFile(path, []byte(text), 0o644, renameio.WithTempDir(filepath.Dir(path)))
}
