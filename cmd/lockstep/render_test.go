package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	twoWorkers    = "../../scenarios/welcome/two-workers.md"
	doubleBooking = "../../examples/double-booking.md"
)

func TestTheReadmesPictureIsFresh(t *testing.T) {
	out := filepath.Join(t.TempDir(), "picture.svg")
	expect(t, command(t, "render", doubleBooking, "--out", out), 1, "the always claim does not hold", "The picture shows this counterexample.")
	onAnyServer := func(path string) string {
		return regexp.MustCompile(`PostgreSQL \d+`).ReplaceAllString(string(must(os.ReadFile(path))), "PostgreSQL")
	}
	if onAnyServer(out) != onAnyServer("../../docs/picture.svg") {
		t.Error("docs/picture.svg is stale; run: go run ./cmd/lockstep render examples/double-booking.md --out docs/picture.svg")
	}
}

func TestRenderWritesOnlyThePictureAndTakesNoOtherCommandsVariables(t *testing.T) {
	render := command(t, "render", twoWorkers)
	render.Env = append(os.Environ(), "LOCKSTEP_FORMAT=github", "LOCKSTEP_OUT="+t.TempDir())
	if svg := string(must(render.Output())); !strings.HasPrefix(svg, "<svg ") || !strings.HasSuffix(svg, "</svg>\n") {
		t.Errorf("got %s", svg)
	}
	expect(t, command(t, "render", "../../scenarios/libraries/django.md", "--part", "2", "--format", "mermaid"), 0, "sequenceDiagram", ", part 2")
}

func TestRenderDrawsNothingThatItCannotVouchFor(t *testing.T) {
	folder := t.TempDir()
	out, future := filepath.Join(folder, "kept.svg"), filepath.Join(folder, "future.md")
	must(0, os.WriteFile(out, []byte("kept"), 0o600))
	must(0, os.WriteFile(future, []byte("---\nlockstep: {requires: 99}\n---\n```sql lockstep\nA> SELECT 1;\n```\n"), 0o600))
	expect(t, command(t, "render", cases+"fail/wrong-value.md", "--out", out), 1, "did not give what the file expects", "Nothing was drawn.")
	expect(t, command(t, "render", cases+"invalid/open-quote.md", "--out", out), 2, "open-quote.md:")
	expect(t, command(t, "render", future, "--out", out), 2, "nothing was drawn: it requires PostgreSQL 99")
	expect(t, command(t, "render", twoWorkers, "--part", "2", "--out", out), 2, "there is no scenario 2")
	expect(t, command(t, "render", folder), 2, "name one file")
	expect(t, command(t, "render", future, "--out", future), 2, "not the scenario's own")
	if got := string(must(os.ReadFile(out))); got != "kept" {
		t.Errorf("--out now holds %s", got)
	}
}

func TestABrokenClaimIsDrawnInTheJobsSummary(t *testing.T) {
	summary := filepath.Join(t.TempDir(), "summary.md")
	address, _ := authorsServer(t)
	for _, flags := range [][]string{{"--format=text"}, {"--format=github"}, {"--format=github", "--database-url", address}} {
		verify := command(t, append([]string{"verify", doubleBooking, twoWorkers}, flags...)...)
		verify.Env = append(os.Environ(), "GITHUB_STEP_SUMMARY="+summary)
		expect(t, verify, 1, "1 passed, 1 failed")
	}
	text := string(must(os.ReadFile(summary)))
	if strings.Count(text, "```mermaid\n") != 2 || !strings.Contains(text, "double-booking.md:27") || !strings.Contains(text, "Seat 7 is booked twice.") {
		t.Errorf("got %s", text)
	}
}
