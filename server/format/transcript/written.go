package transcript

import (
	"slices"
	"strings"
)

// Written gives a step's values as its file has them: with "…" where that has three dots. The output is known to match.
type Written struct {
	// lines is nil if the file has no three dots. Those before next have been found as rows.
	lines []string
	next  int
}

// NewWritten takes the step's expected lines.
func NewWritten(expected []string) *Written {
	w := &Written{}
	if !AllowsChange(expected) {
		return w
	}
	for _, line := range read(expected) {
		if !isComment(line) && line.Text != "" && !ruleText.MatchString(line.Text) {
			w.lines = append(w.lines, line.Text)
		}
	}
	return w
}

// Row finds the next row of a table, by its cells as psql prints them. It is not written if a line of three dots stands for it.
func (w *Written) Row(cells []string) (inFile []string, isWritten bool) {
	if w.lines == nil {
		return cells, true
	}
	for n := w.next; n < len(w.lines); n++ {
		patterns := strings.Split(w.lines[n], "|")
		fits := func(pattern, cell string) bool {
			return matchesPattern(strings.TrimSpace(pattern), strings.TrimSpace(cell))
		}
		if !slices.EqualFunc(patterns, cells, fits) {
			continue
		}
		w.next, inFile = n+1, slices.Clone(cells)
		for i, pattern := range patterns {
			if strings.Contains(pattern, ellipsis) && strings.TrimSpace(pattern) != cells[i] {
				inFile[i] = withOneCharacterDots(strings.TrimSpace(pattern))
			}
		}
		return inFile, true
	}
	// The row of a value with several lines, or of \gset, is no line of the file either.
	return cells, !slices.Contains(w.lines, ellipsis)
}

// HasMoreRows reports whether the file writes out a row after those that have been found, and after its next line of three dots.
func (w *Written) HasMoreRows() bool {
	rest := w.lines[w.next:]
	after := rest[slices.Index(rest, ellipsis)+1:]
	return len(after) > 0 && strings.Contains(after[0], "|")
}

// Text finds a message, a command tag or a line that was echoed. It is left as it is unless a line with three dots stands for it.
func (w *Written) Text(text string) string {
	var patterns []string
	for _, line := range w.lines {
		pattern := strings.TrimPrefix(line, reportHead.FindString(line))
		if pattern == text {
			return text
		}
		if strings.Contains(pattern, ellipsis) && matchesPattern(pattern, text) {
			patterns = append(patterns, pattern)
		}
	}
	if patterns == nil {
		return text
	}
	return withOneCharacterDots(slices.MaxFunc(patterns, func(a, b string) int { return len(a) - len(b) }))
}

func withOneCharacterDots(pattern string) string { return strings.ReplaceAll(pattern, ellipsis, "…") }
