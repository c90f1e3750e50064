package library

import (
	"path"
	"strings"
)

// A link names a file by its path in a tree that holds both the library and a course's pages.

// InTree returns the same entries as the folder prefix of such a tree. The prefix ends in a slash, or is empty for the whole tree.
// pagePath gives the site's path for a page's file, or "" for any other file.
func (l *Library) InTree(prefix string, pagePath func(name string) string) *Library {
	return &Library{Dir: l.Dir, entries: l.entries, prefix: prefix, pagePath: pagePath}
}

// FileName is the path in the tree of the file with this ID.
func (l *Library) FileName(id string) string { return l.prefix + id + ".md" }

// FindFile returns the entry at this path in the tree, or nil.
func (l *Library) FindFile(name string) *Entry {
	name, isInside := strings.CutPrefix(name, l.prefix)
	if extension := path.Ext(name); isInside && (extension == ".md" || extension == ".mdx") {
		return l.Find(strings.TrimSuffix(name, extension))
	}
	return nil
}

// PagePath is the site's path for the page at this path in the tree, or empty.
func (l *Library) PagePath(name string) string {
	if l.pagePath == nil {
		return ""
	}
	return l.pagePath(name)
}
