package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lockstep/server/site/library"
)

// affected gives the files with scenarios that have changed, or whose setups look for something that has.
func affected(changed, tracked []string) (paths []string, err error) {
	top, err := os.Getwd()
	if err == nil {
		top, err = filepath.EvalSymlinks(top)
	}
	if err != nil {
		return nil, err
	}
	// A setup that runs a folder of migrations is changed by any file in it.
	touched := map[string]bool{}
	for _, name := range changed {
		for path := filepath.Join(top, name); !touched[path]; path = filepath.Dir(path) {
			touched[path] = true
		}
	}
	isTouched := func(path string) bool {
		target, _ := filepath.EvalSymlinks(path)
		return touched[path] || touched[target]
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(changed, tracked)))) {
		entry, err := entryOf(name)
		if err != nil {
			return nil, err
		}
		if entry == nil {
			continue
		}
		isSetupTouched := slices.ContainsFunc(entry.Sought, func(sought library.Location) bool { return isTouched(sought.Path()) })
		if isSetupTouched || isTouched(filepath.Join(top, name)) {
			paths = append(paths, name)
		}
	}
	return paths, nil
}

// entryOf is nil for a file that lockstep verify would pass over in a folder, or that is not there.
func entryOf(name string) (*library.Entry, error) {
	if !library.IsMarkdown(name) || slices.ContainsFunc(strings.Split(name, "/"), library.IsHidden) {
		return nil, nil
	}
	found, err := library.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil || len(found.Entries()) == 0 {
		return nil, err
	}
	return found.Entries()[0], nil
}
