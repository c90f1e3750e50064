package transcript

import (
	"slices"
	"strings"

	"lockstep/server/format/scenario"
)

// revisedLine is the expected line with index kept, or if that is negative, new text.
type revisedLine struct {
	kept int
	text string
}

// revision gathers what is to follow one step.
type revision struct {
	expected []written
	lines    []revisedLine
	isKept   []bool
}

func (o Output) revise(lines []string, stepFollows bool) []revisedLine {
	r := &revision{expected: read(lines), isKept: make([]bool, len(lines))}
	if o.whole().matchesInFull(r.expected) {
		r.keep(0, len(lines))
		return r.lines
	}
	start, end := o.span(r.expected)
	r.keep(0, start)
	chunks := splitAtResumes(r.expected[start:end])
	for _, segment := range o {
		from, to := segment.chunkIn(chunks)
		if segment.Resumed && len(r.lines) > 0 && r.lastRole() > scenario.Comment {
			r.add("")
		}
		if from, to = start+from, start+to; segment.matchesInFull(r.expected[from:to]) {
			r.keep(from, to)
		} else {
			r.replace(from, to, segment)
			r.keepComments(from, to)
		}
	}
	r.keepComments(start, end) // those of a resume that no longer happens
	for len(r.lines) > start && r.lastRole() == scenario.Blank {
		r.lines = r.lines[:len(r.lines)-1]
	}
	if start == end && (end == len(lines) && stepFollows || end < len(lines) && isComment(r.expected[end])) {
		r.add("")
	}
	r.keep(end, len(lines))
	return r.lines
}

// span finds the lines that are output, between the comments on the step and those on the next one.
func (o Output) span(expected []written) (start, end int) {
	lines := slices.DeleteFunc(o.whole().Lines, func(line Line) bool { return !line.looksLikeComment() })
	isOutput := func(shown written) bool {
		isPrinted := func(line Line) bool { return strings.TrimSpace(line.Text) == shown.Text }
		return shown.Role > scenario.Comment || isComment(shown) && slices.ContainsFunc(lines, isPrinted)
	}
	end = len(expected)
	for end > 0 && !isOutput(expected[end-1]) {
		end--
	}
	for start < len(expected) && isComment(expected[start]) && !isOutput(expected[start]) {
		start++
	}
	// With no output, a comment goes with the next step unless it is indented or a blank line parts them.
	if end == 0 && start == len(expected) && start > 0 && expected[0].Indent == 0 {
		start = 0
	}
	return start, max(start, end)
}

// replace writes a segment in place of the lines from up to to.
func (r *revision) replace(from, to int, segment Segment) {
	for _, line := range withWrittenFields(segment.Lines, r.expected[from:to]) {
		// The author's way of writing a line stays if it still holds: with three dots, without a code, with a time.
		at := slices.IndexFunc(r.expected[from:to], func(shown written) bool {
			if isComment(shown) {
				return shown.Text == strings.TrimSpace(line.Text) && line.looksLikeComment()
			}
			return (strings.Contains(shown.Text, ellipsis) || line.kind > rule) && line.Text != "" && line.is(shown)
		})
		if at < 0 {
			r.add(line.Text)
			continue
		}
		if line.kind > rule && line.label == "" {
			r.keepComments(from, from+at)
		}
		r.keep(from+at, from+at+1)
		from += at + 1
	}
}

func (r *revision) add(text string) { r.lines = append(r.lines, revisedLine{kept: -1, text: text}) }

func (r *revision) keep(from, to int) {
	for ; from < to; from++ {
		r.lines, r.isKept[from] = append(r.lines, revisedLine{kept: from}), true
	}
}

// keepComments keeps those that have no place yet, each with the blank line before it.
func (r *revision) keepComments(from, to int) {
	for i := from; i < to; i++ {
		if r.isKept[i] || !isComment(r.expected[i]) {
			continue
		}
		if i > from && r.expected[i-1].Role == scenario.Blank && len(r.lines) > 0 && r.lastRole() != scenario.Blank {
			r.keep(i-1, i)
		}
		r.keep(i, i+1)
	}
}

func (r *revision) lastRole() scenario.Role {
	if last := r.lines[len(r.lines)-1]; last.kept >= 0 {
		return r.expected[last.kept].Role
	}
	return scenario.Other
}

func (o Output) whole() (all Segment) {
	for _, segment := range o {
		all.Lines = append(all.Lines, segment.Lines...)
	}
	return all
}

// chunkIn finds the expected lines that are about this segment. There may be none.
func (s Segment) chunkIn(chunks [][]written) (from, to int) {
	for i, chunk := range chunks {
		from, to = to, to+len(chunk)
		if !s.Resumed || i > 0 && chunk[0].Text == s.Lines[0].Text {
			return from, to
		}
	}
	return 0, 0
}
