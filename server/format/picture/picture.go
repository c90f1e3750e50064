// Package picture draws a run as SVG or as Mermaid, the way the browser's lanes show it. docs/pictures.md describes both.
//
// A picture is a pure function of the run's frames. It shows no time and no process id.
package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

// What a picture has room for. It says what it leaves out.
const (
	maxSteps     = 200
	maxParts     = 12
	maxSQLLines  = 24
	maxTextLines = 6
	maxTableRows = 8
	maxColumns   = 12
	maxTables    = 3
	maxTextBytes = 2000
	// maxPictureBytes is for the text of all cards.
	maxPictureBytes = 100_000
)

// Run is what is to be drawn.
type Run struct {
	Title string
	// Sessions are the first lanes. Others follow as the frames name them.
	Sessions []scenario.Session
	Frames   []protocol.Frame
	// Steps, if the run is a file's, say where that has three dots for some output. The picture then has them too.
	Steps []scenario.Step
	// Finding is set if the run is one order of a search.
	Finding *protocol.Finding
	// Footer says where the run comes from.
	Footer string
}

// Picture is a run as cards and rails, which have no size or place yet.
type Picture struct {
	title, footer string
	finding       *protocol.Finding
	lanes         []lane
	rows          []row
	// tables are the committed rows that an order of a search has changed.
	tables []namedTable
	// omitted counts the steps that it has no room for, and folded those that only steer a script.
	omitted, folded int
}

type lane struct {
	name, label string
	isOnStandby bool
}

// row is one step and what it set off. turn is 0 for what came by itself after the last step.
type row struct {
	turn  int
	cards []card
	// rails has the state of each lane after the row.
	rails []rail
}

type namedTable struct {
	name string
	*table
}

// New makes the picture of a run with at most scenario.MaxSessions sessions.
func New(run Run) *Picture {
	p := Picture{footer: clean(run.Footer), finding: run.Finding}.Titled(run.Title)
	for _, name := range run.sessionNames() {
		p.lanes = append(p.lanes, lane{name: name})
	}
	for _, session := range run.Sessions {
		p.lanes[p.laneOf(session.Name)].label = clean(session.Label)
	}
	start, steps, omitted := stepsOf(run)
	p.omitted = omitted + p.addRows(start, steps, run.Steps)
	if len(steps) == 0 {
		return p
	}
	end := steps[len(steps)-1].after
	for i, lane := range p.lanes {
		p.lanes[i].isOnStandby = end.sessions.Standby != nil && slices.Contains(end.sessions.Standby.Sessions, lane.name)
	}
	if p.finding != nil && p.omitted == 0 {
		p.tables = changedTables(start.tables, end.tables)
	}
	return p
}

// Titled gives the picture under another title.
func (p Picture) Titled(title string) *Picture {
	p.title = cmp.Or(strings.TrimSpace(clean(title)), "A run in Lockstep")
	return &p
}

// laneOf is -1 for a name that is no session, such as a prepared transaction.
func (p *Picture) laneOf(name string) int {
	return slices.IndexFunc(p.lanes, func(l lane) bool { return l.name == name })
}

// initialOf gives one or two characters that no other lane has.
func (p *Picture) initialOf(index int) string {
	var initials []string
	for _, lane := range p.lanes {
		initial := lane.name
		if len(initial) > 2 {
			initial = strings.ToUpper(initial[:1]) + strings.TrimLeftFunc(initial[len(initial)-1:], func(r rune) bool { return r > '9' })
		}
		initials = append(initials, initial)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(initials)))) < len(initials) {
		return strconv.Itoa(index + 1)
	}
	return initials[index]
}

// heading names the lane in words.
func (l lane) heading() string {
	heading := "Session " + l.name
	switch {
	case l.name == "":
		heading = l.label
	case l.label != "":
		heading = l.name + ": " + l.label
	}
	if l.isOnStandby {
		heading += " (standby)"
	}
	return heading
}

func (p *Picture) isCause(r row) bool {
	return p.finding != nil && slices.Contains(p.finding.Turns, r.turn)
}

// explanation is the finding's reason, and the steps that it speaks of.
func (p *Picture) explanation() string {
	var turns []string
	for _, r := range p.rows {
		if p.isCause(r) {
			turns = append(turns, strconv.Itoa(r.turn))
		}
	}
	text := clean(p.finding.Reason)
	switch {
	case len(turns) == 1:
		text += " Step" + noBreakSpace + turns[0] + "."
	case len(turns) > 1:
		text += " " + strings.ReplaceAll("Steps "+list(turns)+".", " ", noBreakSpace)
	}
	if p.finding.IsRaced {
		text += " This order is raced, so another run of it may go the other way."
	}
	return strings.TrimSpace(text)
}

// closing is the footer, and what the picture leaves out.
func (p *Picture) closing(omitted int) string {
	text := p.footer
	if p.folded > 0 {
		text += " Left out: " + count(p.folded, "step") + " without a query."
	}
	if omitted > 0 {
		text += " Not drawn: the last " + count(omitted, "step") + "."
	}
	return strings.TrimSpace(text)
}

func (p *Picture) summary() string {
	text := fmt.Sprintf("A timeline of %s in PostgreSQL.", count(len(p.lanes), "session"))
	if p.finding != nil {
		text += " " + clean(p.finding.Heading) + " " + p.explanation()
	}
	return strings.TrimSpace(text)
}

// description tells the run to a reader who cannot see it.
func (p *Picture) description() string {
	sentences := []string{p.summary()}
	for _, lane := range p.lanes {
		sentences = append(sentences, lane.heading()+".")
	}
	for _, r := range p.rows {
		for _, c := range r.cards {
			sentence := p.lanes[c.lane].name + ":"
			if c.sql != "" {
				sentence = fmt.Sprintf("Step %d, %s %s", r.turn, sentence, strings.Join(strings.Fields(clean(c.sql)), " "))
			}
			for _, part := range c.parts {
				sentence += " " + strings.TrimSuffix(strings.Join(part.lines(), "; "), ".") + "."
			}
			sentences = append(sentences, sentence)
		}
	}
	return strings.Join(append(sentences, p.closing(p.omitted)), "\n")
}

func list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Server names a PostgreSQL by its major version, so that a minor release changes no picture.
func Server(version string) string {
	major, _, _ := strings.Cut(version, ".")
	return "PostgreSQL " + clean(major)
}

// OfScenario is the run of a scenario in its file's order, which has been verified on this version.
func OfScenario(title string, s *scenario.Scenario, version string, frames []protocol.Frame) Run {
	footer := "Verified by Lockstep on " + Server(version) + "."
	if s.WorkerBlock() != nil {
		footer = "One order of the workers, run by Lockstep on " + Server(version) + "."
	}
	return Run{Title: title, Sessions: s.Sessions, Frames: frames, Steps: s.Steps, Footer: footer}
}
