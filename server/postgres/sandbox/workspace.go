package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	workspacePrefix = "lockstep-run-"
	// maxBaseLength leaves room for our folders and the socket's name in the 104 bytes of a socket path.
	maxBaseLength = 52
)

// workspace is the folder of one process's sandboxes. The process holds a lock on it,
// so a workspace that can be locked was left by a crash.
type workspace struct {
	path string
	lock *os.File
}

func newWorkspace(user account, base string) (*workspace, error) {
	base, err := filepath.Abs(base)
	if err != nil || len(base) > maxBaseLength || !user.canEnter(base) {
		base = "/tmp"
	}
	removeAbandoned(base)
	// It gets its name only once it is locked, or another start could take it for abandoned.
	unnamed, err := os.MkdirTemp(base, "."+workspacePrefix)
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder; set TMPDIR to one that can be written: %w", err)
	}
	w := &workspace{path: filepath.Join(base, strings.TrimPrefix(filepath.Base(unnamed), "."))}
	if w.lock, err = lockFolder(unnamed); err == nil {
		err = errors.Join(os.Chmod(unnamed, 0o711), os.Rename(unnamed, w.path))
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(unnamed))
	}
	return w, nil
}

// exists is false too if somebody else has made a folder of its name.
func (w *workspace) exists() bool {
	named, err := os.Lstat(w.path)
	locked, lockErr := w.lock.Stat()
	return err == nil && lockErr == nil && os.SameFile(named, locked)
}

func (w *workspace) remove() error {
	return errors.Join(os.RemoveAll(w.path), w.lock.Close())
}

func lockFolder(path string) (*os.File, error) {
	folder, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

func removeAbandoned(base string) {
	entries, _ := os.ReadDir(base)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), workspacePrefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		abandoned := &workspace{path: filepath.Join(base, entry.Name())}
		if abandoned.lock, err = lockFolder(abandoned.path); err == nil {
			_ = abandoned.remove() // what stays is tried again at the next start
		}
	}
}
