package scenario

import "strings"

// Bare is what the front matter of a file with no blocks asks for: servers to type into. It is nil if that is one plain server.
func (f *File) Bare() (*Scenario, *Error) {
	options, fault := parseFrontMatter(cutFrontMatter(strings.Split(f.Source, "\n")))
	if fault != nil || options.Sandboxes() == 1 {
		return nil, fault
	}
	return &Scenario{Line: 1, Requires: options.requires, Databases: options.databases, Cluster: options.Cluster}, nil
}
