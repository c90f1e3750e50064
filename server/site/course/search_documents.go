package course

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/site/lesson"
	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

// document is a page or a scenario. It gives at most one hit.
type document struct {
	hit Hit
	// page is nil for a scenario.
	page     *Page
	sections []section
}

// section is what stands under one heading of a page, or one part of a scenario's file.
type section struct {
	heading, text, path string
	// keywords count as much as a heading, and are not shown.
	keywords string
}

func (c *Course) documents() []*document {
	var all []*document
	for _, page := range c.Pages {
		all = append(all, &document{hit: Hit{Title: page.Title, Under: page.Parent}, page: page, sections: slices.Clone(page.sections)})
	}
	for _, entry := range c.Library.Entries() {
		if entry.File != nil {
			hit := Hit{Title: lesson.Title(entry), IsScenario: true, Under: c.PageOf(entry, 1)}
			all = append(all, &document{hit: hit, sections: scenarioSections(entry)})
		}
	}
	return all
}

var tableRule = regexp.MustCompile(`[-+]{4,}|\(\d+ rows?\)`)

// scenarioSections leave out predictions, whose wrong choices would read as facts, and a challenge's solution.
func scenarioSections(entry *library.Entry) []section {
	prose := func(markdown string) string {
		return lesson.PlainText(lesson.Parse([]byte(markdown)), []byte(markdown))
	}
	// A title tells a story, such as "The delivery that vanished". The file's name says "lost-update".
	name := path.Base(entry.ID)
	var sections []section
	for at, part := range entry.File.Scenarios {
		var stories, code []string
		for _, block := range part.Blocks {
			stories = append(stories, prose(block.Story))
		}
		if challenge := part.Challenge; challenge != nil {
			stories = append(stories, prose(challenge.Story), prose(challenge.Briefing))
			code = append(code, challenge.Starter.Text)
		} else {
			stories = append(stories, prose(part.Closing))
		}
		for _, step := range part.Steps {
			code = append(code, step.Session+"> "+step.Text, tableRule.ReplaceAllString(step.Written(), ""))
		}
		for _, query := range part.Setup {
			code = append(code, query.SQL)
		}
		words := strings.Fields(strings.Join(append(stories, code...), " "))
		sections = append(sections, section{keywords: name, text: strings.Join(words, " "), path: urls.Lesson(entry.ID, at+1)})
	}
	return sections
}
