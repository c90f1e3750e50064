package transcript

import (
	"regexp"
	"slices"
	"strings"

	"lockstep/server/protocol"
)

const ellipsis = "..."

// Matches reports whether the output is what the lines of a file expect.
func (o Output) Matches(expected []string) bool {
	m := newMatcher(expected)
	reached := m.start()
	for _, segment := range o {
		reached = m.union(m.run(reached, segment.Lines, false), m.run(reached, segment.Lines, true))
	}
	return m.accepts(reached)
}

// AllowsChange reports whether the lines of a file have three dots in place of some output.
func AllowsChange(expected []string) bool {
	return slices.ContainsFunc(expected, func(line string) bool { return strings.Contains(line, ellipsis) })
}

// ShowsError reports whether one of the expected lines is this error.
func ShowsError(expected []string, failure protocol.Error) bool {
	line := Print([]protocol.Frame{failure})[0]
	return slices.ContainsFunc(newMatcher(expected).expected, func(text string) bool { return text != ellipsis && line.matches(text) })
}

// matchesInFull is Matches for one segment, with nothing left out.
func (s Segment) matchesInFull(expected []string) bool {
	m := newMatcher(expected)
	m.needsChatter = true
	return m.accepts(m.run(m.start(), s.Lines, false))
}

// matcher follows every way in which the expected lines could stand for the output so far.
// A state is the index of the next expected line.
type matcher struct {
	expected     []string
	needsChatter bool
}

func newMatcher(lines []string) matcher {
	var m matcher
	for _, line := range lines {
		line = strings.TrimSpace(line)
		isRepeat := line == ellipsis && len(m.expected) > 0 && m.expected[len(m.expected)-1] == ellipsis
		if line != "" && !isRepeat {
			m.expected = append(m.expected, line)
		}
	}
	return m
}

func (m matcher) start() []int { return m.union([]int{0}, nil) }

func (m matcher) accepts(states []int) bool { return slices.Contains(states, len(m.expected)) }

// union also steps over three dots, which may stand for no line at all.
func (m matcher) union(a, b []int) []int {
	states := slices.Concat(a, b)
	for _, state := range states {
		if state < len(m.expected) && m.expected[state] == ellipsis {
			states = append(states, state+1)
		}
	}
	slices.Sort(states)
	return slices.Compact(states)
}

func (m matcher) run(states []int, lines []Line, resultsLeftOut bool) []int {
	for _, line := range lines {
		if strings.TrimSpace(line.Text) == "" || resultsLeftOut && line.kind <= rule {
			continue
		}
		isOptional := line.kind == chatter && !m.needsChatter || line.kind == notification && resultsLeftOut
		var next []int
		for _, state := range states {
			isEllipsis := state < len(m.expected) && m.expected[state] == ellipsis
			if isOptional || isEllipsis && line.kind != landmark {
				next = append(next, state)
			}
			if state < len(m.expected) && !isEllipsis && line.matches(m.expected[state]) {
				next = append(next, state+1)
			}
		}
		states = m.union(next, nil)
	}
	return states
}

var (
	dashes          = regexp.MustCompile(`\s*-[-\s]*`)
	cellBorder      = regexp.MustCompile(`\s*(\+?)(?:\s*(\|)\s*|$)`)
	afterSeverity   = regexp.MustCompile(`^([A-Z]+:)\s+`)
	looksLikeMarker = regexp.MustCompile(`^-- (\w+) resumes$`)
)

// matches compares with one expected line, which has been trimmed.
func (l Line) matches(expected string) bool {
	actual := strings.TrimSpace(l.Text)
	switch {
	case expected == actual:
		return true
	case l.cells != nil && !strings.Contains(expected, ellipsis):
		return l.matchesCells(expected)
	case l.cells != nil:
		expected, actual = cellBorder.ReplaceAllString(expected, "$1$2"), cellBorder.ReplaceAllString(actual, "$1$2")
	case l.kind == rule:
		expected, actual = dashes.ReplaceAllString(expected, "-"), dashes.ReplaceAllString(actual, "-")
	case l.kind == result:
		expected = visible(expected)
	default:
		expected, actual = afterSeverity.ReplaceAllString(expected, "$1 "), afterSeverity.ReplaceAllString(actual, "$1 ")
	}
	return matchesPattern(expected, actual)
}

// matchesCells is exact inside each cell, even where a value holds a bar.
func (l Line) matchesCells(expected string) bool {
	actual := l.Text
	for i, cell := range l.cells {
		parts := []string{cell, "+", "|"}
		if i == len(l.cells)-1 {
			parts = parts[:2]
		}
		for _, part := range parts {
			var inActual, inExpected bool
			actual, inActual = strings.CutPrefix(strings.TrimSpace(actual), part)
			expected, inExpected = strings.CutPrefix(strings.TrimSpace(expected), part)
			if inActual != inExpected {
				return false
			}
		}
	}
	return strings.TrimSpace(expected) == ""
}

// matchesPattern lets each three dots in pattern stand for any text.
func matchesPattern(pattern, text string) bool {
	parts := strings.Split(pattern, ellipsis)
	rest, found := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 || !found {
		return pattern == text
	}
	for _, part := range parts[1 : len(parts)-1] {
		_, rest, found = strings.Cut(rest, part)
		if !found {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

// splitAtResumes divides expected lines as an Output is divided: the step's own, then each resume's.
func splitAtResumes(expected []string) [][]string {
	chunks := [][]string{nil}
	for _, line := range expected {
		if looksLikeMarker.MatchString(strings.TrimSpace(line)) {
			chunks = append(chunks, nil)
		}
		chunks[len(chunks)-1] = append(chunks[len(chunks)-1], line)
	}
	return chunks
}
