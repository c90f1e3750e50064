package capture

import (
	"strings"

	"lockstep/server/format/script"
)

// stepsOf gives several steps for lines that were pasted at one prompt, whose output follows them all.
func (c *Capture) stepsOf(e exchange, session string) (steps []Step) {
	if typed := strings.TrimSpace(e.lines[0]); typed == "" || strings.HasPrefix(typed, "--") || typed == "^C" {
		if len(e.lines) == 1 || !startsStatement(e.lines[1]) {
			return nil
		}
	}
	rest, place := strings.Join(e.lines, "\n"), e.Place
	if word := strings.TrimRight(strings.TrimSpace(e.lines[0]), ";"); word == "exit" || word == "quit" {
		rest = `\q`
	}
	for len(steps) <= MaxSteps {
		input, end, fault := script.Scan(rest, func(string) bool { return false })
		if fault != nil {
			if len(steps) == 0 {
				cause, _, _ := strings.Cut(fault.Message, ";")
				c.leaveOut(place, cause)
			}
			break
		}
		step := Step{Place: place, Session: session, SQL: input.Complete, SharesOutput: true}
		if input.Is(script.Connect) {
			step.SQL = `\connect`
			c.Note(`A scenario has one database, so \connect stays in it.`)
		}
		steps = append(steps, step)
		after := strings.TrimLeft(rest[end:], "\n")
		place.Line += strings.Count(rest[:len(rest)-len(after)], "\n")
		rest = after
		if next, _, _ := strings.Cut(rest, "\n"); !startsStatement(next) {
			break
		}
	}
	if len(steps) == 0 {
		return nil
	}
	last := &steps[len(steps)-1]
	last.SharesOutput, last.Shown = false, strings.Split(rest, "\n")
	if IsGivingUp(rest) {
		steps = append(steps, Step{Place: place, Session: session, GivesUp: true})
	}
	return steps
}

func startsStatement(line string) bool {
	return startsSQL.MatchString(line) && !strings.HasPrefix(line, " ") && !commandTag.MatchString(line) && !strings.HasPrefix(line, "Table ")
}

// leaveOut names the first few.
func (c *Capture) leaveOut(place Place, cause string) {
	if len(c.Notes) < 20 {
		c.Note("What was typed at %s is left out: %s.", place, cause)
	} else {
		c.Note("More of what was typed is left out.")
	}
}
