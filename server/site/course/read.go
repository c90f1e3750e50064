package course

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"

	"lockstep/server/format/scenario"
	"lockstep/server/site/lesson"
	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

// reader turns one page's Markdown into its blocks.
type reader struct {
	*loader
	source
	targets map[*ast.Link]target
	anchors anchors
}

// target is where a relative link to Markdown leads: a page, a scenario, or neither if it is dead.
type target struct {
	page  *Page
	entry *library.Entry
	part  int
}

var frontMatter = regexp.MustCompile(`(?s)\A---\n\w+:.*?\n---\n`)

// Tidy gives a page's Markdown as UTF-8 with LF line ends, less a byte order mark and front matter.
func Tidy(page []byte) []byte {
	decoded := scenario.WithUnixLineEnds(strings.ToValidUTF8(strings.TrimPrefix(string(page), "\ufeff"), "\ufffd"))
	// Front matter is another site generator's. Its line ends stay, so that line numbers hold.
	return frontMatter.ReplaceAllFunc([]byte(decoded), func(matter []byte) []byte {
		return bytes.Repeat([]byte("\n"), bytes.Count(matter, []byte("\n")))
	})
}

func (l *loader) read(from source) {
	from.text = Tidy(from.text)
	r := &reader{loader: l, source: from, targets: map[*ast.Link]target{}, anchors: anchors{}}
	page, doc := from.page, lesson.Parse(from.text)
	for _, link := range lesson.Nodes[*ast.Link](doc) {
		r.resolve(link)
	}
	for _, heading := range lesson.Nodes[*ast.Heading](doc) {
		linkToItself(heading, r.anchors.add(lesson.PlainText(heading, r.text)))
	}
	page.sections = []section{{path: page.Path()}}
	for node := doc.FirstChild(); node != nil; node = node.NextSibling() {
		r.add(node)
	}
	if page == l.Home {
		r.anchors["contents"] = true // its list of chapters
	}
	page.text = text{name: from.name, shownAs: filepath.Join(l.shownAs, page.File), source: from.text, doc: doc, anchors: r.anchors}
	page.Title = cmp.Or(page.Title, page.ID, "Course")
	for at, block := range page.Blocks[:max(len(page.Blocks)-1, 0)] {
		if next := page.Blocks[at+1]; block.Card != nil && next.Text != nil {
			block.Card.followedBy = cmp.Or(next.heading, page.Title)
		}
	}
}

func (r *reader) resolve(link *ast.Link) {
	destination := string(link.Destination)
	name, part := lesson.Target(r.name, destination)
	if name == "" {
		return
	}
	var err error
	found := target{entry: r.Library.FindFile(name), part: part}
	switch entry := found.entry; {
	case entry == nil:
		found.page, err = r.loader.page(name)
		if err != nil && path.Ext(name) != ".md" {
			return
		}
	case checkPart(entry, part) != nil:
		found.entry, err = nil, checkPart(entry, part)
	default:
		r.source.page.mentions[entry]++
	}
	if err != nil {
		r.fault(r.source, lesson.LineOf(link, r.text), destination, err)
	} else if found.page != nil {
		r.source.page.linked = append(r.source.page.linked, found.page)
	}
	r.targets[link] = found
}

// anchors are those of one file.
type anchors map[string]bool

// add gives a heading the anchor that GitHub does, so that a link works there and here alike.
func (a anchors) add(words string) string {
	base := cmp.Or(strings.Map(func(c rune) rune {
		switch {
		case c == ' ':
			return '-'
		case c == '-' || c == '_' || unicode.IsLetter(c) || unicode.IsNumber(c):
			return unicode.ToLower(c)
		}
		return -1
	}, words), "section")
	anchor := base
	for repeat := 1; a[anchor]; repeat++ {
		anchor = fmt.Sprintf("%s-%d", base, repeat)
	}
	a[anchor] = true
	return anchor
}

func (r *reader) add(node ast.Node) {
	page, words := r.source.page, lesson.PlainText(node, r.text)
	if node.Kind() == ast.KindLinkReferenceDefinition {
		return
	}
	heading, isHeading := node.(*ast.Heading)
	if isHeading && heading.Level == 1 && page.Title == "" {
		page.Title = words
		return
	}
	link, _ := node.FirstChild().(*ast.Link)
	if node.Kind() == ast.KindParagraph && node.ChildCount() == 1 && r.targets[link].entry != nil {
		page.Blocks = append(page.Blocks, Block{Card: r.card(link)})
		return
	}
	if r.isContents(node) {
		page.Blocks = append(page.Blocks, Block{Items: r.items(node)})
		return
	}

	if page.Summary == "" && node.Kind() == ast.KindParagraph {
		page.Summary = words
	}
	block := Block{Text: r.passage(node)}
	if isHeading {
		anchor, _ := heading.AttributeString("id")
		page.sections = append(page.sections, section{heading: words, path: urls.WithAnchor(page.Path(), anchor.(string))})
		block.heading = words
	} else if !isListOfLinks(node) {
		page.sections[len(page.sections)-1].text += words + " "
	}
	if last := len(page.Blocks) - 1; last >= 0 && page.Blocks[last].Text != nil {
		page.Blocks[last].Text.Nodes = append(page.Blocks[last].Text.Nodes, node)
	} else {
		page.Blocks = append(page.Blocks, block)
	}
}

// isListOfLinks is true of a list that only names other places. A search finds its words there.
func isListOfLinks(node ast.Node) bool {
	for item := node.FirstChild(); item != nil; item = item.NextSibling() {
		if line := item.FirstChild(); item.ChildCount() != 1 || line.ChildCount() != 1 || !leadsInside(line.FirstChild()) {
			return false
		}
	}
	return node.Kind() == ast.KindList
}

func leadsInside(node ast.Node) bool {
	link, isLink := node.(*ast.Link)
	return isLink && !bytes.Contains(link.Destination, []byte("://"))
}

func (r *reader) passage(nodes ...ast.Node) *Passage {
	return &Passage{Library: r.Library, File: r.name, Source: r.text, Nodes: nodes}
}

func (r *reader) card(link *ast.Link) *Card {
	to := r.targets[link]
	return &Card{Entry: to.entry, Part: to.part, Page: r.source.page, Anchor: r.anchors.add("run " + path.Base(to.entry.ID))}
}

// isContents is true of an ordered list in a README.md whose every item is a line that starts with a link to Markdown.
func (r *reader) isContents(node ast.Node) bool {
	list, ok := node.(*ast.List)
	if !ok || !list.IsOrdered() || path.Base(r.name) != indexName {
		return false
	}
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		if item.ChildCount() != 1 {
			return false
		}
		link, _ := item.FirstChild().FirstChild().(*ast.Link)
		if _, isMarkdown := r.targets[link]; !isMarkdown {
			return false
		}
	}
	return true
}

func (r *reader) items(list ast.Node) []Item {
	items := []Item{}
	for node := list.FirstChild(); node != nil; node = node.NextSibling() {
		link := node.FirstChild().FirstChild().(*ast.Link)
		item := Item{Page: r.targets[link].page, note: r.passage()}
		if r.targets[link].entry != nil {
			item.Card = r.card(link)
		}
		for rest := link.NextSibling(); rest != nil; rest = rest.NextSibling() {
			item.note.Nodes = append(item.note.Nodes, rest)
		}
		items = append(items, item)
	}
	return slices.DeleteFunc(items, func(item Item) bool { return item.Page == nil && item.Card == nil })
}
