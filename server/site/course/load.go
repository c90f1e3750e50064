package course

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"lockstep/content"
	"lockstep/server/format/scenario"
	"lockstep/server/site/lesson"
	"lockstep/server/site/library"
)

const indexName = "README.md"

// loader reads the pages that links lead to. It names every file by its path in a tree that holds pages and scenarios.
type loader struct {
	*Course
	files fs.FS
	// prefix is where files is in the tree, and shownAs names that in messages.
	prefix, shownAs string
	byName          map[string]*Page
	// found is every page so far, in the order in which links led to them.
	found []source
}

type source struct {
	page *Page
	name string
	text []byte
}

// Open is the course of the folder that scenarios came from. An empty folder is the built-in course, whose pages are in content/.
func Open(scenarios *library.Library, folder string) *Course {
	if folder == "" {
		return load(scenarios, "scenarios/", content.Files, "content/", "content")
	}
	return Load(scenarios, os.DirFS(folder), folder)
}

// Load reads a course whose pages lie among its scenarios. It gives Plain unless README.md
// has an ordered list of links that leads to a scenario. Paths in messages start with root.
func Load(scenarios *library.Library, files fs.FS, root string) *Course {
	c := courseOrPlain(load(scenarios, "", files, "", root), scenarios)
	if scenarios.Dir != "" {
		c.checkReferences()
	}
	return c
}

func courseOrPlain(c *Course, scenarios *library.Library) *Course {
	if c.Home == nil || !slices.ContainsFunc(c.Home.Blocks, func(b Block) bool { return b.Items != nil }) {
		return Plain(scenarios)
	}
	if len(c.Cards) == 0 {
		// A dead link may be why the list leads to no scenario.
		plain := Plain(scenarios)
		plain.Faults = c.Faults
		return plain
	}
	return c
}

func load(scenarios *library.Library, scenarioPrefix string, files fs.FS, prefix, shownAs string) *Course {
	l := &loader{files: files, prefix: prefix, shownAs: shownAs, byName: map[string]*Page{}}
	l.Course = Plain(scenarios.InTree(scenarioPrefix, func(name string) string {
		if page := l.known(name); page != nil {
			return page.Path()
		}
		return ""
	}))
	l.Home, _ = l.page(prefix + indexName)
	if l.Home == nil {
		return Plain(scenarios)
	}
	for _, entry := range scenarios.Entries() {
		l.followLinks(entry)
	}
	// Reading a page finds more.
	for at := 0; at < len(l.found); at++ {
		l.read(l.found[at])
	}
	l.arrange()
	return l.Course
}

// followLinks finds the pages that a scenario links to. A link that leads nowhere is left as it is.
func (l *loader) followLinks(entry *library.Entry) {
	if entry.File == nil {
		return
	}
	for _, link := range lesson.Nodes[*ast.Link](lesson.Parse([]byte(entry.File.Source))) {
		name, _ := lesson.Target(l.Library.FileName(entry.ID), string(link.Destination))
		if name != "" && l.Library.FindFile(name) == nil {
			_, _ = l.page(name)
		}
	}
}

// fileOf takes a link to a folder for one to its README.md.
func fileOf(name string) string {
	if path.Ext(name) == "" || name == "." {
		return path.Join(name, indexName)
	}
	return name
}

func (l *loader) known(name string) *Page { return l.byName[fileOf(name)] }

// page returns the page at name, and queues it to be read if it is new.
func (l *loader) page(name string) (*Page, error) {
	if page := l.known(name); page != nil {
		return page, nil
	}
	name = fileOf(name)
	inside, isInside := strings.CutPrefix(name, l.prefix)
	if !isInside || path.Ext(name) != ".md" || strings.Contains("/"+inside, "/.") {
		return nil, errors.New("it is not one of the course's files")
	}
	text, err := library.ReadFile(l.files, inside, scenario.MaxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errNoFile
	case errors.Is(err, library.ErrTooLarge):
		return nil, errors.New("it is larger than 1 MiB")
	case err != nil:
		return nil, err
	}
	id := strings.TrimSuffix(inside, ".md")
	if path.Base(inside) == indexName {
		id = lesson.Folder(inside)
	}
	if slices.ContainsFunc(l.found, func(other source) bool { return other.page.ID == id }) {
		return nil, fmt.Errorf("%s.md and %s/%s would have the same address; rename one", id, id, indexName)
	}
	page := &Page{ID: id, File: inside, mentions: map[*library.Entry]int{}}
	l.byName[name] = page
	l.found = append(l.found, source{page, name, text})
	return page, nil
}

func (l *loader) fault(in source, line int, destination string, err error) {
	l.Faults = append(l.Faults, library.Fault{
		Path: filepath.Join(l.shownAs, in.page.File), Name: in.page.File, Line: line, Excerpt: library.Excerpt(string(in.text), line),
		Message: fmt.Sprintf(deadLink, destination, err),
	})
}

// arrange puts the pages in reading order, and gives each its parent and its neighbours.
func (l *loader) arrange() {
	l.addListed(l.Home)
	for at := 1; at < len(l.Pages); at++ {
		l.Pages[at-1].Next, l.Pages[at].Previous = l.Pages[at], l.Pages[at-1]
	}
	adopt := func(page, parent *Page) {
		if page != l.Home && page.Parent == nil {
			page.Parent = parent
			l.Pages = append(l.Pages, page)
		}
	}
	// A page belongs under one of its own chapter's pages, if any links to it.
	for _, staysInChapter := range []bool{true, false} {
		for at := 0; at < len(l.Pages); at++ {
			for _, linked := range l.Pages[at].linked {
				if !staysInChapter || topFolder(linked) == topFolder(l.Pages[at]) {
					adopt(linked, l.Pages[at])
				}
			}
		}
	}
	for _, found := range l.found {
		adopt(found.page, l.Home)
	}
	l.Cards = l.Home.Cards()
	for _, page := range l.Pages {
		l.Cards = append(l.Cards, page.Cards()...)
	}
}

func topFolder(page *Page) string {
	folder, _, _ := strings.Cut(page.ID, "/")
	return folder
}

func (l *loader) addListed(parent *Page) {
	for _, block := range parent.Blocks {
		for _, item := range block.Items {
			if page := item.Page; page != nil && page != l.Home && page.Parent == nil {
				parent.Children = append(parent.Children, page)
				page.Parent, page.Number = parent, len(parent.Children)
				l.Pages = append(l.Pages, page)
				l.addListed(page)
			}
		}
	}
}
