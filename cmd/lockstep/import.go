package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lockstep/server/check/importer"
	"lockstep/server/check/isolation"
	"lockstep/server/check/verify"
	"lockstep/server/format/capture"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
)

type importCommand struct {
	Files       []string      `arg:"" name:"file" help:"A psql transcript or one for each window, a labelled script, a server log or a spec."`
	Setup       string        `env:"-" placeholder:"FILE.sql" help:"The tables and rows that the statements need."`
	Permutation *int          `env:"-" placeholder:"N" xor:"choice" help:"Which permutation of a spec, from 1. By default, the first."`
	Incident    *int          `env:"-" placeholder:"N" xor:"choice" help:"Which incident of a log, from 1. By default, the first deadlock."`
	List        bool          `env:"-" help:"Print the permutations or incidents with their numbers, and run nothing."`
	Timeout     time.Duration `default:"30s" help:"How long one run may take."`
	postgresFlags
	superuserFlag
}

func (c *importCommand) Validate() error {
	switch {
	case c.Timeout <= 0:
		return errors.New("--timeout must be longer than zero")
	case c.Incident != nil && *c.Incident < 1:
		return errors.New("--incident counts from 1")
	}
	return nil
}

func (c *importCommand) Run(ctx context.Context) error {
	source, err := c.read(ctx)
	switch {
	case err != nil:
		return c.blame(err, badInput)
	case c.Incident != nil && source.Kind != capture.Log:
		return fmt.Errorf("--incident is for a log, and this is a %s", source.Kind)
	case c.Permutation != nil && source.Kind != capture.Spec:
		return fmt.Errorf("--permutation is for a spec, and this is a %s; --incident chooses in a log", source.Kind)
	case c.Setup != "" && source.Kind == capture.Spec:
		return errors.New("a spec has its own setup; leave out --setup")
	case c.List:
		return c.list(source)
	case source.Kind != capture.Spec:
		return c.importCapture(ctx, source)
	}
	choice, fault := source.Spec.Choose(*cmp.Or(c.Permutation, new(1)))
	if fault != nil {
		return errors.New(fault.Message)
	}
	return c.run(ctx, func(ctx context.Context, verifier verify.Verifier) (isolation.Imported, error) {
		return isolation.Import(ctx, choice, verifier, isolation.NameOf(c.Files[0]))
	})
}

func (c *importCommand) read(ctx context.Context) (importer.Source, error) {
	var files []importer.File
	for _, path := range c.Files {
		file, err := os.Open(path)
		if err != nil {
			return importer.Source{}, err
		}
		defer file.Close()
		// Closing the file is what lets Ctrl-C end a long read.
		defer context.AfterFunc(ctx, func() { file.Close() })()
		info, err := file.Stat()
		if err != nil {
			return importer.Source{}, err
		}
		files = append(files, importer.File{Name: path, Size: info.Size(), Reader: file})
	}
	return importer.Read(files, *cmp.Or(c.Incident, new(0)))
}

func (c *importCommand) importCapture(ctx context.Context, source importer.Source) error {
	captured, fault := source.Capture()
	if fault != nil {
		return c.blame(fault, badInput)
	}
	setup, err := readSetup(c.Setup)
	if err != nil {
		return err
	}
	name := filepath.Base(c.Files[0])
	job, fault := importer.NewJob(captured, strings.TrimSuffix(name, filepath.Ext(name)), setup)
	if fault != nil {
		return c.blame(fault, badInput)
	}
	if listed, _, _ := source.List(); len(listed) > 1 && c.Incident == nil {
		defer fmt.Fprintln(os.Stderr, "note: --list shows the log's incidents, and --incident N takes another.")
	}
	if !job.CanRun() {
		return c.print(job.Draft())
	}
	return c.run(ctx, job.Import)
}

func readSetup(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, scenario.MaxFileBytes+1))
}

func (c *importCommand) run(ctx context.Context, work func(context.Context, verify.Verifier) (isolation.Imported, error)) error {
	options := c.options()
	options.Superuser = c.Superuser
	return withPool(ctx, options, func(pool *sandbox.Pool) error {
		imported, err := work(ctx, verify.Verifier{Pool: pool, Deadline: c.Timeout})
		if err != nil {
			return c.blame(err, doesNotHold)
		}
		if c.Superuser {
			imported.Notes = append(imported.Notes, "It was run as a superuser, so it may verify only with --superuser.")
		}
		return c.print(imported)
	})
}

func (c *importCommand) print(imported isolation.Imported) error {
	for _, note := range imported.Notes {
		fmt.Fprintln(os.Stderr, "note:", note)
	}
	if _, err := fmt.Print(imported.Markdown); err != nil || !imported.IsDraft {
		return err
	}
	if c.Setup == "" {
		fmt.Fprintln(os.Stderr, "note: --setup FILE.sql gives the tables and their rows.")
	}
	return exitStatus(doesNotHold)
}

// blame reports a fault by its file and line, and leaves any other error as it is.
func (c *importCommand) blame(err error, status exitStatus) error {
	fault, isFault := errors.AsType[*capture.Fault](err)
	if !isFault {
		return blameSpec(c.Files[0], err, status)
	}
	path := cmp.Or(fault.File, c.Files[0])
	if fault.File == importer.SetupFile {
		path = c.Setup
	}
	fmt.Fprintf(os.Stderr, "%s:%d: %s\n", path, fault.Line, fault.Message)
	return status
}

func (c *importCommand) list(source importer.Source) error {
	listed, isWhole, _ := source.List()
	if len(listed) == 0 && source.Kind != capture.Spec {
		if _, fault := source.Capture(); fault != nil {
			return c.blame(fault, badInput)
		}
		return fmt.Errorf("a %s gives one scenario, so there is nothing to list", source.Kind)
	}
	for i, text := range listed {
		fmt.Printf("%d\t%s\n", i+1, text)
	}
	if !isWhole {
		fmt.Fprintf(os.Stderr, "These are the first %d; there are more.\n", len(listed))
	}
	return nil
}
