package course

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

const oneStep = "```sql lockstep\nA> SELECT 1;\n```\n"

func courseOf(t *testing.T, sources map[string]string) *Course {
	t.Helper()
	files := fstest.MapFS{}
	for name, source := range sources {
		files[name] = &fstest.MapFile{Data: []byte(source)}
	}
	scenarios, err := library.Load(files, "team")
	if err != nil {
		t.Fatal(err)
	}
	return Load(scenarios, files, "team")
}

func teamCourse(t *testing.T) *Course {
	t.Helper()
	return courseOf(t, map[string]string{
		"README.md":      "# Ours\n\n1. [x](rows/README.md)\n2. [x](keys)\n3. [x](gone.md)\n",
		"rows/README.md": "# Rows\n\nAbout *rows*.\n\n1. [x](waits.md): who `waits`\n2. [x](../run/listed.md)\n",
		"rows/waits.md": "---\ntitle: other\n---\n# Waits\n\n[x](../run/one.md)\n\n[x](../run/parts.md)\n\nWhy.\n\n" +
			"[x](../run/parts.md?part=3)\n\n" +
			"## At work\n\nSee [the aside](../keys/aside.md#why) and [a cell](../run/cell.md), not [this](../run/parts.md?part=4).\n",
		"keys/README.md": "# Keys\n\n[An aside](aside.md), [hidden](../.private/notes.md), [outside](../../secret.md)\n\n" +
			"[x](../run/last.md)\n",
		"keys/aside.md": "# Aside\n",
		"unlinked.md":   "# Nothing leads here\n",
		"only-from.md":  "# From a scenario\n",

		".private/notes.md": "# Private\n",
		"run/one.md":        "# One\n\n[Back](../rows/waits.md#at-work), [on](../only-from.md)\n\n" + oneStep,
		"run/parts.md":      "# Parts\n" + strings.Repeat("```sql lockstep setup\n```\n"+oneStep, 3),
		"run/listed.md":     oneStep,
		"run/last.md":       oneStep,
		"run/cell.md":       oneStep,
		"run/stray.md":      oneStep,
	})
}

func expect(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s:\n got %v\nwant %s", what, got, want)
	}
}

func TestOrderComesFromLinks(t *testing.T) {
	c := teamCourse(t)
	var pages, cards []string
	for _, page := range c.Pages {
		next := "none"
		if page.Next != nil {
			next = page.Next.Title
		}
		pages = append(pages, fmt.Sprintf("%s #%d of %s then %s;", page.Path(), page.Number, page.Parent.Title, next))
	}
	expect(
		t,
		"pages",
		pages,
		"[/learn/rows #1 of Ours then Waits; /learn/rows/waits #1 of Rows then Keys; /learn/keys #2 of Ours then none; "+
			"/learn/keys/aside #0 of Keys then none; /learn/only-from #0 of Ours then none;]",
	)
	for _, card := range c.Cards {
		cards = append(cards, card.Path())
	}
	expect(t, "cards", cards, "[/s/run/listed /s/run/one /s/run/parts /s/run/parts?part=3 /s/run/last]")
	expect(t, "a note", c.Find("rows").Blocks[1].Items[0].Note(urls.Base("")), "who <code>waits</code>")
	expect(t, "a summary", c.Find("rows").Summary, "About rows.")
	expect(t, "a chapter's scenarios", c.Find("rows").ScenarioIDs(), "[run/listed run/one run/parts]")
	if strays := c.Unlinked(); len(strays) != 1 || len(strays[0].Entries) != 1 || strays[0].Entries[0].ID != "run/stray" {
		t.Errorf("the strays are %v", strays)
	}
}

func TestDeadLinksAreNamedByLine(t *testing.T) {
	var faults []string
	for _, fault := range teamCourse(t).Faults {
		faults = append(faults, fault.String())
	}
	expect(t, "faults", strings.Join(faults, "\n"), strings.Join([]string{
		"team/README.md:5: the link to gone.md leads nowhere: there is no such file",
		"team/rows/waits.md:16: the link to ../run/parts.md?part=4 leads nowhere: its last part is 3",
		"team/keys/README.md:3: the link to ../.private/notes.md leads nowhere: it is not one of the course's files",
		"team/keys/README.md:3: the link to ../../secret.md leads nowhere: it is not one of the course's files",
	}, "\n"))
}

func TestAScenarioLeadsOnThroughTheCourse(t *testing.T) {
	c := teamCourse(t)
	for _, from := range []struct {
		id   string
		part int
		want string
	}{
		{"run/listed", 1, "&{Waits /learn/rows/waits}"},
		{"run/one", 1, "&{Parts /s/run/parts}"},
		{"run/parts", 1, "&{Part 2 of 3 /s/run/parts?part=2}"},
		{"run/parts", 2, "&{Waits /learn/rows/waits#run-parts}"},
		{"run/parts", 3, "&{At work /learn/rows/waits#run-parts-1}"},
		{"run/cell", 1, "&{Waits /learn/rows/waits}"},
		{"run/last", 1, "<nil>"},
	} {
		expect(
			t,
			fmt.Sprint("after ", from.id, " ", from.part),
			c.Lesson(c.Library.Find(from.id), from.part, urls.Base("")).Next,
			from.want,
		)
	}
	expect(t, "a scenario's links", c.Lesson(c.Library.Find("run/one"), 1, urls.Base("")).Blocks[0].Story,
		`<p><a href="/learn/rows/waits#at-work">Back</a>, <a href="/learn/only-from">on</a></p>`)
}

func TestAFolderIsACourseOnlyIfItsReadmeListsOne(t *testing.T) {
	for readme, isCourse := range map[string]bool{
		"":                              false,
		"[Try this](a.md)":              false,
		"- [a](a.md)":                   false,
		"1. Install\n2. [a](a.md)":      false,
		"1. [notes](notes.md)":          false,
		"1. [itself](README.md)":        false,
		"1. [a](a.md)":                  true,
		"1. [a](a.md)\n\n2. [a](a.md)":  true,
		"1. [a](a.md)\n2. [b](gone.md)": true,
	} {
		c := courseOf(t, map[string]string{"README.md": readme, "a.md": oneStep, "notes.md": "# Notes"})
		if (c.Home != nil) != isCourse {
			t.Errorf("%q: is a course: %v", readme, !isCourse)
		}
	}
}

func TestRendering(t *testing.T) {
	const listing = `<div class="listing"><pre tabindex="0"><code>`
	for markdown, want := range map[string]string{
		"<script>x</script>":       "<p>&lt;script&gt;x&lt;/script&gt;</p>",
		"[x](javascript:alert(1))": `<p><a>x</a></p>`,
		"Run [it](a.md#end).":      `<p>Run <a href="/s/a#end">it</a>.</p>`,
		"## `pg_locks`: what's there?": `<h2 id="pg_locks-whats-there"><a href="#pg_locks-whats-there" class="anchor"><code>` +
			`pg_locks</code>: what's there?</a></h2>`,
		"## Page":                           `<h2 id="page-1"><a href="#page-1" class="anchor">Page</a></h2>`,
		"## See [a](a.md)":                  `<h2 id="see-a">See <a href="/s/a">a</a></h2>`,
		"```sql\nSELECT 'OR<' -- IF\n```":   listing + "<b>SELECT</b> &#39;OR&lt;&#39; <i>-- IF</i>\n</code></pre></div>",
		"```go\nif a < \"//\" { // go\n```": listing + "<b>if</b> a &lt; &#34;//&#34; { <i>// go</i>\n</code></pre></div>",
		"```\nSELECT <table>\n```":          listing + "SELECT &lt;table&gt;\n</code></pre></div>",
		"| | n |\n| - | -: |": `<div class="table-box" role="group" aria-label="Table" tabindex="0"><table>` +
			"\n<thead>\n<tr>\n<td></td>\n<th align=\"right\">n</th>\n</tr>\n</thead>\n</table></div>",
	} {
		c := courseOf(
			t,
			map[string]string{"README.md": "1. [p](page.md)\n2. [a](a.md)", "a.md": oneStep, "page.md": "# Page\n\n" + markdown},
		)
		expect(t, markdown, strings.TrimSpace(string(c.Find("page").Blocks[0].Text.HTML(urls.Base("")))), want)
	}
}
