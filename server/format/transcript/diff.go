package transcript

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"lockstep/server/format/scenario"
)

// maxDiffLines bounds the search for matching lines, which is quadratic.
const maxDiffLines = 200

var lineMark = regexp.MustCompile(`(?m)^.`)

// Diff starts each line with - if only the file has it, + if only the output has it, or a space.
// Lines that differ only in padding, or where the file has three dots, count as the same.
func (o Output) Diff(expected []string) string {
	shown := read(expected)
	lines := withWrittenFields(o.whole().Lines, shown)
	lines = slices.DeleteFunc(lines, func(line Line) bool { return strings.TrimSpace(line.Text) == "" })
	var inFile, happened strings.Builder
	for _, line := range lines {
		happened.WriteString(line.Text + "\n")
	}
	for i, text := range expected {
		at := -1
		if i < maxDiffLines {
			at = slices.IndexFunc(lines, func(line Line) bool { return line.is(shown[i]) })
		}
		if at >= 0 {
			text, lines = lines[at].Text, lines[at+1:]
		}
		if at >= 0 || shown[i].Role > scenario.Comment {
			inFile.WriteString(text + "\n")
		}
	}
	edits := udiff.Lines(inFile.String(), happened.String())
	unified, _ := udiff.ToUnified("", "", inFile.String(), edits, maxDiffLines) // the edits are its own
	_, hunks, _ := strings.Cut(unified, " @@\n")
	return lineMark.ReplaceAllString(strings.TrimSuffix(hunks, "\n"), "$0 ")
}
