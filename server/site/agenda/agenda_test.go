package agenda

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"lockstep/scenarios"
	"lockstep/server/site/course"
	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

const (
	oneStep   = "```sql lockstep\nA> SELECT 1;\n```\n"
	challenge = "```sql lockstep starter\nSELECT 1;\n```\n```sql lockstep always\n-- It holds.\nSELECT true;\n```\n" +
		"```sql lockstep solution\nSELECT 2;\n```\n"
	sound = "# Sound\n## Talk (600 min)\n"
)

// beside reads this agenda in a folder with a few scenarios and a sound agenda, which always comes last.
func beside(t *testing.T, markdown string) (own *Agenda, faults string) {
	t.Helper()
	files := fstest.MapFS{
		"two parts.md":        {Data: []byte(oneStep + "```sql lockstep setup\n```\n" + oneStep)},
		"lock.md":             {Data: []byte(oneStep)},
		"mend.md":             {Data: []byte(challenge)},
		"broken.md":           {Data: []byte("\n```sql lockstep\n")},
		"agendas/own.md":      {Data: []byte(markdown)},
		"agendas/sound.md":    {Data: []byte(sound)},
		"agendas/README.md":   {Data: []byte("Our agendas")},
		"agendas/.#own.md":    {Data: []byte("an editor's lock")},
		"agendas/slides.html": {},
	}
	shelf, err := library.Load(files, "team")
	if err != nil {
		t.Fatal(err)
	}
	agendas, found := load(shelf, files, "", "team", urls.Base(""))
	if len(agendas) == 0 || agendas[len(agendas)-1].ID != "sound" {
		t.Fatalf("the sound agenda is hidden: %v", found)
	}
	for _, fault := range found {
		faults += fault.String() + "\n"
	}
	if len(agendas) > 1 {
		own = agendas[0]
	}
	return own, faults
}

func TestAFoldersOwnAgenda(t *testing.T) {
	const markdown = `---
layout: page
---
# Our *own* class

Bring a laptop.

## Hello (2 min)

Ask: who has <b>waited</b>?

## A lock (part 1) (10 minutes)

**Follow:** [The lock](../lock.md)
Then see [the challenge](../mend.md).

### If late

## Together (5 min)
pair: [Second part](../two%20parts.md?part=2)

## Alone (7 min)

Practise: [Mend it][mend]

## Anything (1 min)

Pair

## Again (1 min)

[The lock](../lock.md)

## Reading (1 min)

See: [the manual](https://www.postgresql.org/docs/)

[mend]: ../mend.md
`
	want := &Agenda{ID: "own", Title: "Our own class", Minutes: 27, Notes: "<p>Bring a laptop.</p>\n", Items: []Item{
		{"Hello", 2, "", "", 0, "<p>Ask: who has &lt;b&gt;waited&lt;/b&gt;?</p>\n"},
		{"A lock (part 1)", 10, "follow", "lock", 1, "<p>Then see <a href=\"/s/mend\">the challenge</a>.</p>\n<h3>If late</h3>\n"},
		{"Together", 5, "pair", "two parts", 2, ""},
		{"Alone", 7, "practise", "mend", 1, ""},
		{"Anything", 1, "pair", "", 0, ""},
		{"Again", 1, "follow", "lock", 1, ""},
		{"Reading", 1, "", "", 0, "<p>See: <a href=\"https://www.postgresql.org/docs/\">the manual</a></p>\n"},
	}}
	for name, variant := range map[string]string{
		"plain":        markdown,
		"CRLF and BOM": "\ufeff" + strings.ReplaceAll(markdown, "\n", "\r\n"),
		"practice":     strings.ReplaceAll(markdown, "Practise", "Practice"),
	} {
		if got, faults := beside(t, variant); faults != "" || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v\n%swant %+v", name, got, faults, want)
		}
	}
}

func TestAFaultIsNamedByLineAndHidesNoOtherAgenda(t *testing.T) {
	const item, badHeading = "# Own\n\n## Item (5 min)\n\n",
		"3: an item's heading is a title and whole minutes; write it as ## Welcome (5 min)"
	for markdown, want := range map[string]string{
		item + "Watch: [x](../lock.md)":         `5: unknown mode "Watch"; write Follow, Pair or Practise`,
		item + "Follow: [x](lock.md)":           "5: the link to lock.md leads to no scenario; its path starts from this file's folder",
		item + "[x](../gone.md)":                "5: the link to ../gone.md leads to no scenario; its path starts from this file's folder",
		item + "Follow: [x](../lock.md?part=2)": "5: the link to ../lock.md?part=2 leads nowhere: its last part is 1",
		item + "Follow: [x](../broken.md)":      "5: the link to ../broken.md leads to a file with a fault on line 2; mend that",
		item + "Pair: [x](../mend.md)":          "5: a challenge is worked alone; write Practise",
		item + "Pair: ../lock.md": "5: a mode is followed by one relative link to a scenario, or by nothing; " +
			"write Pair: [Title](../NAME.md)",
		"# Own\n\n## Item":                   badHeading,
		"# Own\n\n## Item (2.5 min)":         badHeading,
		"# Own\n\n## Item (-5 min)":          badHeading,
		"# Own\n\n## Item (0 min)":           "3: an item takes 1 to 600 minutes, not 0",
		"## Item (99999999999999999999 min)": "1: an item takes 1 to 600 minutes, not 99999999999999999999",
		"":                                   "1: this agenda has no items; add a heading such as ## Welcome (5 min)",
		strings.Repeat("x", 1<<20+1):         "1: this file is larger than 1 MiB; split it",
	} {
		if got, faults := beside(t, strings.ReplaceAll(markdown, "\n", "\r\n")); got != nil || faults != "team/agendas/own.md:"+want+"\n" {
			t.Errorf("%.60q: got %v and %q, want %q", markdown, got, faults, want)
		}
	}
}

func TestADeadLinkInTheNotesLeavesTheAgendaUsable(t *testing.T) {
	got, faults := beside(t, "## Item (5 min)\n\nRead\n[this](../gone.md) first.")
	if want := "team/agendas/own.md:4: the link to ../gone.md leads to no scenario, and to no page of the course\n"; got == nil ||
		faults != want {
		t.Errorf("got %v and %q", got, faults)
	}
}

func TestTheBuiltInAgendas(t *testing.T) {
	shelf, err := library.Load(scenarios.Files, "scenarios")
	if err != nil {
		t.Fatal(err)
	}
	agendas, faults := Open(course.Open(shelf, "").Library, "", urls.Base(""))
	minutes := []int{30, 45, 60, 90}
	if len(agendas) != len(minutes) || len(faults) > 0 {
		t.Fatalf("%d agendas, and faults %v", len(agendas), faults)
	}
	for at, agenda := range agendas {
		if want := minutes[at]; agenda.Minutes != want || agenda.ID != fmt.Sprintf("%d-minutes", want) {
			t.Errorf("%s takes %d minutes, want %d", agenda.ID, agenda.Minutes, want)
		}
		modes := map[string]bool{}
		for _, item := range agenda.Items {
			modes[item.Mode] = true
			if !strings.Contains(string(item.Notes), "If late:") {
				t.Errorf("%s: %s does not say what to skip", agenda.ID, item.Title)
			}
			if item.Mode == "follow" {
				polls := strings.Count(shelf.Find(item.Scenario).File.Source, "**Predict:**")
				if answers := strings.Count(string(item.Notes), "<strong>Poll"); answers != polls {
					t.Errorf("%s: %s answers %d of %d polls", agenda.ID, item.Title, answers, polls)
				}
			}
		}
		if len(modes) != 4 {
			t.Errorf("%s uses only %v", agenda.ID, modes)
		}
	}
}
