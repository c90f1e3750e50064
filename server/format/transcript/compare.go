package transcript

import (
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

const (
	ellipsis    = "..."
	timingLabel = "Time:"
)

// Matches reports whether the output is what the lines of a file expect.
func (o Output) Matches(expected []string) bool {
	m := newMatcher(read(expected))
	reached := m.start()
	hasComment := slices.ContainsFunc(m.expected, isComment)
	for _, segment := range o {
		inFull := m.run(reached, segment.Lines, false)
		// Where a step prints what looks like a comment, a comment may be a wrong expectation of it.
		if hasComment && slices.ContainsFunc(segment.Lines, Line.looksLikeComment) {
			reached = inFull
			continue
		}
		reached = m.union(inFull, m.run(reached, segment.Lines, true))
	}
	return m.accepts(reached)
}

// AllowsChange reports whether the lines of a file have three dots in place of some output.
func AllowsChange(expected []string) bool {
	return slices.ContainsFunc(read(expected), func(line written) bool { return !isComment(line) && strings.Contains(line.Text, ellipsis) })
}

// ShowsError reports whether one of the expected lines is this error.
func ShowsError(expected []string, failure protocol.Error) bool {
	line := Print([]protocol.Frame{failure})[0]
	return slices.ContainsFunc(read(expected), func(shown written) bool { return !isComment(shown) && line.is(shown) })
}

// matchesInFull is Matches for one segment, with nothing left out.
func (s Segment) matchesInFull(expected []written) bool {
	m := newMatcher(expected)
	m.needsChatter = true
	return m.accepts(m.run(m.start(), s.Lines, false))
}

// written is a line of a file.
type written = scenario.ExpectedLine

func isComment(line written) bool { return line.Role == scenario.Comment }

// read also writes each caret under a LINE as caretUnder does.
func read(expected []string) []written {
	lines := scenario.ReadExpected(expected)
	for i, line := range lines {
		if i > 0 && line.Label == lineLabel && line.Text == caret && line.Indent > lines[i-1].Indent {
			lines[i].Text = caretUnder(lines[i-1].Text, line.Indent-lines[i-1].Indent)
		}
	}
	return lines
}

func (l Line) looksLikeComment() bool {
	return l.kind == result && l.cells == nil && isComment(scenario.ReadExpected([]string{l.Text})[0])
}

// matcher follows every way in which the expected lines could stand for the output so far.
// A state is the index of the next expected line.
type matcher struct {
	expected     []written
	needsChatter bool
	// effort is what has been compared so far, in bytes.
	effort int
}

// Thousands of lines that may each be left out cost the square of their number. Past maxEffort, only the states
// that have come furthest are followed. That may miss a match, and never makes one up.
const (
	maxEffort     = 2 << 20
	leastEffort   = 32
	furthestCount = 16
)

func newMatcher(lines []written) *matcher {
	m := &matcher{}
	for _, line := range lines {
		isRepeat := line.Text == ellipsis && len(m.expected) > 0 && m.expected[len(m.expected)-1].Text == ellipsis
		if line.Text != "" && !isRepeat {
			m.expected = append(m.expected, line)
		}
	}
	return m
}

func (m *matcher) start() []int { return m.union([]int{0}, nil) }

func (m *matcher) accepts(states []int) bool { return slices.Contains(states, len(m.expected)) }

// union also steps over comments, and over three dots, which may stand for no line at all.
func (m *matcher) union(a, b []int) (states []int) {
	for _, state := range slices.Sorted(slices.Values(slices.Concat(a, b))) {
		if len(states) > 0 && state <= states[len(states)-1] {
			continue
		}
		states = append(states, state)
		for ; state < len(m.expected) && (m.expected[state].Text == ellipsis || isComment(m.expected[state])); state++ {
			states = append(states, state+1)
		}
	}
	return states
}

func (m *matcher) run(states []int, lines []Line, resultsLeftOut bool) []int {
	for _, line := range lines {
		if strings.TrimSpace(line.Text) == "" || resultsLeftOut && line.kind <= rule {
			continue
		}
		m.effort += len(states) * (leastEffort + len(line.Text))
		if m.effort > maxEffort {
			states = states[max(0, len(states)-furthestCount):]
		}
		isOptional := line.kind == chatter && !m.needsChatter || line.kind == notification && resultsLeftOut || line.kind == timing
		var passed []int
		for _, state := range states {
			if isOptional || state < len(m.expected) && m.expected[state].Text == ellipsis && line.kind != landmark {
				passed = append(passed, state)
			}
		}
		shown := m.union(m.after(states, line), nil)
		for _, field := range line.fields() {
			shown = m.union(shown, m.after(shown, field))
		}
		states = m.union(passed, shown)
	}
	return states
}

// after gives the states that follow from finding the line written.
func (m *matcher) after(states []int, line Line) (next []int) {
	for _, state := range states {
		if state < len(m.expected) && line.is(m.expected[state]) {
			next = append(next, state+1)
		}
	}
	return next
}

// is reports whether a line of the file stands for this one. Three dots in a comment are only words.
func (l Line) is(expected written) bool {
	switch {
	case expected.Text == "" || expected.Text == ellipsis:
		return false
	case isComment(expected) && l.kind > rule:
		return expected.Text == strings.TrimSpace(l.Text)
	case l.label != "":
		return l.isField(expected)
	case expected.Label == lineLabel && strings.HasPrefix(expected.Text, caret):
		return l.matches(caret) // as \errverbose prints it, which is plain text
	}
	return l.matches(expected.Text)
}

var (
	dashes     = regexp.MustCompile(`\s*-[-\s]*`)
	cellBorder = regexp.MustCompile(`\s*(\+?)(?:\s*(\|)\s*|$)`)
)

// withOneSpace has one space after a label in capitals, such as ERROR.
func withOneSpace(text string) string {
	label, rest, _ := strings.Cut(text, ":")
	trimmed := strings.TrimLeft(rest, " \t\n\f\r")
	if label == "" || trimmed == rest || strings.ContainsFunc(label, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return text
	}
	return label + ": " + trimmed
}

// matches compares with one expected line, which has been trimmed.
func (l Line) matches(expected string) bool {
	actual := strings.TrimSpace(l.Text)
	switch {
	case expected == actual, l.named != nil && l.named.matches(expected):
		return true
	case l.kind == timing:
		return strings.HasPrefix(expected, timingLabel)
	case l.report != nil && matchesPattern(withOneSpace(expected), l.report.withoutCode):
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
		expected, actual = withOneSpace(expected), withOneSpace(actual)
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
func splitAtResumes(expected []written) [][]written {
	chunks := [][]written{nil}
	for _, line := range expected {
		if line.Role == scenario.Marker && strings.HasSuffix(line.Text, " resumes") {
			chunks = append(chunks, nil)
		}
		chunks[len(chunks)-1] = append(chunks[len(chunks)-1], line)
	}
	return chunks
}
