package main

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// These tests are the scripts of someone who used the release f867f85. server/testdata/f867f85/README.md tells of their files.
const released = "testdata/f867f85"

var releaseBinary = flag.String("record", "", "the binary of a release, to record its answers instead of checking today's")

func releaseCommand(t *testing.T, args ...string) *exec.Cmd {
	cmd := command(t, args...)
	cmd.Dir = released + "/files"
	if *releaseBinary != "" {
		cmd.Path = *releaseBinary
	}
	return cmd
}

// corrections are all that a report has lost or changed since. A fault still starts with FILE:LINE:, which a column now follows.
// JUnit's schema has no skipped on testsuites, and readers that hold to it refused the report.
var corrections = strings.NewReplacer(
	"invalid.md:3: ", "invalid.md:3:1: ",
	`<testsuites tests="3" failures="1" skipped="1">`, `<testsuites tests="3" failures="1">`,
)

// expectReleaseLines checks that got has the release's lines, in order. It may have others between them only if mayGrow.
func expectReleaseLines(t *testing.T, name, got string, mayGrow bool) {
	t.Helper()
	file := filepath.Join(released, "answers", name+".txt")
	if *releaseBinary != "" {
		must(0, os.WriteFile(file, []byte(got), 0o644))
		return
	}
	want, rest := corrections.Replace(string(must(os.ReadFile(file)))), slices.Collect(strings.Lines(got))
	if !mayGrow && got != want {
		t.Fatalf("the release gave\n%s\nbut today gives\n%s", want, got)
	}
	for line := range strings.Lines(want) {
		at := slices.Index(rest, line)
		if at < 0 {
			t.Fatalf("%s has %q, which is missing or out of order in\n%s", file, line, got)
		}
		rest = rest[at+1:]
	}
}

// varying matches PostgreSQL's version, and times.
var varying = regexp.MustCompile(`(PostgreSQL |this is |"version": "|"seconds": |time=")\d[\d.]*|\b\d[\d.]* ?m?s\b`)

func TestTheReleasesCommandsGiveItsReportsAndStatuses(t *testing.T) {
	for name, args := range map[string]string{
		"verify":         "verify holds.md skipped.md",
		"verify-fails":   "verify holds.md fails.md --timeout 1m --offline",
		"verify-invalid": "verify invalid.md",
		"verify-json":    "verify --format json holds.md fails.md skipped.md",
		"verify-junit":   "verify --format junit holds.md fails.md skipped.md",
		"verify-github":  "verify --format github fails.md",
		"explore":        "explore race.md",
		"spec":           "spec wait.spec",
		"import":         "import wait.spec",
		"export-fails":   "export fails.md --out never-written",
		"unknown-flag":   "verify --no-such-flag",
	} {
		t.Run(name, func(t *testing.T) {
			cmd := releaseCommand(t, strings.Fields(args)...)
			// The release's search is now asked for, and adds a note on what it leaves out.
			cmd.Env = append(cmd.Environ(), "LOCKSTEP_WHOLE_STATEMENTS=true")
			out, _ := cmd.Output()
			got := fmt.Sprintf("$ lockstep %s\n%sstatus %d\n", args, varying.ReplaceAll(out, []byte("${1}N")), cmd.ProcessState.ExitCode())
			expectReleaseLines(t, name, got, name == "explore")
		})
	}
}

func TestTheReleasesFlagsAndVariablesRemain(t *testing.T) {
	flagOrVariable := regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w\[\]-]+)|\$(LOCKSTEP_\w+)`)
	var all []string
	for _, name := range strings.Fields("serve verify explore export spec import") {
		for _, match := range flagOrVariable.FindAllStringSubmatch(string(must(releaseCommand(t, name, "--help").Output())), -1) {
			all = append(all, name+" "+match[1]+match[2]+"\n")
		}
	}
	slices.Sort(all)
	expectReleaseLines(t, "flags", strings.Join(slices.Compact(all), ""), true)
}

func TestTheReleasesMetricsRemain(t *testing.T) {
	args := strings.Fields("serve . --addr=127.0.0.1:0 --metrics-addr=127.0.0.1:0 --log-level=info --data")
	p := start(t, releaseCommand(t, append(args, t.TempDir())...))
	g := newGuest(t)
	run := g.dial(p.url + "/ws?scenario=holds")
	run.until("ready")
	run.say(`{"op":"step"}`).until("settled")
	scrape := g.expect(http.StatusOK, "GET", regexp.MustCompile(`http://\S*/metrics`).FindString(p.log()), "").body
	series := regexp.MustCompile(`(?m)^# TYPE lockstep_.*|^lockstep_\w+(\{.*\})?`).FindAllString(scrape, -1)
	expectReleaseLines(t, "metrics", strings.Join(series, "\n")+"\n", true)
}
