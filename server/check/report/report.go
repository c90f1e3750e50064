// Package report writes what verify found, for a person or for a CI system.
package report

import (
	"fmt"
	"io"

	"lockstep/server/check/verify"
)

// The states of a result.
const (
	passed  = "passed"
	failed  = "failed"
	skipped = "skipped"
)

// Report gathers results, and writes each as soon as its format allows.
type Report struct {
	// Format is text, github, json or junit.
	Format string
	Out    io.Writer
	// Aside takes what a person should see when Out is for a program.
	Aside io.Writer
	// HasSeveralServers makes the text a table by version.
	HasSeveralServers bool

	// runs has the results of each server.
	runs [][]verify.Result
	// listedFor names the scenario under which each list of what was passed over has been printed.
	listedFor map[string]string
}

// BeginServer starts the results of another server.
func (r *Report) BeginServer() { r.runs = append(r.runs, nil) }

// Add takes the current server's next result.
func (r *Report) Add(result verify.Result) {
	run := &r.runs[len(r.runs)-1]
	*run = append(*run, result)
	if result.Failure != nil || !r.HasSeveralServers && !r.isForProgram() {
		printResult(r.Prose(), result, r.HasSeveralServers)
	}
	if len(result.PassedOver) > 0 && (result.Failure != nil || !r.isForProgram()) {
		r.printPassedOver(result)
	}
	if r.Format == "github" && result.Failure != nil {
		annotate(r.Out, result)
	}
}

func (r *Report) isForProgram() bool { return r.Format == "json" || r.Format == "junit" }

// Prose is where lines for a person go.
func (r *Report) Prose() io.Writer {
	if r.isForProgram() {
		return r.Aside
	}
	return r.Out
}

// Finish writes the rest, and ends the prose with the tally.
func (r *Report) Finish() (tally Tally, err error) {
	tally = tallyOf(r.runs...)
	switch {
	case r.Format == "json":
		err = writeJSON(r.Out, r.runs)
	case r.Format == "junit":
		err = writeJUnit(r.Out, r.runs)
	case r.HasSeveralServers:
		err = printVersions(r.Out, r.runs)
	}
	fmt.Fprintln(r.Prose(), tally)
	return tally, err
}

func stateOf(result verify.Result) string {
	switch {
	case result.Skipped != "":
		return skipped
	case result.Failure != nil:
		return failed
	}
	return passed
}

// Tally counts scenarios. A file that cannot be read is one that failed, and is Invalid as well.
type Tally struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	Invalid int `json:"-"`
}

func tallyOf(runs ...[]verify.Result) (t Tally) {
	counts := map[string]*int{passed: &t.Passed, failed: &t.Failed, skipped: &t.Skipped}
	for _, run := range runs {
		for _, result := range run {
			*counts[stateOf(result)]++
			if result.Scenario == nil {
				t.Invalid++
			}
		}
	}
	return t
}

func (t Tally) String() string {
	summary := fmt.Sprintf("%d passed, %d failed", t.Passed, t.Failed)
	if t.Skipped > 0 {
		summary += fmt.Sprintf(", %d skipped", t.Skipped)
	}
	return summary
}
