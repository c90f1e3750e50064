package transcript

import (
	"regexp"
	"slices"
	"strings"
)

// Steady returns the output with three dots for whatever a second run printed differently,
// such as a clock, unless the expected lines allow for it already.
// Waits, resumes and the codes of errors are never covered.
func (o Output) Steady(again Output, expected []string) Output {
	if shown := read(expected); len(o) != len(again) || o.whole().matchesInFull(shown) && again.whole().matchesInFull(shown) {
		return o
	}
	steady := slices.Clone(o)
	for i, segment := range o {
		if len(segment.Lines) == len(again[i].Lines) {
			steady[i].Lines = slices.Clone(segment.Lines)
			for n, line := range segment.Lines {
				steady[i].Lines[n] = line.steady(again[i].Lines[n])
				steady[i].Lines[n].report = line.report.steady(again[i].Lines[n].report)
			}
			continue
		}
		steady[i].Lines = nil
		for _, line := range segment.Lines {
			if line.kind != landmark {
				line = Line{Text: ellipsis}
			}
			steady[i].Lines = append(steady[i].Lines, line)
		}
		steady[i].Lines = slices.CompactFunc(steady[i].Lines, func(a, b Line) bool { return a.Text == ellipsis && b.Text == ellipsis })
		if len(steady[i].Lines) == 0 {
			steady[i].Lines = []Line{{Text: ellipsis}}
		}
	}
	return steady
}

// WithValuesOf returns the output with the values of a run of Scenario.OnAnotherDay, for Steady to cover those that differ.
// That run has other SQL, so its headers do not count, and neither does a step that went another way.
func (o Output) WithValuesOf(later Output) Output {
	mixed := slices.Clone(o)
	for i, segment := range o {
		if len(o) != len(later) || len(segment.Lines) != len(later[i].Lines) {
			continue
		}
		mixed[i].Lines = slices.Clone(segment.Lines)
		for n, own := range segment.Lines {
			other := later[i].Lines[n]
			isHeader := own.kind == rule || n+1 < len(segment.Lines) && segment.Lines[n+1].kind == rule
			if !isHeader && own.kind == other.kind && reportHead.FindString(own.Text) == reportHead.FindString(other.Text) {
				other.report = own.report.withValuesOf(other.report)
				mixed[i].Lines[n] = other
			}
		}
	}
	return mixed
}

var reportHead = regexp.MustCompile(`^[A-Z]+:  (?:[0-9A-Z]{5}: )?`)

func (l Line) steady(again Line) Line {
	switch head := reportHead.FindString(l.Text); {
	case again.matches(strings.TrimSpace(l.Text)):
	case l.cells != nil && len(l.cells) == len(again.cells):
		padded := strings.Split(l.Text, "|")
		if len(padded) != len(l.cells) {
			return Line{Text: " " + ellipsis}
		}
		for i, cell := range l.cells {
			if cell != again.cells[i] {
				padded[i] = terminal.FillRight(" "+ellipsis+" ", terminal.StringWidth(padded[i]))
			}
		}
		return Line{Text: strings.TrimRight(strings.Join(padded, "|"), " ")}
	case head != "" || l.kind != landmark:
		return Line{Text: head + ellipsis, kind: l.kind}
	}
	return l
}

// Steady is Output.Steady for each step.
func (r Recording) Steady(again []Output) Recording {
	steady := Recording{Scenario: r.Scenario}
	for i, output := range r.Outputs {
		steady.Outputs = append(steady.Outputs, output.Steady(again[i], r.Scenario.Steps[i].Expected))
	}
	return steady
}
