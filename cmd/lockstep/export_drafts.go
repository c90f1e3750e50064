package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lockstep/server/export"
	"lockstep/server/site/library"
)

// drafts decides which pages an export leaves out, and remembers why.
type drafts struct {
	// given are the files and folders on the command line.
	given []string
	// excluded are the files and folders that --exclude names.
	excluded    []os.FileInfo
	areExported bool
	now         time.Time
	reasons     map[string]string
}

func (c *exportCommand) newDrafts() (*drafts, error) {
	d := &drafts{given: c.Paths, areExported: c.Drafts, now: time.Now(), reasons: map[string]string{}}
	for _, path := range c.Exclude {
		// A typo would publish what it was to keep back.
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("--exclude must name a file or a folder: %w", err)
		}
		d.excluded = append(d.excluded, info)
	}
	return d, nil
}

func (d *drafts) hasEntry(entry *library.Entry) bool { return d.has(entry.Path) }

func (d *drafts) has(path string) bool {
	reason := d.reason(path)
	if reason != "" {
		d.reasons[path] = reason
	}
	return reason != ""
}

func (d *drafts) reason(path string) string {
	if d.isExcluded(path) {
		return "it is excluded"
	}
	if d.areExported {
		return ""
	}
	reason, err := export.WhyDraft(d.topOf(path), path, d.now)
	if err != nil {
		return "" // whoever reads it next says what is wrong
	}
	return reason
}

func (d *drafts) isExcluded(path string) bool {
	for name, _ := filepath.Abs(path); name != filepath.Dir(name); name = filepath.Dir(name) {
		info, err := os.Stat(name)
		if err == nil && slices.ContainsFunc(d.excluded, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			return true
		}
	}
	return false
}

// topOf is the outermost given folder that holds the path, or else the path's own.
func (d *drafts) topOf(path string) string {
	top := filepath.Dir(path)
	for _, given := range d.given {
		if inside, err := filepath.Rel(given, top); err == nil && filepath.IsLocal(inside) {
			top = given
		}
	}
	return top
}

func (d *drafts) print() {
	if len(d.reasons) > 0 {
		fmt.Fprintln(os.Stderr, "These pages are left out, and not verified:")
	}
	for _, path := range slices.Sorted(maps.Keys(d.reasons)) {
		fmt.Fprintf(os.Stderr, "  %s: %s\n", path, d.reasons[path])
	}
}

// published is a folder whose drafts cannot be opened, so that no link of a course brings one in.
type published struct {
	folder string
	drafts *drafts
}

func (p published) Open(name string) (fs.File, error) {
	if library.IsMarkdown(name) && p.drafts.has(filepath.Join(p.folder, name)) {
		return nil, errors.New("it is left out of the export")
	}
	return os.DirFS(p.folder).Open(name)
}
