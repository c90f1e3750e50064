package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const waitingExample = "```sql lockstep\nA> SELECT pg_advisory_lock(1);\nB> SELECT pg_advisory_lock(1);\n-- B waits for A\n" +
	"A> \\quit\n-- B resumes\n```\n"

func docsWith(tb testing.TB, files map[string]string) string {
	folder := tb.TempDir()
	for name, text := range files {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
	return folder
}

func expectFiles(t *testing.T, folder, pattern, want string) {
	t.Helper()
	if got := strings.ReplaceAll(strings.Join(must(filepath.Glob(filepath.Join(folder, pattern))), " "), folder+"/", ""); got != want {
		t.Errorf("%s is %q, want %q", pattern, got, want)
	}
}

func TestExportRefusesWhatDoesNotVerify(t *testing.T) {
	docs := docsWith(t, map[string]string{
		"good.md":      waitingExample,
		"wrong.md":     "```lockstep\nA> SELECT 1 / 0;\n```\n",
		"malformed.md": "```lockstep\nA> SELECT 1;\n",
		"root.md":      "```lockstep\nA> CREATE ROLE clerk;\n```\n",
		"twin/a.md":    waitingExample,
		"twin/a.mdx":   waitingExample,
	})
	export := func(args ...string) *exec.Cmd {
		cmd := command(t, append([]string{"export", "--out", "out"}, args...)...)
		cmd.Dir = docs
		return cmd
	}
	expect(t, export("good.md", "wrong.md"), 1, "wrong.md:2:", "1 passed, 1 failed", "Nothing was exported.")
	expect(t, export("good.md", "malformed.md"), 2, "malformed.md:1:")
	expect(t, export("malformed.md"), 2, "malformed.md:1:")
	expect(t, export("root.md"), 1, "42501")
	expect(t, export("twin"), 2, "would both be exported as")
	expect(t, export(t.TempDir()), 2, "no scenario found")
	expectFiles(t, docs, "out", "")
	expect(t, export("root.md", "--superuser"), 0, "1 passed, 0 failed", "Exported")
	expectFiles(t, docs, "out/s/*", "out/s/root.html")
}

func TestExportIntoTheDocsFolderAgainAndAgain(t *testing.T) {
	docs := docsWith(
		t,
		map[string]string{"one/a.md": waitingExample, "two/a.md": waitingExample + "\n```lockstep-setup\n```\n\n" + waitingExample},
	)
	out := filepath.Join(docs, "lockstep")
	expect(t, command(t, "export", docs+"/one", docs+"/two", "--out", out), 0, "3 passed, 0 failed")
	expectFiles(t, out, "s/*/*", "s/one/a.html s/two/a.html s/two/a.part-2.html")

	must(0, os.RemoveAll(docs+"/two"))
	expect(t, command(t, "export", docs, "--out", out), 0, "1 passed, 0 failed")
	expectFiles(t, out, "s/*", "s/one")

	must(0, os.WriteFile(out+"/index.html", []byte("mine"), 0o644))
	expect(t, command(t, "export", docs, "--out", out), 2, "index.html is in the way")
}

func TestExportLeavesOutDraftsAndSaysWhatItPublishes(t *testing.T) {
	docs := docsWith(t, map[string]string{
		"README.md":      "# Shop\n\n1. [Done](done.md)\n2. [Plan](plan.md)\n3. [Soon](soon.md)\n4. [Notes](notes.md)\n",
		"done.md":        waitingExample,
		"notes.md":       "# Notes\n",
		"plan.md":        "---\ndraft: true\n---\n# Hush\n",
		"soon.md":        "+++\ndraft = true\n+++\nHush.\n\n" + waitingExample,
		"inner/wrong.md": "Hush.\n\n```lockstep\nA> SELECT 1 / 0;\n```\n",
	})
	out := t.TempDir()
	export := func(args ...string) *exec.Cmd {
		cmd := command(t, append([]string{"export", "--out", out}, args...)...)
		cmd.Dir = docs
		return cmd
	}
	expect(t, export(".", "--exclude", "iner"), 2, "--exclude must name a file or a folder")
	expect(t, export(".", "--exclude", "inner", "--drafts"), 0, "2 passed", "comments:\n  done.md\n  soon.md\n")
	expectFiles(t, out, "source/*", "source/done.md.txt source/soon.md.txt")

	expect(t, export(".", "--exclude", docs+"/inner/"), 0, "1 passed, 0 failed",
		"not verified:\n  inner/wrong.md: it is excluded\n  plan.md: it is a draft\n  soon.md: it is a draft\n",
		"comments:\n  done.md\nThe export publishes these as pages of a course:\n  README.md\n  notes.md\n")
	must(0, filepath.WalkDir(out, func(path string, item fs.DirEntry, err error) error {
		if err == nil && !item.IsDir() && strings.Contains(string(must(os.ReadFile(path))), "Hush") {
			t.Errorf("%s has the text of a draft", path)
		}
		return err
	}))

	// A site whose only examples are drafts still has its script, and loses what an earlier export published.
	expect(t, export("soon.md", "inner", "--exclude", "inner/wrong.md"), 0, "soon.md: it is a draft", "Exported")
	expectFiles(t, out, "source/*", "")
	expectFiles(t, out, "embed.js*", "embed.js embed.json")
	expect(t, command(t, "verify", docs), 1, "2 passed, 1 failed")
}

// BenchmarkVerifyDocs shows what ordinary pages cost: each is about 6 KB, with code blocks of its own.
func BenchmarkVerifyDocs(b *testing.B) {
	ordinary := "# A page\n\n" + strings.Repeat(
		strings.Repeat("Words about the product, and `code`. ", 15)+"\n\n```sql\nSELECT 1;\n```\n\n",
		10,
	)
	for _, total := range []int{10, 1000} {
		b.Run(fmt.Sprintf("%d files", total), func(b *testing.B) {
			files := map[string]string{}
			for i := range total {
				name := fmt.Sprintf("part-%d/page-%d.md", i/25, i)
				if files[name] = ordinary; i%(total/10) == 0 {
					files[name] += waitingExample
				}
			}
			docs := docsWith(b, files)
			verify := func() time.Duration {
				cmd := exec.CommandContext(b.Context(), binary, "verify", docs)
				if status, output := outcome(cmd); status != 0 || !strings.Contains(output, "10 passed, 0 failed") {
					b.Fatal(output)
				}
				return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			verify() // the first run makes the template
			var cpu time.Duration
			for b.Loop() {
				cpu += verify()
			}
			// This includes PostgreSQL's, and depends less on what else the machine does.
			b.ReportMetric(float64(cpu.Milliseconds())/float64(b.N), "cpu-ms/op")
		})
	}
}
