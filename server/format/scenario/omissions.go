package scenario

import (
	"fmt"
	"slices"
	"strings"
)

const maxNamesShown = 12

// Omissions are what a setup passes over, by kind.
type Omissions []omission

type omission struct {
	kind  string
	names []string
}

// Add notes a name once. It may be empty, for a kind that needs none.
func (o *Omissions) Add(kind, name string) {
	at := slices.IndexFunc(*o, func(known omission) bool { return known.kind == kind })
	if at < 0 {
		at, *o = len(*o), append(*o, omission{kind: kind})
	}
	if names := &(*o)[at].names; name != "" && !slices.Contains(*names, name) {
		*names = append(*names, name)
	}
}

// Lines has a line for each kind.
func (o Omissions) Lines() (lines []string) {
	for _, each := range o {
		line := each.kind
		if len(each.names) > 0 {
			line += ": " + strings.Join(each.names[:min(len(each.names), maxNamesShown)], ", ")
		}
		if more := len(each.names) - maxNamesShown; more > 0 {
			line += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, line)
	}
	return lines
}
