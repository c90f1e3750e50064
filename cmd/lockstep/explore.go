package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"lockstep/server/check/explore"
	"lockstep/server/check/report"
	"lockstep/server/check/verify"
	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/site/library"
)

const defaultMaxOrders = 100000

var isolationLevels = []string{"read committed", "repeatable read", "serializable"}

type wholeStatementsFlag struct {
	WholeStatements bool `help:"Interleave whole steps only. It is faster, and misses races inside a statement."`
}

type exploreCommand struct {
	File      string        `arg:"" help:"A scenario file."`
	JSON      bool          `env:"-" help:"Print a line of JSON for each scenario."`
	MaxOrders *int          `placeholder:"N" help:"Stop after this many orders. By default the file's max_orders, or 100000."`
	Timeout   time.Duration `default:"2m" help:"Stop a search after this long."`
	Isolation string        `placeholder:"LEVEL" help:"The sessions' default level: read-committed, repeatable-read, serializable, or all."`
	// Programs come from the command line alone.
	Programs     []string      `name:"run" env:"-" sep:"none" placeholder:"'A=COMMAND'" help:"A program to run in place of the steps."`
	OrderTimeout time.Duration `default:"10s" help:"How long one order of the programs may take."`
	wholeStatementsFlag
	postgresFlags
	superuserFlag

	programs []explore.Program
}

func (c *exploreCommand) levels() ([]string, error) {
	level := strings.NewReplacer("-", " ", "_", " ").Replace(strings.ToLower(c.Isolation))
	switch {
	case level == "all":
		return isolationLevels, nil
	case level == "" || level == "read uncommitted" || slices.Contains(isolationLevels, level):
		return []string{level}, nil
	}
	return nil, fmt.Errorf("unknown isolation level %q; use read-committed, repeatable-read, serializable or all", c.Isolation)
}

func (c *exploreCommand) Run(ctx context.Context) error {
	levels, err := c.levels()
	if err != nil {
		return err
	}
	if c.MaxOrders != nil && *c.MaxOrders < 1 || c.Timeout <= 0 {
		return errors.New("--max-orders and --timeout must be more than zero")
	}
	if c.OrderTimeout <= 0 {
		return errors.New("--order-timeout must be longer than zero")
	}
	if c.programs, err = parsePrograms(c.Programs); err != nil {
		return err
	}
	if info, err := os.Stat(c.File); err != nil || info.IsDir() {
		return cmp.Or(err, fmt.Errorf("%s is a folder; name one file", c.File))
	}
	entries, err := loadEntries([]string{c.File})
	if err != nil {
		return err
	}
	entry := entries[0]
	if c.programs != nil {
		if err := readForPrograms(entry, c.programs); err != nil {
			return err
		}
	}
	if entry.Err != nil {
		report.PrintFaults(os.Stderr, entry.Path, entry.Err)
		return exitStatus(badInput)
	}
	options := c.options()
	options.Superuser, options.KeepsUsed = c.Superuser, true
	return withPool(ctx, options, func(pool *sandbox.Pool) error {
		if first := entry.File.Scenarios[0]; !c.JSON && first.ExampleNeedsFrontMatter() {
			fmt.Print(first.FrontMatter())
		}
		var verdict error
		for _, s := range entry.File.Scenarios {
			holds, err := c.explore(ctx, pool, entry, s, levels)
			if fault, ok := errors.AsType[*scenario.Error](err); ok {
				fmt.Fprintf(os.Stderr, "%s:%v\n", entry.Path, fault)
			} else if err != nil {
				return err
			}
			if !holds {
				verdict = exitStatus(doesNotHold)
			}
		}
		return verdict
	})
}

func (c *exploreCommand) explore(
	ctx context.Context, pool *sandbox.Pool, entry *library.Entry, s *scenario.Scenario, levels []string,
) (holds bool, err error) {
	if reason := run.Unmet(s, pool.Installation); reason != "" {
		fmt.Fprintf(os.Stderr, "skip  %s: %s\n", entry.Path, reason)
		return true, nil
	}
	if s.Challenge != nil {
		s, _ = s.WithWorker(s.Challenge.Starter) // the parser has checked it
	}
	if c.programs != nil {
		s = explore.WithProgramClaims(s)
	}
	reports := make([]*explore.Report, len(levels))
	for i, level := range levels {
		if reports[i], err = c.search(ctx, pool, s, level); err != nil {
			return false, err
		}
	}
	holds = !slices.ContainsFunc(reports, func(report *explore.Report) bool { return !report.Holds() })
	if len(levels) > 1 && !c.JSON {
		return holds, explore.PrintLevels(os.Stdout, entry.Path, reports)
	}
	verifier := verify.Verifier{Pool: pool, Deadline: verify.DefaultDeadline}
	for _, report := range reports {
		for i, claim := range report.Claims {
			if claim.Example, err = verifier.Example(ctx, s, report, i); err != nil {
				return false, err
			}
		}
		if err := c.print(entry.Path, s, report); err != nil {
			return false, err
		}
	}
	return holds, nil
}

func (c *exploreCommand) print(path string, s *scenario.Scenario, report *explore.Report) error {
	if !c.JSON {
		report.Print(os.Stdout, path)
		fmt.Println()
		return nil
	}
	for _, claim := range report.Claims {
		if claim.Example != "" {
			claim.Example = s.FrontMatter() + claim.Example
		}
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		File string `json:"file"`
		Line int    `json:"line"`
		*explore.Report
	}{path, s.Line, report})
}

func (c *exploreCommand) search(ctx context.Context, pool *sandbox.Pool, s *scenario.Scenario, level string) (*explore.Report, error) {
	options := explore.Options{
		Pool: pool, MaxOrders: *cmp.Or(c.MaxOrders, new(cmp.Or(s.MaxOrders, defaultMaxOrders))), Timeout: c.Timeout,
		Isolation: level, Servers: min(runtime.GOMAXPROCS(0), 8), WholeStatements: c.WholeStatements,
	}
	if c.programs != nil {
		options.Programs, options.OrderTimeout = c.programs, c.OrderTimeout
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		const eraseLine = "\r\x1b[K"
		defer fmt.Fprint(os.Stderr, eraseLine)
		var shownAt time.Time
		options.OnOrder = func(_ *explore.Order, _ *explore.Outcome, sofar *explore.Report) bool {
			if time.Since(shownAt) > 100*time.Millisecond {
				shownAt = time.Now()
				fmt.Fprintf(os.Stderr, "%sOrders: %d  Outcomes: %d  Stuck: %d", eraseLine, sofar.Orders, len(sofar.Outcomes), sofar.Stuck)
			}
			return true
		}
	}
	return explore.Search(ctx, s, options)
}
