package folder

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func titled(title string) string { return "# " + title + "\n\n```sql lockstep\nA> SELECT 1;\n```\n" }

func save(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(text), 0o644))
}

// summary names each scenario with its title, then each agenda, then where each fault is.
func summary(c *Contents) string {
	var words []string
	for _, entry := range c.Course.Library.Entries() {
		if entry.File != nil {
			words = append(words, entry.ID+"="+entry.File.Title)
		}
	}
	for _, agenda := range c.Agendas {
		words = append(words, "agenda="+agenda.Title)
	}
	for _, fault := range c.Faults {
		words = append(words, fmt.Sprintf("%s:%d", fault.Name, fault.Line))
	}
	return strings.Join(words, " ")
}

// watch returns a way to wait until the contents have this summary.
func watch(t *testing.T, dir string) func(want string) {
	watcher, _, err := Watch(dir, "")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	changes := make(chan *Contents, 100)
	var running sync.WaitGroup
	running.Go(func() { watcher.Run(ctx, func(c *Contents) { changes <- c }) })
	t.Cleanup(func() { stop(); running.Wait() })
	return func(want string) {
		t.Helper()
		for got, deadline := "no change", time.After(time.Minute); got != want; {
			select {
			case c := <-changes:
				got = summary(c)
			case <-deadline:
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
}

func TestEveryKindOfSaveIsSeen(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("docs", 0o755))
	await := watch(t, "docs")
	save(t, "docs/a.md", titled("First"))
	await("a=First")

	save(t, "docs/a.md~", titled("Renamed"))
	must(t, os.Rename("docs/a.md~", "docs/a.md"))
	await("a=Renamed")

	save(t, "docs/new/deep/b.mdx", titled("Deep"))
	await("a=Renamed new/deep/b=Deep")
	must(t, os.Rename("docs/new", "docs/old"))
	await("a=Renamed old/deep/b=Deep")
	must(t, os.RemoveAll("docs/old"))
	await("a=Renamed")

	save(t, "docs/agendas/own.md", "# Own\n## Item (5 min)\nFollow: [a](../a.md)")
	await("a=Renamed agenda=Own")
	save(t, "docs/a.md", "\n```sql lockstep\n")
	await("a.md:2 agendas/own.md:3")
	save(t, "docs/a.md", titled("Mended"))
	await("a=Mended agenda=Own")

	save(t, "docs/README.md", "# Course\n\n1. [Gone](gone.md)")
	await("a=Mended agenda=Own README.md:3")
}

func TestWhatCannotBeReadKeepsTheLastContents(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "docs/a.md", titled("First"))
	await := watch(t, "docs")
	must(t, os.Symlink("nowhere", "docs/link.md"))
	await("a=First link.md:0")
	must(t, os.Rename("docs", "away"))
	await("a=First docs:0")
	save(t, "docs/a.md", titled("Back"))
	await("a=Back")
}

func TestOneFileCanBeWatched(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "a.txt", titled("First"))
	await := watch(t, "a.txt")
	save(t, "a.txt", titled("Second"))
	await("a=Second")
}

func TestOnlyWhatIsServedChangesTheStamp(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "a.md", titled("One"))
	w := &Watcher{dir: "."}
	first := w.scan()
	for _, name := range []string{".a.md.swp", ".git/x.md", "node_modules/x.md", "notes.txt", "a.md"} {
		save(t, name, titled("One"))
	}
	if w.scan() != first {
		t.Error("the stamp changed with nothing that is served")
	}
	save(t, "plan.png", "pixels")
	if got := w.scan(); got.Text != first.Text || got.Images == first.Images {
		t.Errorf("an image changed %v to %v", first, got)
	}

	// A time that is still to come stays within the clock's grain, however slow this test is.
	tick := time.Now().Add(time.Hour)
	must(t, os.Chtimes("a.md", tick, tick))
	w.scan()
	save(t, "a.md", titled("Two"))
	must(t, os.Chtimes("a.md", tick, tick))
	if w.scan().Text == first.Text {
		t.Error("a second save with the same size and time went unseen")
	}
}

func TestAChangeToWhatASetupIncludesIsSeen(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, ".git", "")
	save(t, "db/m/1.sql", "SELECT 1;")
	save(t, "docs/a.md", "# A\n\n```sql lockstep setup\n\\i db/m/*.sql\n\\i seed.sql\n```\n"+titled("Steps"))
	until := watch(t, "docs")
	save(t, "seed.sql", "SELECT 1;")
	until("a=A")
	save(t, "db/m/2.sql", "SELECT 'open")
	until("a.md:4")
	save(t, "db/m/2.sql", "SELECT 'shut';")
	until("a=A")
	must(t, os.Remove("seed.sql"))
	until("a.md:5")
}
