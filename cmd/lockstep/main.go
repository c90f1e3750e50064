// Lockstep runs Markdown scenarios as live sessions on a private PostgreSQL server.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// Exit statuses.
const (
	allHolds    = 0
	doesNotHold = 1
	badInput    = 2
	interrupted = 130
)

// exitStatus ends a command that has already said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

type commandLine struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve   serveCommand   `cmd:"" default:"withargs" help:"Serve the course, or a folder of scenarios, to browsers. This is the default."`
	Init    initCommand    `cmd:"" help:"Write a first example."`
	Verify  verifyCommand  `cmd:"" help:"Check that scenarios do what their files say."`
	Explore exploreCommand `cmd:"" help:"Run every order of a scenario's steps."`
	Export  exportCommand  `cmd:"" help:"Verify scenarios, then write a static site and embed.js that play recorded runs."`
	Render  renderCommand  `cmd:"" help:"Draw a verified run, or a claim's counterexample, as SVG or Mermaid."`
	Spec    specCommand    `cmd:"" help:"Run one of PostgreSQL's isolation specs, or compare many with their expected output."`
	Import  importCommand  `cmd:"" help:"Make a scenario of a psql transcript, a labelled script, a server log or an isolation spec."`
	Record  recordCommand  `cmd:"" help:"Run a program against a sandbox, and write what it did as a scenario."`
}

func main() { os.Exit(execute()) }

func execute() int {
	ctx := untilSignal()
	// Left alone, a closed pipe (as after head) would end us before we have cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	parser := kong.Must(&commandLine{}, kong.Name("lockstep"), kong.DefaultEnvars("LOCKSTEP"), serveDefaults,
		kong.Description("Run Markdown scenarios as live sessions on a private PostgreSQL server."),
		kong.Vars{"version": "lockstep " + version()},
		kong.BindTo(ctx, (*context.Context)(nil)))
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "lockstep: %v; see lockstep --help\n", err)
		return badInput
	}
	err = command.Run()
	status, hasStatus := errors.AsType[exitStatus](err)
	switch {
	case err == nil:
		return allHolds
	case hasStatus:
		return int(status)
	case ctx.Err() != nil:
		return interrupted
	}
	complain(err)
	return badInput
}

func complain(err error) { fmt.Fprintf(os.Stderr, "lockstep: %v\n", err) }
