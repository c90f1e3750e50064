package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lockstep/server/check/report"
	"lockstep/server/check/verify"
	"lockstep/server/export"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/site/course"
	"lockstep/server/site/library"
)

type exportCommand struct {
	Paths   []string      `arg:"" optional:"" name:"path" help:"Files or folders. By default, the built-in course."`
	Out     string        `required:"" placeholder:"DIR" help:"The folder to write to. Only what an export wrote there is ever replaced."`
	Exclude []string      `sep:"none" placeholder:"PATH" help:"A file or folder to leave out. May be repeated."`
	Drafts  bool          `help:"Export the pages whose front matter marks them as drafts, too."`
	Timeout time.Duration `default:"30s" help:"How long one scenario may take."`
	Format  string        `default:"text" enum:"text,json,junit,github" help:"How to report: text, json, junit or github."`
	postgresFlags
	wholeStatementsFlag
	superuserFlag
}

func (c *exportCommand) Run(ctx context.Context) error {
	if info, err := os.Stat(c.Out); c.Out == "" || err == nil && !info.IsDir() {
		return errors.New("--out must name a folder")
	}
	if c.Timeout <= 0 {
		return errors.New("--timeout must be longer than zero")
	}
	leftOut, err := c.newDrafts()
	if err != nil {
		return err
	}
	opened, err := c.open(leftOut)
	if err != nil {
		return err
	}
	leftOut.print()
	runs, err := c.verifyAndRecord(ctx, opened.Library.Entries())
	if _, isReported := errors.AsType[exitStatus](err); isReported {
		fmt.Fprintln(os.Stderr, "Nothing was exported.")
	}
	if err != nil {
		return err
	}
	files, err := export.Build(ctx, opened, runs)
	if err != nil {
		return err
	}
	if err := export.Write(c.Out, files); err != nil {
		return err
	}
	if len(c.Paths) > 0 {
		printSources(opened, c.Paths[0])
	}
	printIncluded(opened.Library.Entries())
	fmt.Fprintf(os.Stderr, "Exported %d files to %s.\n", len(files), c.Out)
	return nil
}

// printSources names the files whose text anyone can read in the export. A course's pages are in folder.
func printSources(opened *course.Course, folder string) {
	if len(opened.Library.Entries()) > 0 {
		fmt.Fprintln(os.Stderr, "The export publishes the whole Markdown of these files, with front matter and comments:")
	}
	for _, entry := range opened.Library.Entries() {
		fmt.Fprintln(os.Stderr, "  "+entry.Path)
	}
	if opened.Home == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "The export publishes these as pages of a course:")
	for _, page := range append([]*course.Page{opened.Home}, opened.Pages...) {
		fmt.Fprintln(os.Stderr, "  "+filepath.Join(folder, page.File))
	}
}

// printIncluded names the files that an export publishes without their having been given.
func printIncluded(entries []*library.Entry) {
	isNamed := map[string]bool{}
	for _, entry := range entries {
		for _, name := range entry.IncludedPaths() {
			if len(isNamed) == 0 {
				fmt.Fprintln(os.Stderr, "The export publishes the SQL of these files, with any rows in them:")
			}
			if !isNamed[name] {
				isNamed[name] = true
				fmt.Fprintln(os.Stderr, "  "+name)
			}
		}
	}
	for _, entry := range entries {
		if len(entry.File.Standalone()) > scenario.MaxFileBytes {
			fmt.Fprintf(os.Stderr, "With what it includes, %s is larger than 1 MiB, so an embed cannot run it live.\n", entry.Path)
		}
	}
}

// open reads one path as serve does, and several as a plain list of scenarios.
func (c *exportCommand) open(leftOut *drafts) (*course.Course, error) {
	if len(c.Paths) > 1 {
		entries, err := loadEntries(c.Paths)
		if err != nil {
			return nil, err
		}
		merged, err := library.Merge(slices.DeleteFunc(entries, leftOut.hasEntry))
		return course.Plain(merged), err
	}
	path := append(c.Paths, "")[0]
	scenarios, err := library.Open(path)
	if err != nil {
		return nil, err
	}
	if len(scenarios.Entries()) == 0 {
		return nil, errNoScenario
	}
	if path == "" {
		return course.Open(scenarios, path), nil
	}
	opened := course.Load(scenarios.Without(leftOut.hasEntry), published{path, leftOut}, path)
	for _, fault := range opened.Faults {
		fmt.Fprintln(os.Stderr, fault)
	}
	return opened, nil
}

func (c *exportCommand) verifyAndRecord(ctx context.Context, entries []*library.Entry) (runs []export.Run, err error) {
	results := &report.Report{Format: c.Format, Out: os.Stdout, Aside: os.Stderr}
	results.BeginServer()
	if !slices.ContainsFunc(entries, func(entry *library.Entry) bool { return entry.Err == nil }) {
		return nil, errors.Join(verify.Verifier{}.CheckAll(ctx, entries, results.Add), finish(results))
	}
	options := c.options()
	options.Superuser, options.KeepsUsed = c.Superuser, true
	err = withPool(ctx, options, func(pool *sandbox.Pool) error {
		verifier := verify.Verifier{Pool: pool, Deadline: c.Timeout, WholeStatements: c.WholeStatements}
		verifier.DrawsCounterexamples = summaryFile(results) != ""
		var checked []verify.Result
		err := verifier.CheckAll(ctx, entries, func(result verify.Result) {
			checked = append(checked, result)
			results.Add(result)
		})
		if err != nil || slices.ContainsFunc(checked, func(result verify.Result) bool { return result.Failure != nil }) {
			return err
		}
		runs, err = export.Record(ctx, verifier, checked)
		return err
	})
	if err == nil && c.Superuser && len(runs) > 0 {
		err = withPool(ctx, c.options(), func(pool *sandbox.Pool) error {
			return export.FindNeedsForSuperuser(ctx, verify.Verifier{Pool: pool, Deadline: c.Timeout}, runs)
		})
	}
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if run.Failure != nil {
			results.Add(run.Result)
		}
	}
	return runs, finish(results)
}
