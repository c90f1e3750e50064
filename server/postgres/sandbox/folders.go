package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
)

// maxFreeFolders is of each template. When a class moves on, each learner frees a folder as the next one needs it.
const maxFreeFolders = 16

// freeFolder was a sandbox's, and is equal to the template again. It had this many files then.
type freeFolder struct {
	path  string
	files int
}

// newFolder gives a data folder with the template's files. Making and removing those is a third of what a sandbox costs,
// so it is a free one if there is any.
func (p *Pool) newFolder(t *template) (string, error) {
	workspace, err := p.folder()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(workspace, strconv.FormatInt(p.serial.Add(1), 10))
	select {
	case free := <-t.free:
		// A cleaner of temporary folders may have been at it.
		if countFiles(free.path) == free.files && os.Rename(free.path, folder) == nil {
			return folder, nil
		}
		_ = os.RemoveAll(free.path) // Pool.Close tries again, and reports
	default:
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return "", err
	}
	if err := errors.Join(t.Files.writeTo(folder, p.user), p.user.give(folder)); err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	return folder, nil
}

// keepFolder wipes out what a sandbox has done to its folder, for newFolder to give out. It is false if the folder is of no use.
func (p *Pool) keepFolder(t *template, folder string) bool {
	if len(t.free) == cap(t.free) || p.life.Err() != nil || t.Files.writeTo(folder, p.user) != nil {
		return false
	}
	select {
	case t.free <- freeFolder{folder, t.Files.count()}:
		return true
	default:
		return false
	}
}
