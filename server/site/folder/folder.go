// Package folder reads all that a server shows of an author's folder, and reads it again when it changes.
package folder

import (
	"slices"

	"lockstep/server/site/agenda"
	"lockstep/server/site/course"
	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

// Contents are a folder at one moment.
type Contents struct {
	// Dir is empty for the built-in course.
	Dir     string
	Course  *course.Course
	Agendas []*agenda.Agenda
	// Faults are those of the scenarios, the pages and the agendas.
	Faults []library.Fault
	// Stamp is zero unless the folder is watched.
	Stamp Stamp

	// sought is what the setups include or looked for. It may lie outside Dir.
	sought []library.Location
}

// Read reads a folder or one file, or with an empty dir the built-in course. Links in agendas start with base.
func Read(dir string, base urls.Base) (*Contents, error) {
	files, err := library.Open(dir)
	if err != nil {
		return nil, err
	}
	c := &Contents{Dir: dir, Course: course.Open(files, dir)}
	for _, entry := range files.Entries() {
		c.sought = append(c.sought, entry.Sought...)
		c.Faults = append(c.Faults, entry.Faults()...)
	}
	agendas, ofAgendas := agenda.Open(c.Course.Library, dir, base)
	c.Agendas, c.Faults = agendas, slices.Concat(c.Faults, c.Course.Faults, ofAgendas)
	return c, nil
}

// IsWatched says whether newer contents may follow.
func (c *Contents) IsWatched() bool { return c.Stamp != Stamp{} }
