// Package lesson turns a scenario into what its page shows. The browser's types are generated from its structs.
package lesson

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

// HTML is rendered Markdown. Every tag in it is the renderer's own.
type HTML string

// Lesson is one scenario of one file.
type Lesson struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Part counts from 1 to Parts.
	Part     int       `json:"part"`
	Parts    int       `json:"parts"`
	Sessions []Session `json:"sessions"`
	Setup    string    `json:"setup"`
	Steps    []Step    `json:"steps"`
	Blocks   []Block   `json:"blocks"`
	Closing  HTML      `json:"closing"`
	Next     *Link     `json:"next,omitempty"`
	Claims   []Claim   `json:"claims,omitempty"`
	// HasDump is true if pg_dump wrote some of the setup, so that a run may pass over parts of it.
	HasDump bool `json:"has_dump,omitempty"`
	// Challenge is nil for an ordinary lesson. With one, Steps are the fixed ones around the worker.
	Challenge *Challenge `json:"challenge,omitempty"`
	// Servers says what the sessions connect to, unless that is one server.
	Servers string `json:"servers,omitempty"`
	// Unmet says why the server behind the page cannot run the scenario.
	Unmet string `json:"unmet,omitempty"`
	// Recording holds the frames that a page plays if no server can run it.
	Recording []json.RawMessage `json:"recording,omitempty"`
}

// Session is one lane.
type Session struct {
	Name  string `json:"name"`
	Label string `json:"label,omitempty"`
}

// Step is what one session is given at one turn.
type Step struct {
	Session string `json:"session"`
	SQL     string `json:"sql"`
	// Output is for the transcript alone: a live page shows what PostgreSQL answers.
	Output string `json:"-"`
}

// Block is a story and Steps[First:End], which follow it.
type Block struct {
	Story      HTML        `json:"story"`
	Prediction *Prediction `json:"prediction,omitempty"`
	First      int         `json:"first"`
	End        int         `json:"end"`
	// IsWorker is true if each worker runs the code that the story ends with. From there on, any order is the lesson's.
	IsWorker bool `json:"worker,omitempty"`
}

// Prediction is a question about a block's first step.
type Prediction struct {
	Question HTML     `json:"question"`
	Choices  []Choice `json:"choices"`
}

// Choice is one answer. Right is the author's word; the live result decides.
type Choice struct {
	Text        HTML `json:"text"`
	Explanation HTML `json:"explanation"`
	Right       bool `json:"right"`
}

// Link leads to another page.
type Link struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// Stop is a scenario in the course's order, with its lesson's title and the place to read on from.
type Stop struct {
	ID string `json:"id"`
	Link
}

// New builds a part, from 1, of an entry that has a File with that part.
func New(from *library.Library, entry *library.Entry, part int, links urls.Builder) *Lesson {
	source := entry.File.Scenarios[part-1]
	if source.Challenge != nil {
		source = withoutClaimBlocks(source, entry.File.Source)
	}
	prose := Prose{Library: from, File: from.FileName(entry.ID), URLs: links}
	l := &Lesson{
		ID: entry.ID, Title: Title(entry), Part: part, Parts: len(entry.File.Scenarios),
		Sessions: []Session{}, Setup: setupText(source.Setup), Steps: newSteps(source.Steps), Blocks: []Block{},
		Closing: prose.blocks(source.Closing), HasDump: source.HasDump(), Servers: serversText(source.Cluster),
		Next:   following(from, entry, part, links),
		Claims: newClaims(source.Claims), Challenge: newChallenge(source, prose),
	}
	for _, session := range source.Sessions {
		l.Sessions = append(l.Sessions, Session(session))
	}
	for _, block := range source.Blocks {
		l.Blocks = append(l.Blocks, Block{
			Story: prose.blocks(block.Story), Prediction: newPrediction(block.Prediction, prose),
			First: block.First, End: block.End, IsWorker: block.IsWorker,
		})
	}
	return l
}

func serversText(cluster scenario.Cluster) string {
	var sentences []string
	if pooler := cluster.Pooler; pooler != nil {
		sentences = append(sentences, fmt.Sprintf("Through PgBouncer, in %s mode with a pool of %d.", pooler.Mode, pooler.Size))
	}
	if cluster.Standby != nil {
		sentences = append(sentences, "On a standby: "+strings.Join(cluster.Standby, ", ")+".")
	}
	return strings.Join(sentences, " ")
}

// maxSetupBytes keeps a large schema from weighing down each page that includes it.
const maxSetupBytes = 128 << 10

func setupText(queries []scenario.Query) string {
	text := scenario.SetupText(queries)
	if len(text) <= maxSetupBytes {
		return text
	}
	shown := text[:strings.LastIndexByte(text[:maxSetupBytes], '\n')+1]
	return shown + "-- The rest is too long to show here. The page's source has all of it."
}

func newSteps(source []scenario.Step) []Step {
	steps := []Step{}
	for _, step := range source {
		steps = append(steps, Step{Session: step.Session, SQL: step.Text, Output: step.Written()})
	}
	return steps
}

func newPrediction(source *scenario.Prediction, prose Prose) *Prediction {
	if source == nil {
		return nil
	}
	p := &Prediction{Question: prose.inline(source.Question)}
	for _, choice := range source.Choices {
		text, explanation := prose.inline(choice.Text), prose.inline(choice.Explanation)
		p.Choices = append(p.Choices, Choice{Text: text, Explanation: explanation, Right: choice.Right})
	}
	return p
}

// Title is the file's own, or else its ID.
func Title(entry *library.Entry) string {
	if entry.File == nil {
		return entry.ID
	}
	return cmp.Or(entry.File.Title, entry.ID)
}
