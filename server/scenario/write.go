package scenario

import (
	"strings"

	"lockstep/server/script"
)

// Fenced writes a block whose fence is longer than any run of backticks in it.
func Fenced(info, body string) string {
	marker := "```"
	for strings.Contains(body, marker) {
		marker += "`"
	}
	return marker + info + "\n" + body + "\n" + marker + "\n"
}

// Complete is the statement with its semicolon, which the last one of a block may lack.
func (q Query) Complete() string {
	if inputs, _ := script.Split(q.SQL); len(inputs) == 1 {
		return inputs[0].Complete
	}
	return q.SQL
}
