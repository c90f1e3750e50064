package report

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"lockstep/server/check/verify"
	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

type jsonResult struct {
	File    string          `json:"file"`
	Part    int             `json:"part,omitempty"`
	Line    int             `json:"line"`
	Version string          `json:"version,omitempty"`
	Status  string          `json:"status"`
	Seconds float64         `json:"seconds"`
	Reason  string          `json:"reason,omitempty"`
	Failure *verify.Failure `json:"failure,omitempty"`
	// Faults are all those of a malformed file. Failure is the first.
	Faults []*scenario.Error `json:"faults,omitempty"`
	protocol.Coverage
	PassedOver []string `json:"passed_over,omitempty"`
}

// lineOf is where a result failed, or else where its scenario starts.
func lineOf(result verify.Result) int {
	if result.Failure != nil {
		return result.Failure.Line
	}
	return result.Scenario.Line
}

func secondsOf(result verify.Result) float64 { return float64(result.Duration.Milliseconds()) / 1000 }

func writeJSON(out io.Writer, runs [][]verify.Result) error {
	document := struct {
		Tally
		Results []jsonResult `json:"results"`
	}{Tally: tallyOf(runs...)}
	for _, r := range slices.Concat(runs...) {
		document.Results = append(document.Results, jsonResult{
			File: r.Entry.Path, Part: r.Part(), Line: lineOf(r), Version: r.Version,
			Status: stateOf(r), Seconds: secondsOf(r), Reason: r.Skipped, Failure: r.Failure, Coverage: r.Coverage, PassedOver: r.PassedOver,
			Faults: r.Entry.Err.All(),
		})
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	// Skipped is a suite's alone, since JUnit's schema refuses it on testsuites.
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	File    string     `xml:"file,attr"`
	Line    int        `xml:"line,attr"`
	Seconds float64    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func countsOf(runs ...[]verify.Result) junitCounts {
	t := tallyOf(runs...)
	return junitCounts{t.Passed + t.Failed + t.Skipped, t.Failed}
}

func listFaults(result verify.Result) string {
	var list strings.Builder
	for _, fault := range result.Entry.Err.All() {
		fmt.Fprintf(&list, "%s:%s: %s\n", result.Entry.Path, fault.Position(), fault.Message)
	}
	return list.String()
}

func writeJUnit(out io.Writer, runs [][]verify.Result) error {
	document := struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}{junitCounts: countsOf(runs...)}
	for _, run := range runs {
		suite := junitSuite{Name: "Lockstep", junitCounts: countsOf(run), Skipped: tallyOf(run).Skipped}
		if at := slices.IndexFunc(run, func(r verify.Result) bool { return r.Version != "" }); at >= 0 {
			suite.Name += " on PostgreSQL " + run[at].Version
		}
		for _, r := range run {
			c := junitCase{Name: r.Name(), Class: suite.Name, File: r.Entry.Path, Line: lineOf(r), Seconds: secondsOf(r)}
			c.Output = strings.TrimSpace(strings.Join(append([]string{r.Caveat()}, r.PassedOver...), "\n"+passedOver))
			if r.Failure != nil {
				c.Failure = &junitNote{r.Entry.Path + ":" + r.Failure.Error(), cmp.Or(r.Failure.Diff, r.Failure.Detail, listFaults(r))}
			} else if r.Skipped != "" {
				c.Skipped = &junitNote{Message: r.Skipped}
			}
			suite.Cases = append(suite.Cases, c)
		}
		document.Suites = append(document.Suites, suite)
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	}
	return err
}

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotate writes the workflow command that makes GitHub show a failure at its line.
func annotate(out io.Writer, result verify.Result) {
	title := "Lockstep"
	if result.Version != "" {
		title += " on PostgreSQL " + result.Version
	}
	faults := result.Entry.Err.All()
	if faults == nil {
		lines := append([]string{result.Failure.Message}, shownLines(cmp.Or(result.Failure.Diff, result.Failure.Detail))...)
		faults = []*scenario.Error{{Line: result.Failure.Line, Message: strings.Join(lines, "\n")}}
	}
	for _, fault := range faults {
		place := fmt.Sprintf("file=%s,line=%d", githubProperty.Replace(filepath.Clean(result.Entry.Path)), fault.Line)
		if fault.Column > 0 {
			place += fmt.Sprintf(",col=%d", fault.Column)
		}
		fmt.Fprintf(out, "::error %s,title=%s::%s\n", place, githubProperty.Replace(title), githubMessage.Replace(fault.Message))
	}
}
