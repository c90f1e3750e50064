// Package course arranges scenarios among pages of Markdown. All that it knows of their order
// comes from ordinary links, starting at README.md; docs/course.md has the rules.
package course

import (
	"path"
	"slices"
	"strings"
	"sync"

	"lockstep/server/site/lesson"
	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

// symptomsName is the page that the home page offers to whoever is on call.
const symptomsName = "symptoms"

// Course is a library and the pages around it. It does not change once loaded.
type Course struct {
	// Library resolves its scenarios' links to these pages.
	Library *library.Library
	// Home is README.md. It is nil for a plain folder of scenarios.
	Home *Page
	// Pages are in reading order, without Home. Those that no README.md lists come last.
	Pages []*Page
	// Cards are in reading order.
	Cards []*Card
	// Faults are the links that lead nowhere, and the images that are not shown.
	Faults []library.Fault

	index func() *index
}

// Page is one Markdown file that is no scenario.
type Page struct {
	// ID is the file's path, less ".md" or "/README.md".
	ID string
	// File is that path whole.
	File  string
	Title string
	// Summary is the first paragraph, as plain text.
	Summary string
	Blocks  []Block
	// Parent lists the page, or else is the first to link to it.
	Parent   *Page
	Children []*Page
	// Number is the page's place among its parent's children, from 1. It is 0 if nothing lists it.
	Number         int
	Previous, Next *Page

	// mentions counts the links to each scenario.
	mentions map[*library.Entry]int
	linked   []*Page
	sections []section
	text     text
}

// Block is a piece of a page. Exactly one of Text, Card and Items is set.
type Block struct {
	Text  *Passage
	Card  *Card
	Items []Item
	// heading is the text of the heading that Text starts with, if it does.
	heading string
}

// Item is an entry of a README.md's ordered list: a page or a scenario, and the words after its link.
type Item struct {
	Page *Page
	Card *Card
	note *Passage
}

// Note is the words after the link, less the punctuation that sets them off.
func (i Item) Note(links urls.Builder) lesson.HTML {
	return lesson.HTML(strings.TrimLeft(string(i.note.HTML(links)), " \n:.,-–—"))
}

// Card is where a page brings a scenario in.
type Card struct {
	Entry  *library.Entry
	Part   int
	Page   *Page
	Anchor string
	// followedBy is the title of the text that follows the card on its page. It is empty if that is the next card, or nothing.
	followedBy string
}

// Plain is a library with no pages.
func Plain(scenarios *library.Library) *Course {
	c := &Course{Library: scenarios}
	c.index = sync.OnceValue(func() *index { return newIndex(c.documents()) })
	return c
}

// Find returns the page with this ID, or nil.
func (c *Course) Find(id string) *Page {
	return first(c.Pages, func(p *Page) bool { return p.ID == id })
}

// Symptoms is the page for whoever is on call, or nil.
func (c *Course) Symptoms() *Page {
	return first(c.Pages, func(p *Page) bool { return path.Base(p.ID) == symptomsName })
}

// Start is where a newcomer begins: the first page that brings in a scenario. It may be nil.
func (c *Course) Start() *Page {
	return first(c.Pages, func(p *Page) bool { return len(p.Cards()) > 0 })
}

// Featured is the scenario that runs on the home page: the first that is no challenge. It may be nil.
func (c *Course) Featured() *Card {
	return first(c.Cards, func(card *Card) bool { return card.Entry.File != nil && !card.IsChallenge() })
}

// Unlinked are the scenarios that no page links to, by folder.
func (c *Course) Unlinked() []lesson.Chapter {
	var folders []lesson.Chapter
	for _, folder := range lesson.Contents(c.Library) {
		folder.Entries = slices.DeleteFunc(folder.Entries, func(entry *library.Entry) bool { return c.PageOf(entry, 1) != nil })
		if len(folder.Entries) > 0 {
			folders = append(folders, folder)
		}
	}
	return folders
}

// PageOf is the page that brings a scenario in, else the one that links to it most, else nil.
func (c *Course) PageOf(entry *library.Entry, part int) *Page {
	if card := c.cardOf(entry, part); card != nil {
		return card.Page
	}
	var best *Page
	most := 0
	for _, page := range c.Pages {
		if page.mentions[entry] > most {
			best, most = page, page.mentions[entry]
		}
	}
	return best
}

// cardOf is the card of this part, or of the nearest part before it.
func (c *Course) cardOf(entry *library.Entry, part int) *Card {
	var best *Card
	for _, card := range c.Cards {
		if card.Entry == entry && card.Part <= part && (best == nil || card.Part > best.Part) {
			best = card
		}
	}
	return best
}

// Lesson is lesson.New, leading on to what follows the scenario in the course.
func (c *Course) Lesson(entry *library.Entry, part int, links urls.Builder) *lesson.Lesson {
	l := lesson.New(c.Library, entry, part, links)
	card := c.cardOf(entry, part)
	if c.Home == nil || part < l.Parts && c.cardOf(entry, part+1) == card {
		return l
	}
	if card != nil {
		l.Next = c.after(card, links)
	} else if page := c.PageOf(entry, part); page != nil {
		l.Next = page.link(links)
	}
	return l
}

// after goes back to the card's page if more is written there, since that explains what was just seen.
func (c *Course) after(card *Card, links urls.Builder) *lesson.Link {
	cards := card.Page.Cards()
	switch at := slices.Index(cards, card); {
	case card.followedBy != "":
		return &lesson.Link{Title: card.followedBy, URL: links.To(card.PathOnPage())}
	case at+1 < len(cards):
		return &lesson.Link{Title: lesson.Title(cards[at+1].Entry), URL: links.To(cards[at+1].Path())}
	case card.Page == c.Home && c.Start() != nil:
		return c.Start().link(links)
	case card.Page.Next != nil:
		return card.Page.Next.link(links)
	}
	return nil
}

// Path is the page's path in the site.
func (p *Page) Path() string {
	if p.ID == "" {
		return "/"
	}
	return urls.Path("/learn/" + p.ID)
}

func (p *Page) link(links urls.Builder) *lesson.Link {
	return &lesson.Link{Title: p.Title, URL: links.To(p.Path())}
}

// Path leads to the card's scenario.
func (c *Card) Path() string { return urls.Lesson(c.Entry.ID, c.Part) }

// PathOnPage leads to the card itself.
func (c *Card) PathOnPage() string { return urls.WithAnchor(c.Page.Path(), c.Anchor) }

// Cards are the scenarios that the page itself brings in.
func (p *Page) Cards() []*Card {
	var cards []*Card
	for _, block := range p.Blocks {
		cards = append(cards, block.Card)
		for _, item := range block.Items {
			cards = append(cards, item.Card)
		}
	}
	return slices.DeleteFunc(cards, func(card *Card) bool { return card == nil })
}

// ScenarioIDs are those that the page and the pages under it bring in.
func (p *Page) ScenarioIDs() []string {
	ids := []string{}
	for _, card := range p.Cards() {
		if !slices.Contains(ids, card.Entry.ID) {
			ids = append(ids, card.Entry.ID)
		}
	}
	for _, child := range p.Children {
		ids = append(ids, child.ScenarioIDs()...)
	}
	return ids
}

// Trail runs from the page's chapter down to the page. It is empty for the home page, and for nil.
func (p *Page) Trail() []*Page {
	if p == nil || p.Parent == nil {
		return nil
	}
	return append(p.Parent.Trail(), p)
}

// IsChallenge says whether the learner has a worker to mend.
func (c *Card) IsChallenge() bool {
	return c.Entry.File != nil && c.Entry.Part(c.Part).Challenge != nil
}

func first[T any](all []*T, matches func(*T) bool) *T {
	if at := slices.IndexFunc(all, matches); at >= 0 {
		return all[at]
	}
	return nil
}
