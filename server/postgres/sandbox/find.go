package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Installation is a folder of PostgreSQL's server programs.
type Installation struct {
	Bin     string
	Version string
	Major   int
	minor   int
	// IsBorrowed is true for a running server of somebody else's, which has no Bin.
	IsBorrowed bool
	// PgBouncer is the path of that program, or empty if there is none.
	PgBouncer string
}

// usualFolders are where Debian, Red Hat, Homebrew and Postgres.app install.
var usualFolders = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

func findInstallation(ctx context.Context, options Options, user account) (Installation, error) {
	if options.Bin != "" {
		return inspect(ctx, options.Bin, user)
	}
	return findOrFetch(ctx, candidateFolders(ctx), pinnedRelease(), user, options)
}

func findOrFetch(ctx context.Context, folders []string, pinned release, user account, options Options) (Installation, error) {
	if found, ok := newest(ctx, folders, user, options.Progress); ok {
		return found, nil
	}
	cache := user.downloadFolder()
	found, err := pinned.fetch(ctx, cache, user, options)
	if err == nil {
		return found, nil
	}
	if earlier, ok := newest(ctx, pinned.earlierDownloads(cache), user, options.Progress); ok {
		fmt.Fprintf(options.Progress, "lockstep: using the earlier download of PostgreSQL %s, since %v\n", earlier.Version, err)
		return earlier, nil
	}
	return Installation{}, fmt.Errorf("no working PostgreSQL %d or later is installed, and %w; "+
		"install one (on Debian: apt-get install postgresql) or name its folder with --pg-bin", oldestMajor, err)
}

func candidateFolders(ctx context.Context) []string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	if out, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
		folders = append(folders, strings.TrimSpace(string(out)))
	}
	for _, pattern := range usualFolders {
		matches, _ := filepath.Glob(pattern)
		folders = append(folders, matches...)
	}
	return folders
}

// newest tells notes of each installation that it has to pass over, and of one that is too old only if there is no other.
func newest(ctx context.Context, folders []string, user account, notes io.Writer) (Installation, bool) {
	var best Installation
	var faults []error
	seen := map[string]bool{}
	for _, folder := range folders {
		// PATH often holds links to a few of an installation's programs.
		program, err := filepath.EvalSymlinks(filepath.Join(folder, "postgres"))
		if err != nil || seen[program] || !filepath.IsAbs(folder) {
			continue
		}
		seen[program] = true
		found, err := inspect(ctx, filepath.Dir(program), user)
		if err != nil {
			faults = append(faults, err)
		} else if found.Major > best.Major || found.Major == best.Major && found.minor > best.minor {
			best = found
		}
	}
	for _, fault := range faults {
		_, isTooOld := errors.AsType[tooOldError](fault)
		if ctx.Err() == nil && (!isTooOld || best.Bin == "") {
			fmt.Fprintf(notes, "lockstep: passed over an installation: %v\n", fault)
		}
	}
	return best, best.Bin != ""
}

// findPgBouncer also looks where Debian puts it, which is on no ordinary user's PATH.
func findPgBouncer(named string) (string, error) {
	switch named {
	case "none":
		return "", nil
	case "":
		for _, name := range []string{"pgbouncer", "/usr/sbin/pgbouncer"} {
			if path, err := exec.LookPath(name); err == nil {
				return path, nil
			}
		}
		return "", nil
	}
	path, err := exec.LookPath(named)
	if err != nil {
		return "", fmt.Errorf("--pgbouncer must name that program, or be none: %w", err)
	}
	return filepath.Abs(path)
}
