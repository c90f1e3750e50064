package library

import "fmt"

// Fault is something for an author to mend.
type Fault struct {
	// Path names the file, as Entry.Path does.
	Path string
	// Line counts from 1.
	Line    int
	Message string
}

func (f Fault) String() string { return fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Message) }
