package course

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/yuin/goldmark/ast"

	"lockstep/server/site/lesson"
	"lockstep/server/site/library"
)

const deadLink = "the link to %s leads nowhere: %v"

var errNoFile = errors.New("there is no such file")

// text is the Markdown of a page or a scenario, as far as its links and images go.
type text struct {
	// name is its path in the tree, and shownAs its path in a message.
	name, shownAs string
	source        []byte
	doc           ast.Node
	anchors       anchors
	isScenario    bool
}

// checkReferences adds a fault for each image that is not shown, and each link that leads nowhere.
// Those from a page to a missing file were found when it was read.
func (c *Course) checkReferences() {
	var texts []*text
	for _, page := range append([]*Page{c.Home}, c.Pages...) {
		if page != nil {
			texts = append(texts, &page.text)
		}
	}
	for _, entry := range c.Library.Entries() {
		if entry.File != nil {
			texts = append(texts, scenarioText(entry))
		}
	}
	byName := map[string]*text{}
	for _, t := range texts {
		byName[t.name] = t
	}
	for _, t := range texts {
		for _, node := range lesson.Nodes[ast.Node](t.doc) {
			if message := c.faultOf(node, t, byName); message != "" {
				line := lesson.LineOf(node, t.source)
				c.Faults = append(c.Faults, library.Fault{
					Path: t.shownAs, Name: t.name, Line: line, Message: message, Excerpt: library.Excerpt(string(t.source), line),
				})
			}
		}
	}
}

func scenarioText(entry *library.Entry) *text {
	source := Tidy([]byte(entry.File.Source))
	t := &text{name: entry.Name(), shownAs: entry.Path, source: source, doc: lesson.Parse(source), anchors: anchors{}, isScenario: true}
	for _, heading := range lesson.Nodes[*ast.Heading](t.doc) {
		words := lesson.PlainText(heading, source)
		t.anchors.add(words)
		// A scenario is often a page of another generator too, where {#this} sets a heading's anchor.
		if _, own, isSet := strings.Cut(words, "#"); isSet {
			t.anchors[strings.TrimRight(own, " }")] = true
		}
	}
	return t
}

// faultOf is empty unless the node is an image or a link with something wrong.
func (c *Course) faultOf(node ast.Node, in *text, byName map[string]*text) string {
	switch node := node.(type) {
	case *ast.Image:
		if err := c.checkImage(in, string(node.Destination)); err != nil {
			return fmt.Sprintf("the image %s is not shown: %v", node.Destination, err)
		}
	case *ast.Link:
		if err := c.checkLink(in, string(node.Destination), byName); err != nil {
			return fmt.Sprintf(deadLink, node.Destination, err)
		}
	}
	return ""
}

func (c *Course) checkImage(in *text, destination string) error {
	name, _ := lesson.Target(in.name, destination)
	if name == "" {
		return nil
	}
	image, err := c.Library.OpenImage(name)
	if err != nil {
		return err
	}
	return image.Close()
}

func (c *Course) checkLink(in *text, destination string, byName map[string]*text) error {
	name, part := lesson.Target(in.name, destination)
	if library.ImageType(name) != "" {
		return c.checkImage(in, destination)
	}
	if in.isScenario && library.IsMarkdown(name) {
		if err := c.checkFile(name, part); err != nil {
			return err
		}
	}
	var to *text
	if name != "" {
		to = byName[fileOf(name)]
	} else if strings.HasPrefix(destination, "#") {
		to = in
	}
	u, err := url.Parse(destination)
	// A browser takes #top for the top of any page.
	if err == nil && to != nil && u.Fragment != "" && u.Fragment != "top" && !to.anchors[u.Fragment] {
		return fmt.Errorf("%s has no heading with that anchor", path.Base(to.name))
	}
	return nil
}

// checkFile is for a scenario's link, which may lead to Markdown that only another generator shows.
func (c *Course) checkFile(name string, part int) error {
	if _, err := os.Stat(filepath.Join(c.Library.Dir, name)); errors.Is(err, fs.ErrNotExist) {
		return errNoFile
	}
	return checkPart(c.Library.FindFile(name), part)
}

func checkPart(entry *library.Entry, part int) error {
	if entry != nil && entry.File != nil && entry.Part(part) == nil {
		return fmt.Errorf("its last part is %d", len(entry.File.Scenarios))
	}
	return nil
}
