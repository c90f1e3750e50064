package library

import (
	"fmt"
	"path"
	"strings"

	"lockstep/server/format/scenario"
)

const (
	excerptReach     = 3
	maxExcerptLength = 300
)

// Fault is something for an author to mend.
type Fault struct {
	// Path names the file on a terminal, as Entry.Path does. Name is its path in its folder, for a page.
	Path, Name string
	// Line counts from 1. It is 0 for a fault of the whole folder.
	Line int
	// Column counts from 1, and is 0 where the whole line is meant.
	Column  int
	Message string
	Excerpt []Line
}

// Line is one line of a file.
type Line struct {
	Number int
	Text   string
}

func (f Fault) String() string {
	if f.Line == 0 {
		return f.Path + ": " + f.Message
	}
	at := scenario.Error{Line: f.Line, Column: f.Column}
	return fmt.Sprintf("%s:%s: %s", f.Path, at.Position(), f.Message)
}

// Excerpt is a line of source and those around it.
func Excerpt(source string, line int) (lines []Line) {
	number := 0
	for text := range strings.Lines(scenario.WithUnixLineEnds(source)) {
		number++
		if number < line-excerptReach || number > line+excerptReach {
			continue
		}
		text = strings.TrimSuffix(text, "\n")
		if len(text) > maxExcerptLength {
			text = text[:maxExcerptLength] + "…"
		}
		lines = append(lines, Line{number, strings.Clone(strings.ToValidUTF8(text, "\ufffd"))})
	}
	return lines
}

// Name is the file's path in its folder.
func (e *Entry) Name() string { return e.ID + path.Ext(e.Path) }

// Faults describes those in Err.
func (e *Entry) Faults() (faults []Fault) {
	for _, found := range e.Err.All() {
		fault := e.FaultAt(found.Line, found.Message)
		fault.Column = found.Column
		faults = append(faults, fault)
	}
	return faults
}

// FaultAt describes something wrong on a line of the file.
func (e *Entry) FaultAt(line int, message string) Fault {
	fault := Fault{Path: e.Path, Name: e.Name(), Line: line, Message: message, Excerpt: e.aroundErr[line]}
	if e.File != nil {
		fault.Excerpt = Excerpt(e.File.Source, line)
	}
	return fault
}
