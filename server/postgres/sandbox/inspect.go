package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// oldestMajor is the first version whose pg_locks says when a wait began.
const oldestMajor = 14

var (
	versionLine = regexp.MustCompile(`\(PostgreSQL\) ((\d+)(?:\.(\d+))?\w*)`)
	// These are the words of glibc's loader, musl's and macOS's.
	missingLibrary = regexp.MustCompile(`(?:error while loading shared libraries:|Error loading shared library|Library not loaded:) ([^\s:]+)`)
	missingGlibc   = regexp.MustCompile(`GLIBC_([\d.]+)' not found`)
)

// programError is a program that is there, and does not run.
type programError struct {
	path  string
	cause error
}

func (e programError) Error() string { return fmt.Sprintf("%s cannot start: %v", e.path, e.cause) }

type tooOldError struct{ folder, version string }

func (e tooOldError) Error() string {
	return fmt.Sprintf("%s holds PostgreSQL %s; use %d or later", e.folder, e.version, oldestMajor)
}

// inspect starts both programs that a sandbox needs, since they load different libraries.
func inspect(ctx context.Context, folder string, user account) (Installation, error) {
	bin, err := filepath.Abs(folder)
	if err != nil {
		return Installation{}, err
	}
	var found Installation
	for _, program := range []string{"postgres", "initdb"} {
		path := filepath.Join(bin, program)
		if _, err := os.Stat(path); err != nil {
			return Installation{}, fmt.Errorf("%s has no program %s; name the bin folder of a PostgreSQL server", folder, program)
		}
		out, err := user.command(ctx, path, "--version").CombinedOutput()
		if errors.Is(err, os.ErrPermission) && user.isBorrowed() {
			return Installation{}, fmt.Errorf("PostgreSQL refuses to run as root, and the user nobody cannot run the one in %s; "+
				"move it to a folder that everyone can read, such as /opt", folder)
		}
		match := versionLine.FindStringSubmatch(string(out))
		if match == nil {
			return Installation{}, programError{path, whyNotStarted(string(out), err)}
		}
		if program == "postgres" {
			found = Installation{Bin: bin, Version: match[1]}
			found.Major, _ = strconv.Atoi(match[2])
			found.minor, _ = strconv.Atoi(match[3])
		}
	}
	if found.Major < oldestMajor {
		return Installation{}, tooOldError{folder, found.Version}
	}
	return found, nil
}

// whyNotStarted says what to install, where a program's output or error tells.
func whyNotStarted(output string, err error) error {
	if match := missingLibrary.FindStringSubmatch(output); match != nil {
		return fmt.Errorf("it needs %s; install the package that has this library, or put its folder in LD_LIBRARY_PATH", match[1])
	}
	if match := missingGlibc.FindStringSubmatch(output); match != nil {
		return fmt.Errorf("it needs glibc %s, and this system's is older", match[1])
	}
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("this system lacks the loader that it was built for, as Alpine and NixOS lack glibc's")
	}
	return fmt.Errorf("%w: %q", cmp.Or(err, errors.New("it does not say its version")), strings.TrimSpace(output))
}
