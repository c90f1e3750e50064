package folder

import (
	"os"
	"strings"
	"testing"
)

func TestDeadLinksAndImagesAreFaults(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"docs/art/a b.png", "docs/.hidden/a.png", "docs/plan.pdf", "outside.png"} {
		save(t, name, "")
	}
	must(t, os.Symlink("../outside.png", "docs/link.png"))
	save(t, "docs/README.md", "# Home\n\n1. [Page](page.md)\n\n[Good](page.md#über-locks) [dead](page.md#gone)\n")
	save(t, "docs/page.md", strings.Join([]string{
		"# Page", "## Über locks", "", "[Run](run.md)", "",
		"![](art/a%20b.png) ![](https://example.com/a.png) [](#run-run) [](#top) [](.#contents) [](run.md#own) [](run.md#title)",
		"![](gone.png)", "![](.hidden/a.png)", "![](../outside.png)", "![](link.png)", "![](plan.pdf)", "[](gone.svg)",
		"[](#gone)", "[](run.md#gone)", "`![](code.png)` [](https://example.com/page.md#gone)",
	}, "\n"))
	save(t, "docs/run.md", "---\ntitle: Run\n---\n"+titled("Title")+
		"## More {#own}\n![](gone.png)\n[](page.md#gone)\n[](gone.md)\n[](run.md?part=2)\n[](page.md#%C3%BCber-locks)\n")

	contents, err := Read("docs", "")
	must(t, err)
	var got []string
	for _, fault := range contents.Faults {
		got = append(got, fault.String())
	}
	want := `docs/README.md:5: the link to page.md#gone leads nowhere: page.md has no heading with that anchor
docs/page.md:7: the image gone.png is not shown: there is no such file
docs/page.md:8: the image .hidden/a.png is not shown: it is hidden
docs/page.md:9: the image ../outside.png is not shown: it is outside the folder
docs/page.md:10: the image link.png is not shown: it cannot be read, or a symbolic link to it leaves the folder
docs/page.md:11: the image plan.pdf is not shown: it is no PNG, JPEG, GIF, WebP, AVIF or SVG file
docs/page.md:12: the link to gone.svg leads nowhere: there is no such file
docs/page.md:13: the link to #gone leads nowhere: page.md has no heading with that anchor
docs/page.md:14: the link to run.md#gone leads nowhere: run.md has no heading with that anchor
docs/run.md:10: the image gone.png is not shown: there is no such file
docs/run.md:11: the link to page.md#gone leads nowhere: page.md has no heading with that anchor
docs/run.md:12: the link to gone.md leads nowhere: there is no such file
docs/run.md:13: the link to run.md?part=2 leads nowhere: its last part is 1`
	if strings.Join(got, "\n") != want {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), want)
	}
}
