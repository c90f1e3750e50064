package transcript

import (
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/scenario"
)

// Recording is the output of each step of one run.
type Recording struct {
	Scenario *scenario.Scenario
	Outputs  []Output
}

var physicalLine = regexp.MustCompile(`[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+`)

// Rewrite returns the file with the recordings' output written in. It keeps expectations that
// match, comments, and every byte outside them. The recordings are in the file's order.
func Rewrite(file []byte, recordings []Recording) []byte {
	lines := physicalLine.FindAllString(string(file), -1)
	var out strings.Builder
	copied := 0
	for _, recording := range recordings {
		for _, block := range recording.Scenario.Blocks {
			for i := block.First; i < block.End && !block.IsWorker; i++ {
				if recording.Outputs[i] == nil {
					continue // the workers got stuck before it
				}
				step := recording.Scenario.Steps[i]
				out.WriteString(strings.Join(lines[copied:step.LastLine], ""))
				copied = step.LastLine + len(step.Expected)
				last := lines[step.LastLine-1]
				lineEnd := last[len(strings.TrimRight(last, "\r\n")):]
				for _, line := range recording.Outputs[i].revise(step.Expected, i+1 < block.End) {
					if line.kept >= 0 {
						out.WriteString(lines[step.LastLine+line.kept])
					} else {
						out.WriteString(strings.TrimRight(block.Fence.Indent+asOutput(line.text), " \t") + lineEnd)
					}
				}
			}
		}
	}
	return []byte(out.String() + strings.Join(lines[copied:], ""))
}

// asOutput indents a line that would otherwise be read as a step or as the end of the block.
func asOutput(text string) string {
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
		return "    " + text
	}
	if scenario.StartsStep(text) {
		return " " + text
	}
	return text
}

var rowAndComment = regexp.MustCompile(`^(.*?[^|\s])\s+-- `)

// Misread finds a line that Rewrite would remove as stale output, although it looks like the author's own.
func (r Recording) Misread() *scenario.Error {
	for i, strays := range r.Scenario.Strays() {
		var lines []Line
		for _, line := range r.Outputs[i].whole().Lines {
			lines = append(append(lines, line), line.fields()...)
		}
		isPrinted := func(text string) bool {
			return slices.ContainsFunc(lines, func(line Line) bool { return line.is(written{Text: text, Role: scenario.Other}) })
		}
		step := r.Scenario.Steps[i]
		for n, shown := range read(step.Expected) {
			if row := rowAndComment.FindStringSubmatch(shown.Text); row != nil && shown.Role == scenario.Row && isPrinted(row[1]) {
				strays = append(strays, scenario.Stray{Line: step.LastLine + 1 + n, Text: shown.Text, Problem: scenario.CommentAfterOutput})
			}
		}
		for _, stray := range strays {
			if !isPrinted(stray.Text) {
				return &scenario.Error{Line: stray.Line, Message: strings.TrimSpace(stray.Problem) + " (or, if it is old output, remove it)"}
			}
		}
	}
	return nil
}
