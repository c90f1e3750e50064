package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lockstep/server/check/isolation"
	"lockstep/server/check/verify"
	"lockstep/server/engine/run"
	"lockstep/server/engine/stage"
	"lockstep/server/format/capture"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
)

const (
	// SetupFile is the file of a fault in the setup that was given.
	SetupFile = "the setup"
	// realData is also what the playground looks for before it makes a link.
	realData = "This comes from a server log, and may hold real data. Read it before you share it."
)

// Job is one capture on its way to a scenario.
type Job struct {
	*capture.Capture
	title string
	// setup is the text of the setup block: givenLines of what was given, then the capture's own.
	setup      string
	givenLines int
	outline    *scenario.Scenario
}

// NewJob reads the setup, which may be empty.
func NewJob(c *capture.Capture, title string, setup []byte) (*Job, *capture.Fault) {
	given, fault := textOf(capture.Place{File: SetupFile, Line: 1}, setup)
	if fault != nil {
		return nil, fault
	}
	if inputs, _ := script.Split(given); len(inputs) > 0 && c.Setup != "" && inputs[len(inputs)-1].Complete != inputs[len(inputs)-1].Text {
		given += "\n;"
	}
	j := &Job{Capture: c, title: title, setup: c.Setup}
	if strings.TrimSpace(given) != "" {
		j.setup, j.givenLines = given+"\n"+c.Setup, strings.Count(given, "\n")+1
	}
	// The first line keeps blank ones in their place, and a scenario needs a step.
	text := scenario.Fenced("sql lockstep setup", " \n"+j.setup) + scenario.Fenced("sql lockstep", "A> SELECT;")
	file, malformed := scenario.Parse([]byte(text))
	if malformed != nil {
		return nil, j.SetupFault(malformed)
	}
	j.outline = file.Scenarios[0]
	j.outline.Sessions, j.outline.Steps, j.outline.Blocks = c.Sessions, nil, nil
	return j, nil
}

// Outline is a scenario with the setup, and no steps.
func (j *Job) Outline() *scenario.Scenario { return j.outline }

// SetupFault gives a fault of the outline its place in the setup.
func (j *Job) SetupFault(fault *scenario.Error) *capture.Fault {
	const linesBefore = 2
	place := capture.Place{File: SetupFile, Line: max(1, fault.Line-linesBefore)}
	if place.Line > j.givenLines {
		place = capture.Place{Line: place.Line - j.givenLines}
	}
	return &capture.Fault{Place: place, Message: fault.Message}
}

// CanRun is false if all that can be made is a Draft.
func (j *Job) CanRun() bool { return len(j.Missing) == 0 }

// Import gives a scenario that it has seen verify, or a draft if the tables are missing. The error may be a *capture.Fault.
func (j *Job) Import(ctx context.Context, verifier verify.Verifier) (isolation.Imported, error) {
	if !j.CanRun() {
		return j.Draft(), nil
	}
	order := j.Steps
	if j.IsOrderOpen {
		var err error
		if order, err = j.findOrder(ctx, verifier); err != nil {
			return isolation.Imported{}, err
		}
	}
	p := &player{kind: j.Kind}
	var draft *run.Draft
	err := j.withRun(ctx, verifier, run.Live, p, func(ctx context.Context, r *run.Run) error {
		err := p.play(ctx, r, order)
		draft = r.Draft()
		return err
	})
	if err != nil {
		return isolation.Imported{}, err
	}
	if lacking := p.firstUndefined(); lacking != "" && !j.createsAnything() {
		j.Missing = append(j.Missing, lacking)
		return j.Draft(), nil
	}
	for _, note := range slices.Concat(p.notes, draft.Notes, p.verdict(j.Advice)) {
		j.Note("%s", strings.ReplaceAll(note, "`\\cancel`", `\cancel`))
	}
	head := j.head()
	if strings.TrimSpace(j.setup) != "" {
		head += scenario.Fenced("sql lockstep setup", strings.TrimSpace(j.setup)) + "\n"
	}
	text, err := verifier.Copy(ctx, head, draft)
	if failure, ok := errors.AsType[*verify.Failure](err); ok {
		err = capture.FaultAt(j.Steps[0].Place, "this %s gives no scenario that verifies: %s", j.Kind, failure.Message)
	}
	return isolation.Imported{Markdown: text, Notes: j.allNotes()}, err
}

func (j *Job) createsAnything() bool {
	creates := func(step capture.Step) bool { return script.WordsOf(step.SQL).Mention("create") }
	return len(j.outline.Setup) > 0 || slices.ContainsFunc(j.Steps, creates)
}

// withRun gives work a run that has had its setup, and the verifier's time.
func (j *Job) withRun(ctx context.Context, v verify.Verifier, use run.Use, p *player, work func(context.Context, *run.Run) error) error {
	overdue := errors.New("overdue")
	ctx, cancel := context.WithTimeoutCause(ctx, v.Deadline, overdue)
	defer cancel()
	p.at = capture.Place{}
	r, err := run.Start(ctx, j.outline, run.Options{Pool: v.Pool, Use: use, Patience: v.Deadline, Options: stage.Options{Emit: p.see}})
	if err == nil {
		defer r.Close()
		err = work(ctx, r)
	}
	failed, hasFailed := errors.AsType[*scenario.Error](err)
	switch {
	case hasFailed:
		return j.SetupFault(failed)
	case err != nil && errors.Is(context.Cause(ctx), overdue):
		p.at.Line = max(1, p.at.Line)
		return capture.FaultAt(p.at, "the run has not got past this after %s; take out what holds it up, or raise --timeout", v.Deadline)
	case errors.As(err, new(run.Refusal)):
		return capture.FaultAt(p.at, "this cannot be carried over: %v", err)
	}
	return err
}

func (j *Job) allNotes() []string {
	if j.Kind == capture.Log {
		return append(slices.Clone(j.Notes), realData)
	}
	return j.Notes
}

// head is the file up to its setup.
func (j *Job) head() string {
	head := fmt.Sprintf("%s# %s\n\n", j.outline.FrontMatter(), isolation.AsProse(j.title))
	for _, paragraph := range slices.Concat(j.Summary, j.allNotes()) {
		head += isolation.AsProse(strings.ToValidUTF8(paragraph, "")) + "\n\n"
	}
	return head
}

// Draft writes the steps without running them, and says what they lack.
func (j *Job) Draft() isolation.Imported {
	const warning = "This is a draft: it does not verify yet. What is missing:"
	setup, missing := strings.TrimSpace(j.setup), j.Missing
	if setup == "" {
		setup = "-- missing: the tables, and the rows that the statements touch"
		missing = append(slices.Clone(missing), "A setup, with the tables and the rows that the statements touch. pg_dump can write one.")
	}
	text := j.head() + warning + "\n\n"
	for _, what := range missing {
		text += "- " + isolation.AsProse(what) + "\n"
	}
	var steps []string
	for _, step := range j.Steps {
		if !step.GivesUp {
			steps = append(steps, strings.TrimSpace(scenario.StepText(step.Session, step.SQL)+"\n"+step.Expected))
		}
	}
	text += "\n" + scenario.Fenced("sql lockstep setup", setup) + "\n" + scenario.Fenced("sql lockstep", strings.Join(steps, "\n\n"))
	text += "\nOnce that is filled in, `lockstep verify --update` writes the output.\n"
	notes := slices.Concat(j.allNotes(), []string{warning + " " + strings.Join(missing, " ")})
	if j.Advice != "" {
		text += "\n" + isolation.AsProse(j.Advice) + "\n"
		notes = append(notes, j.Advice)
	}
	return isolation.Imported{Markdown: text, Notes: notes, IsDraft: true}
}
