package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"lockstep/server/format/script"
)

// maxFaults is how many faults of a file are listed. It also bounds the work of reading on after each.
const maxFaults = 50

// Error is a fault in a file. Its message says what is wrong, then how to mend it.
type Error struct {
	Line int `json:"line"`
	// Column counts characters from 1. It is 0 unless the parser found the fault.
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
	// Code is the SQLSTATE of a setup that failed.
	Code string `json:"-"`
	// More are the file's later faults.
	More []*Error `json:"more,omitempty" ts:"Fault[]"`

	// text starts at the fault. It gives the column whatever a list or a quote has put before the block's lines.
	text string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

// All lists this fault and the later ones. It is empty for nil.
func (e *Error) All() []*Error {
	if e == nil {
		return nil
	}
	first := *e
	first.More = nil
	return append([]*Error{&first}, e.More...)
}

// Position is LINE:COLUMN as editors read it, or the line alone.
func (e *Error) Position() string {
	if e.Column == 0 {
		return fmt.Sprint(e.Line)
	}
	return fmt.Sprintf("%d:%d", e.Line, e.Column)
}

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

// at puts the fault where this text last stands on its line.
func (e *Error) at(text string) *Error {
	e.text = strings.TrimSpace(firstLine(text))
	return e
}

func faultIn(text string, firstLine int, fault *script.Error) *Error {
	return errorAt(lineIn(text, firstLine, fault.Offset), "%s", fault.Message).at(text[fault.Offset:])
}

// join makes one of several faults, any of which may be nil.
func join(faults ...*Error) *Error {
	var all []*Error
	for _, fault := range faults {
		all = append(all, fault.All()...)
	}
	if len(all) == 0 {
		return nil
	}
	all[0].More = all[1:min(len(all), maxFaults+1)]
	return all[0]
}

// isFull reports whether there are more faults than are listed.
func (e *Error) isFull() bool { return e != nil && len(e.More) >= maxFaults }

// locate gives each fault its column, and puts them in the file's order.
func (e *Error) locate(source string) *Error {
	all, lines := e.All(), strings.Split(source, "\n")
	for _, fault := range all {
		line := lines[min(max(fault.Line, 1), len(lines))-1]
		offset := strings.LastIndex(line, fault.text)
		if fault.text == "" || offset < 0 {
			offset = max(0, strings.IndexFunc(line, func(r rune) bool { return !strings.ContainsRune(" \t>", r) }))
		}
		fault.Column = 1 + utf8.RuneCountInString(line[:offset])
	}
	slices.SortStableFunc(all, func(a, b *Error) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	if e.isFull() {
		all[maxFaults].Message = fmt.Sprintf("only %d faults are listed; mend those, and check again", maxFaults)
	}
	// A worker's fault is found once for each session that runs it.
	return join(slices.CompactFunc(all, func(a, b *Error) bool { return a.Line == b.Line && a.Message == b.Message })...)
}
