package sandbox

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"
)

// tree is a folder held in memory, by the names of what is in it.
type tree struct {
	Files   map[string]file
	Folders map[string]tree
}

// file leaves out the zeros at its end, which are most of a new segment of the WAL.
type file struct {
	Content string
	Size    int64
}

// readTree leaves out the configuration, which each sandbox has of its own, and the caches.
func readTree(files fs.FS, folder string) (tree, error) {
	t := tree{Files: map[string]file{}, Folders: map[string]tree{}}
	items, err := fs.ReadDir(files, folder)
	for i := 0; i < len(items) && err == nil; i++ {
		switch name := items[i].Name(); {
		case items[i].IsDir():
			t.Folders[name], err = readTree(files, path.Join(folder, name))
		case !strings.HasSuffix(name, ".conf") && name != relationCache:
			var content []byte
			content, err = fs.ReadFile(files, path.Join(folder, name))
			t.Files[name] = file{string(bytes.TrimRight(content, "\x00")), int64(len(content))}
		}
	}
	return t, err
}

// writeTo makes a folder equal to the tree, whatever it held. Nothing may be running in it.
// Most of a used folder is still as it was written, and that is left alone.
func (t tree) writeTo(folder string, user account) error {
	// The folder is the server's user's, so a link in it must not lead us out.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	// Any write changes a time that lies in the past. It moves on each hour, or a cleaner would take the files for old.
	stamp := time.Now().Truncate(time.Hour).Add(-time.Minute)
	return errors.Join(copier{user, stamp}.copyTree(t, root), root.Close())
}

// copier gives each file that it writes the same time of last change, by which it knows one that has not changed.
type copier struct {
	user  account
	stamp time.Time
}

func (c copier) copyTree(t tree, root *os.Root) error {
	kept, err := c.removeChanges(t, root)
	if err != nil {
		return err
	}
	for name, f := range t.Files {
		if kept[name] {
			continue
		}
		if err := c.copyFile(f, root, name); err != nil {
			return err
		}
	}
	for name, inner := range t.Folders {
		if !kept[name] {
			if err := errors.Join(root.Mkdir(name, 0o700), c.user.giveIn(root, name)); err != nil {
				return err
			}
		}
		folder, err := root.OpenRoot(name)
		if err != nil {
			return err
		}
		if err := errors.Join(c.copyTree(inner, folder), folder.Close()); err != nil {
			return err
		}
	}
	return nil
}

// removeChanges leaves only the tree's own folders, and those of its files that are as they were written.
func (c copier) removeChanges(t tree, root *os.Root) (kept map[string]bool, err error) {
	items, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return nil, err
	}
	kept = make(map[string]bool, len(items))
	for _, item := range items {
		info, err := item.Info()
		if err != nil {
			return nil, err
		}
		_, isFolder := t.Folders[item.Name()]
		f, isFile := t.Files[item.Name()]
		isSameFolder := isFolder && info.Mode()&^fs.ModeSetgid == fs.ModeDir|0o700
		isSameFile := isFile && info.Mode() == 0o600 && info.Size() == f.Size && info.ModTime().Equal(c.stamp)
		if isSameFolder || isSameFile {
			kept[item.Name()] = true
		} else if err := root.RemoveAll(item.Name()); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

func (c copier) copyFile(f file, root *os.Root, name string) error {
	// O_NONBLOCK means nothing to a file, and spares Go three calls to find that out.
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	if f.Content != "" {
		_, err = out.WriteString(f.Content)
	}
	if err == nil && int64(len(f.Content)) < f.Size {
		err = out.Truncate(f.Size)
	}
	if err := errors.Join(err, out.Close(), c.user.giveIn(root, name)); err != nil {
		return err
	}
	return root.Chtimes(name, time.Time{}, c.stamp)
}

// count includes the folders, and the tree itself.
func (t tree) count() int {
	count := 1 + len(t.Files)
	for _, inner := range t.Folders {
		count += inner.count()
	}
	return count
}
