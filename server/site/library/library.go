// Package library finds and parses the scenario files in a folder.
package library

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lockstep/scenarios"
	"lockstep/server/format/scenario"
)

// maxReadBytes bounds the search of a file for lockstep blocks; larger files are refused unread.
const maxReadBytes = 64 << 20

// Entry is a file that holds scenarios, or that fails to.
type Entry struct {
	// ID is the file's path in its folder, less the extension.
	ID string
	// Path names the file in messages.
	Path string
	// Exactly one of File and Err is set.
	File *scenario.File
	Err  *scenario.Error
	// Folder is where its setups find the files that they include.
	Folder scenario.Folder
	// Sought are the files and folders on disk that its setups looked for, whether they were there or not.
	Sought []Location

	aroundErr map[int][]Line
}

// Part returns the file's scenario with this number, from 1. It is nil if there is none, or if e is nil.
func (e *Entry) Part(number int) *scenario.Scenario {
	if e == nil || e.File == nil || number < 1 || number > len(e.File.Scenarios) {
		return nil
	}
	return e.File.Scenarios[number-1]
}

// Library is the entries of one folder. It does not change once loaded.
type Library struct {
	// Dir is the folder on disk, whose images pages may show. It is empty unless the library is of a whole folder.
	Dir string

	entries  []*Entry
	prefix   string
	pagePath func(name string) string
}

// Entries returns the entries, sorted by ID.
func (l *Library) Entries() []*Entry { return l.entries }

// Find returns the entry with this ID, or nil.
func (l *Library) Find(id string) *Entry {
	at, found := slices.BinarySearchFunc(l.entries, id, func(e *Entry, id string) int { return strings.Compare(e.ID, id) })
	if !found {
		return nil
	}
	return l.entries[at]
}

// Load reads the .md and .mdx files under files, outside hidden folders and node_modules.
// Paths in messages start with root. Setups may include anything in files.
func Load(files fs.FS, root string) (*Library, error) {
	return load(files, root, func(name string) scenario.Folder { return scenario.Folder{Reach: files, Dir: path.Dir(name)} })
}

func load(files fs.FS, root string, folderOf func(name string) scenario.Folder) (*Library, error) {
	l := &Library{}
	err := fs.WalkDir(files, ".", func(name string, item fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isHidden := name != "." && IsHidden(item.Name())
		switch {
		case isHidden && item.IsDir():
			return fs.SkipDir
		case isHidden || item.IsDir() || !IsMarkdown(name):
			return nil
		}
		return l.add(files, name, filepath.Join(root, name), folderOf(name))
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", root, err)
	}
	slices.SortStableFunc(l.entries, func(a, b *Entry) int { return strings.Compare(a.ID, b.ID) })
	return l, nil
}

// Open reads a folder or one file of any name, or with an empty name the built-in scenarios.
func Open(name string) (*Library, error) {
	if name == "" {
		return Load(scenarios.Files, "scenarios")
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	dir := name
	if !info.IsDir() {
		dir = filepath.Dir(name)
	}
	given, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		l, err := load(os.DirFS(dir), name, func(file string) scenario.Folder { return folderOnDisk(given, file) })
		if err != nil {
			return nil, err
		}
		l.Dir = dir
		return l, nil
	}
	l, file := &Library{}, filepath.Base(name)
	return l, l.add(os.DirFS(dir), file, name, folderOnDisk(given, file))
}

// ErrTooLarge is ReadFile's error for a file past its limit.
var ErrTooLarge = errors.New("the file is too large")

// ReadFile reads a file of at most limit bytes.
func ReadFile(files fs.FS, name string, limit int) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(data) > limit {
		return data, ErrTooLarge
	}
	return data, err
}

func (l *Library) add(files fs.FS, name, shownAs string, folder scenario.Folder) error {
	entry := &Entry{ID: strings.TrimSuffix(name, path.Ext(name)), Path: shownAs, Folder: folder}
	data, err := ReadFile(files, name, maxReadBytes)
	switch {
	case errors.Is(err, ErrTooLarge):
		entry.Err = scenario.ErrTooLarge
	case err != nil:
		return err
	default:
		entry.File, entry.Err = scenario.ParseIn(folder, data)
	}
	if disk, isOnDisk := folder.Reach.(*reach); isOnDisk {
		entry.Sought = slices.Clip(disk.sought)
	}
	if entry.Err != nil {
		entry.aroundErr = map[int][]Line{}
		for _, fault := range entry.Err.All() {
			entry.aroundErr[fault.Line] = Excerpt(string(data), fault.Line)
		}
	}
	if entry.Err != nil || len(entry.File.Scenarios) > 0 {
		l.entries = append(l.entries, entry)
	}
	return nil
}
