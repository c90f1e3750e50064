package course

import (
	"io/fs"
	"strings"
	"testing"

	"lockstep/content"
	"lockstep/scenarios"
	"lockstep/server/site/library"
)

func builtIn(t testing.TB) *Course {
	t.Helper()
	all, err := library.Load(scenarios.Files, "scenarios")
	if err != nil {
		t.Fatal(err)
	}
	return Open(all, "")
}

func TestEveryLinkInContentLeadsToAFile(t *testing.T) {
	for _, fault := range builtIn(t).Faults {
		t.Error(fault)
	}
}

func TestEveryScenarioIsBroughtInOnce(t *testing.T) {
	c := builtIn(t)
	places := map[*library.Entry][]string{}
	for _, card := range c.Cards {
		places[card.Entry] = append(places[card.Entry], card.Page.Path())
	}
	for _, entry := range c.Library.Entries() {
		isLinkedReference := strings.HasPrefix(entry.ID, "reference/") && c.PageOf(entry, 1) != nil
		if n := len(places[entry]); n > 1 || n == 0 && !isLinkedReference {
			t.Errorf("%s is brought in %d times %v; link to it in a paragraph of its own, on one page", entry.Path, n, places[entry])
		}
	}
}

func TestEveryPageIsInTheCourse(t *testing.T) {
	c := builtIn(t)
	err := fs.WalkDir(content.Files, ".", func(name string, _ fs.DirEntry, err error) error {
		id, isMarkdown := strings.CutSuffix(name, ".md")
		if isMarkdown && !strings.HasPrefix(name, "agendas/") && name != indexName && c.Find(strings.TrimSuffix(id, "/README")) == nil {
			t.Errorf("nothing links to content/%s", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if c.Symptoms() == nil || c.Start() == nil || c.Featured() == nil {
		t.Error("the home page lacks its symptoms page, its first lesson or its scenario")
	}
}
