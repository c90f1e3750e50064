package library

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lockstep/server/format/scenario"
)

// Location is a name under a folder on disk, which neither it nor a symbolic link may leave.
type Location struct{ Root, Name string }

// Path is the whole path. Only Stat tells whether it stays under the root.
func (l Location) Path() string { return filepath.Join(l.Root, l.Name) }

// Stat follows the symbolic links that stay under the root.
func (l Location) Stat() (fs.FileInfo, error) {
	root, err := os.OpenRoot(l.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Stat(l.Name)
}

// reach is what one file's setups may read. It notes what they ask for, so that a watcher can follow it.
type reach struct {
	root   string
	sought []Location
}

func (r *reach) Stat(name string) (fs.FileInfo, error) {
	location := Location{r.root, name}
	r.sought = append(r.sought, location)
	return location.Stat()
}

func (r *reach) ReadDir(name string) ([]fs.DirEntry, error) {
	// A pattern may match a pipe, and opening that would wait for a writer.
	if info, err := r.Stat(name); err != nil || !info.IsDir() {
		return nil, cmp.Or(err, fs.ErrInvalid)
	}
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return fs.ReadDir(root.FS(), name)
}

// Open notes nothing, since whatever is read has been asked about first.
func (r *reach) Open(name string) (fs.File, error) { return os.OpenInRoot(r.root, name) }

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// folderOnDisk lets a file reach the folder that was given or its own repository, whichever holds the other.
// given is a real path, and name is the file's path in it.
func folderOnDisk(given, name string) scenario.Folder {
	root, dir := given, filepath.Dir(filepath.Join(given, name))
	if repository := repositoryOf(dir); repository != "" && len(repository) < len(given) {
		root = repository
	}
	inside, _ := filepath.Rel(root, dir) // both are absolute
	return scenario.Folder{Reach: &reach{root: root}, Dir: inside}
}

// repositoryOf is empty for a folder that is in none. In a worktree or a submodule, .git is a file.
func repositoryOf(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, mark := range []string{".git", ".hg", ".jj"} {
			if _, err := os.Lstat(filepath.Join(dir, mark)); err == nil {
				return dir
			}
		}
	}
	return ""
}

// IncludedPaths names the files that the entry's setups read, for a terminal. The entry must have a File.
func (e *Entry) IncludedPaths() (paths []string) {
	here, _ := realPath(".")
	for _, name := range e.File.Included {
		if disk, isOnDisk := e.Folder.Reach.(*reach); isOnDisk {
			name = strings.TrimPrefix(filepath.Join(disk.root, name), here+"/")
		}
		paths = append(paths, name)
	}
	return paths
}
