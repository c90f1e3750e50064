//go:build drivers

package drivers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const workers = "../examples/workers/"

// workerCommands give the command of an example, by its name.
var workerCommands = map[string]func(tb testing.TB, name string) []string{
	"go":     func(tb testing.TB, name string) []string { return []string{build(tb, workers+"go/"+name)} },
	"js":     func(_ testing.TB, name string) []string { return []string{node, workers + "js/" + name + ".mjs"} },
	"python": func(_ testing.TB, name string) []string { return []string{python, workers + "python/" + name + ".py"} },
}

func inEachLanguage(t *testing.T, test func(t *testing.T, worker func(name string) []string)) {
	for language, command := range workerCommands {
		t.Run(language, func(t *testing.T) {
			test(t, func(name string) []string { return command(t, name) })
		})
	}
}

// exploreTwo searches with the worker as both A and B.
func exploreTwo(tb testing.TB, claims string, worker []string) result {
	tb.Helper()
	command := "'" + strings.Join(worker, "' '") + "'"
	return lockstep(tb, "explore", workers+claims, "--run", "A="+command, "--run", "B="+command)
}

func (r result) expectVerdict(tb testing.TB, status int, words ...string) {
	tb.Helper()
	for _, text := range words {
		if r.status != status || !strings.Contains(r.stdout+r.stderr, text) {
			tb.Fatalf("want status %d and %q, got %s", status, text, r)
		}
	}
}

func expectReportVerifies(t *testing.T, report result) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.md")
	must(0, os.WriteFile(path, []byte(report.stdout), 0o600))
	lockstep(t, "verify", path).expectVerdict(t, 0, " passed, 0 failed")
}

func TestASearchFindsTheWorkersLostUpdate(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, worker func(string) []string) {
		report := exploreTwo(t, "deposit.md", worker("deposit_racy"))
		report.expectVerdict(t, 1, "claim does not hold: broken by", "table account: (1, 110)", "B> UPDATE account SET balance = ")
		expectReportVerifies(t, report)
		exploreTwo(t, "deposit.md", worker("deposit_mended")).expectVerdict(t, 0, "claim holds", "every one that can differ")
	})
}

func TestASearchFindsTheWorkersStrayUnlock(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, worker func(string) []string) {
		report := exploreTwo(t, "report.md", worker("report_racy"))
		report.expectVerdict(t, 1, "unlocks 17, which it does not hold", "still holds 17")
		expectReportVerifies(t, report)
		exploreTwo(t, "report.md", worker("report_mended")).expectVerdict(t, 0, "claim holds", "every one that can differ")
	})
}

func TestRecordPointsOutTheWorkersStrayUnlock(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, worker func(string) []string) {
		out := filepath.Join(t.TempDir(), "recorded.md")
		record := []string{"record", "--setup", workers + "report.sql", "--out", out, "--"}
		lockstep(t, append(record, worker("report_racy")...)...).expectVerdict(t, 1, "unlocks 17, which it does not hold", "still holds 17 at the end")
		lockstep(t, "verify", out).expectVerdict(t, 0, "1 passed, 0 failed")
		lockstep(t, append(record, worker("report_mended")...)...).expectVerdict(t, 0, "recorded.md")
	})
}

// BenchmarkRacyWorker times the whole command. The baseline searches the same statements, written as steps.
func BenchmarkRacyWorker(b *testing.B) {
	const steps = "\n```sql lockstep worker\nBEGIN;\nSELECT balance FROM account WHERE id = 1 \\gset\n" +
		"UPDATE account SET balance = :balance + 10 WHERE id = 1;\nCOMMIT;\n```\n"
	written := filepath.Join(b.TempDir(), "steps.md")
	must(0, os.WriteFile(written, append(must(os.ReadFile(workers+"deposit.md")), steps...), 0o600))
	worker := workerCommands["go"](b, "deposit_racy")
	timed := func(search func() result) time.Duration {
		start := time.Now()
		search().expectVerdict(b, 1, "claim does not hold: broken by")
		return time.Since(start)
	}
	baseline := func() result { return lockstep(b, "explore", written) }
	timed(baseline) // makes the template, if this machine has none
	var withPrograms, withSteps time.Duration
	for b.Loop() {
		withPrograms += timed(func() result { return exploreTwo(b, "deposit.md", worker) })
		withSteps += timed(baseline)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(withPrograms.Seconds()/float64(b.N), "s")
	b.ReportMetric(withSteps.Seconds()/float64(b.N), "baseline-s")
}
