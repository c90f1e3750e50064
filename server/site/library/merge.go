package library

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Merge makes one library of entries that were read from several places. Each gets its path
// in the nearest folder that holds them all as its ID, so that links between them still hold.
func Merge(entries []*Entry) (*Library, error) {
	l := &Library{}
	var top string
	for _, entry := range entries {
		absolute, err := filepath.Abs(entry.Path)
		if err != nil {
			return nil, err
		}
		if top == "" {
			top = filepath.Dir(absolute)
		}
		for !strings.HasPrefix(absolute, strings.TrimSuffix(top, "/")+"/") {
			top = filepath.Dir(top)
		}
		merged := *entry
		merged.ID = absolute
		l.entries = append(l.entries, &merged)
	}
	for _, entry := range l.entries {
		entry.ID = strings.TrimPrefix(strings.TrimSuffix(entry.ID, filepath.Ext(entry.ID))[len(top):], "/")
		if entry.ID == "" {
			return nil, fmt.Errorf("%s has no name before its extension; rename it", entry.Path)
		}
	}
	slices.SortStableFunc(l.entries, func(a, b *Entry) int { return strings.Compare(a.ID, b.ID) })
	return l, nil
}
