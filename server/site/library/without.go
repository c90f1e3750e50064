package library

import "slices"

// Without returns the library less the entries that isLeftOut names.
func (l *Library) Without(isLeftOut func(*Entry) bool) *Library {
	rest := *l
	rest.entries = slices.DeleteFunc(slices.Clone(l.entries), isLeftOut)
	return &rest
}
