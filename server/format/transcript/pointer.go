package transcript

import (
	"fmt"
	"strings"
)

// psql shows this many columns of a long line, with at least columnsAfterCaret of them from the place of the error on.
const columnsOfLine, columnsAfterCaret = 60, 10

// pointer gives the line of the query that has this position, in characters from 1, and a line with a caret under it.
func pointer(query string, position int) string {
	all := []rune(strings.ReplaceAll(query, "\t", " "))
	if position < 1 || position > len(all)+1 || query == "" {
		return ""
	}
	earlier := strings.Split(string(all[:position-1]), "\n")
	before := earlier[len(earlier)-1]
	after, _, _ := strings.Cut(string(all[position-1:]), "\n")
	width := terminal.StringWidth
	opening, closing := fmt.Sprintf("LINE %d: ", len(earlier)), ""
	if room := max(columnsOfLine-width(before), columnsAfterCaret); width(after) > room {
		after, closing = terminal.Truncate(after, room, ""), ellipsis
	}
	if excess := width(before) + width(after) - columnsOfLine; excess > 0 {
		// Half of a wide character is cut as a whole one.
		before = string([]rune(strings.TrimPrefix(before, terminal.Truncate(before, excess-1, "")))[1:])
		opening += ellipsis
	}
	return opening + before + after + closing + "\n" + strings.Repeat(" ", width(opening+before)) + caret + "\n"
}
