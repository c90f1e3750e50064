package course

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "42")
	os.Exit(m.Run())
}

func TestSearch(t *testing.T) {
	c := courseOf(t, map[string]string{
		"README.md": "1. [x](cycles.md)\n2. [x](other.md)",
		"cycles.md": "# Deadlocks\n\nTwo wait.\n\n[x](swap.md)\n\n## The victim\n\nOne gets `40P01`.",
		"other.md":  "# Other\n\n" + strings.Repeat("İİ filler ", 20) + "a deadlock in Zürich " + strings.Repeat("more ", 60),
		"swap.md": "# Swap\n" + oneStep + "```sql lockstep setup\n```\n```sql lockstep\nA> SELECT pg_try_advisory_lock(1);\n" +
			"ERROR:  40P01: no\n```\n",
		"malformed.md": "```sql lockstep\n",
	})
	for query, want := range map[string]string{
		"40p01": "[/learn/cycles#the-victim One gets [40P01]. ; " +
			"/s/swap?part=2 A> SELECT pg_try_advisory_lock(1); ERROR: [40P01]: no;]",
		"pg_try_advisory_lock()": "[/s/swap?part=2 A> SELECT [pg_try_advisory_lock](1); ERROR: 40P01: no;]",
		"lock":                   "[/s/swap?part=2 A> SELECT pg_try_advisory_[lock](1); ERROR: 40P01: no;]",
		"victim deadlocks":       "[/learn/cycles#the-victim One gets 40P01. ;]",
		"why is my victim?":      "[/learn/cycles#the-victim One gets 40P01. ;]",
		"deadlocks two":          "[/learn/cycles [Two] wait. ;]",
		"victim xylophone":       "[/learn/cycles#the-victim One gets 40P01. ;]",
		"waiting":                "[/learn/cycles Two [wait]. ;]",
		"try_advis":              "[/s/swap?part=2 A> SELECT pg_[try_advis]ory_lock(1); ERROR: 40P01: no;]",
		" (*) ":                  "[]",
		"a deadlock   in  ZÜRICH": "[/learn/other … " + strings.Repeat("İİ filler ",
			5) + "[a deadlock in Zürich] " + strings.Repeat("more ", 28) + "…; /learn/cycles Two wait. ;]",
	} {
		var got []string
		for _, hit := range c.Search(query).Hits {
			snippet := ""
			for _, span := range hit.Snippet {
				if span.IsMatch {
					span.Text = "[" + span.Text + "]"
				}
				snippet += span.Text
			}
			got = append(got, hit.Path+" "+snippet+";")
		}
		expect(t, query, got, want)
	}
	if hits := c.Search("deadlock").Hits; len(hits) != 2 || hits[0].Title != "Deadlocks" {
		t.Errorf("a title does not come first in %v", hits)
	}
}

func TestSearchSaysWhatAHitLacks(t *testing.T) {
	c := courseOf(t, map[string]string{"both.md": "# Both\n\nA lamp and a shade.\n" + oneStep, "one.md": "# One\n\nA lamp.\n" + oneStep})
	for query, want := range map[string]string{
		"the lamps":            "[One[] Both[]] partial false, weak false",
		"lamp with a shade":    "[Both[]] partial false, weak false",
		"lamp shade xylophone": "[Both[xylophone]] partial true, weak true",
		"the xylophone":        "[] partial false, weak true",
	} {
		results, hits := c.Search(query), []string{}
		for _, hit := range results.Hits {
			hits = append(hits, fmt.Sprint(hit.Title, hit.Missing))
		}
		expect(t, query, fmt.Sprintf("%v partial %v, weak %v", hits, results.IsPartial(), results.IsWeak()), want)
	}
}

func TestSearchLeavesOutPredictionsAndSolutions(t *testing.T) {
	c := builtIn(t)
	for id, hidden := range map[string]string{
		"advisory/transaction-pooling": "the pooler lends it to worker B",
		"challenges/charge-once":       "Inserting the key is now the check",
	} {
		entry := c.Library.Find(id)
		if !strings.Contains(entry.File.Source, hidden) {
			t.Fatalf("%s no longer has %q", id, hidden)
		}
		if searched := fmt.Sprint(scenarioSections(entry)); strings.Contains(searched, hidden) {
			t.Errorf("%q is searched in %s", hidden, id)
		}
	}
}

func TestSearchForgivesATypo(t *testing.T) {
	c := builtIn(t)
	for query, want := range map[string]string{
		"deadlok":              "[{deadlok deadlock}]",
		"transactoin isolaton": "[{transactoin transaction} {isolaton isolation}]",
		"row lokc":             "[{lokc lock}]",
		"pg_try_advisroy_lock": "[{pg_try_advisroy_lock pg_try_advisory_lock}]",
		"flyway":               "[{flyway migration}]",
		"seriali":              "[]",
		"rails":                "[]",
		"40P02":                "[]",
	} {
		expect(t, query, c.Search(query).Readings, want)
	}
}

func TestAWordOfTheCourseIsNeverReadAsAnother(t *testing.T) {
	x := builtIn(t).index()
	for _, word := range x.words {
		if readings := x.parse([]string{word}).readings; len(readings) > 0 {
			t.Errorf("read %v", readings)
		}
	}
}

func TestNonsenseFindsNothing(t *testing.T) {
	c := builtIn(t)
	for _, query := range []string{"asdf qwerty", "the xyzzy of a plugh", "<img src=x> zzz", "?!", "\xff\x00", strings.Repeat("x", MaxQueryLength)} {
		if hits := c.Search(query).Hits; len(hits) > 0 {
			t.Errorf("%.40q finds %s", query, hits[0].Path)
		}
	}
}

func TestOnlyTheFirstWordsOfALongQueryAreLookedUp(t *testing.T) {
	c, noise := builtIn(t), strings.Repeat("xyzzy ", MaxQueryWords-1)
	if results := c.Search(noise + "vacuum"); results.IsCut || len(results.Hits) == 0 {
		t.Error("the last word that fits was left out")
	}
	if results := c.Search(noise + "xyzzy vacuum"); !results.IsCut || len(results.Hits) > 0 {
		t.Error("a word past the limit was looked up")
	}
}

func TestASnippetIsAPieceOfTheText(t *testing.T) {
	words := rapid.SampledFrom(strings.Fields("lock locks lock_timeout _lock__a_ İİ ẞ Ⱥ zürich the a , 40P01 dead deadlock lo " + strings.Repeat("é", 150)))
	rapid.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOfN(words, 1, 80).Draw(r, "text"), " ")
		query := strings.Join(rapid.SliceOfN(words, 1, 5).Draw(r, "query"), " ")
		x := newIndex([]*document{{sections: []section{{text: text}}}})
		shown := ""
		for _, span := range x.parse(wordsOf(fold(query))).snippet(&x.documents[0].sections[0]) {
			shown += span.Text
		}
		if piece := strings.Trim(shown, "… "); piece == "" || !strings.Contains(text, piece) {
			r.Fatalf("the snippet is %q", shown)
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	c := builtIn(b)
	commonest := slices.SortedFunc(slices.Values(c.index().words), func(a, b string) int {
		return len(c.index().occurrences[b]) - len(c.index().occurrences[a])
	})
	for name, query := range map[string]string{
		"phrase":          "lock not releasd with pgbouncer",
		"commonest words": strings.Join(commonest[:1000], " "),
		"near an error":   strings.Repeat("column ", MaxQueryLength/7),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c.Search(query)
			}
		})
	}
}
