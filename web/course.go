package web

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"lockstep/server/site/course"
	"lockstep/server/site/lesson"
)

func leadsTo(ancestor, page *course.Page) bool { return slices.Contains(page.Trail(), ancestor) }

func cardSize(card *course.Card) string {
	if card.Entry.File == nil {
		return fmt.Sprintf("Error on line %d", card.Entry.Err.Line)
	}
	parts := card.Entry.File.Scenarios
	if card.Part == 1 {
		return extent(card.Entry)
	}
	return fmt.Sprintf("%s · part %d of %d", size(parts[card.Part-1]), card.Part, len(parts))
}

// opening is the home page's text before its list of chapters, and remainder is what it has besides.
func opening(c *course.Course) (text *course.Passage, remainder []course.Block) {
	isPastList := false
	for _, block := range c.Home.Blocks {
		switch {
		case block.Items != nil:
			isPastList = true
			block.Items = slices.DeleteFunc(slices.Clone(block.Items), func(item course.Item) bool { return item.Card == nil })
			if len(block.Items) > 0 {
				remainder = append(remainder, block)
			}
		case block.Text != nil && text == nil && !isPastList:
			text = block.Text
		case block.Card == nil || block.Card != c.Featured():
			remainder = append(remainder, block)
		}
	}
	return text, remainder
}

func stops(ctx context.Context, c *course.Course) []lesson.Stop {
	all := []lesson.Stop{}
	for _, page := range c.Pages {
		from := page.Path()
		for _, card := range page.Cards() {
			if view(ctx).CanFinish(card.Entry.ID) {
				all = append(all, lesson.Stop{ID: card.Entry.ID, Link: lesson.Link{Title: page.Title, URL: to(ctx, from)}})
			}
			from = card.PathOnPage()
		}
	}
	return all
}

// courseIDs leave out a scenario that is only the home page's demonstration.
func courseIDs(c *course.Course) []string {
	ids := c.Home.ScenarioIDs()
	if card := c.Featured(); card != nil && slices.ContainsFunc(c.Home.Blocks, func(b course.Block) bool { return b.Card == card }) {
		return slices.DeleteFunc(ids, func(id string) bool { return id == card.Entry.ID })
	}
	return ids
}

func jsonOf(ids []string) string {
	text, _ := json.Marshal(ids)
	return string(text)
}
