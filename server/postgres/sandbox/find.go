package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// oldestMajor is the first version whose pg_locks says when a wait began.
const oldestMajor = 14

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
	if found, ok := newest(ctx, candidateFolders(ctx), user); ok {
		return found, nil
	}
	bin, err := pinnedRelease().fetch(ctx, user.downloadFolder(), options)
	if err != nil {
		return Installation{}, fmt.Errorf("no PostgreSQL %d or later is installed, and %w; "+
			"install one (on Debian: apt-get install postgresql) or name its folder with --pg-bin", oldestMajor, err)
	}
	return inspect(ctx, bin, user)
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

func newest(ctx context.Context, folders []string, user account) (Installation, bool) {
	var best Installation
	seen := map[string]bool{}
	for _, folder := range folders {
		// PATH often holds links to a few of an installation's programs.
		program, err := filepath.EvalSymlinks(filepath.Join(folder, "postgres"))
		if err != nil || seen[program] || !filepath.IsAbs(folder) {
			continue
		}
		seen[program] = true
		found, err := inspect(ctx, filepath.Dir(program), user)
		if err == nil && (found.Major > best.Major || found.Major == best.Major && found.minor > best.minor) {
			best = found
		}
	}
	return best, best.Bin != ""
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) ((\d+)(?:\.(\d+))?\w*)`)

func inspect(ctx context.Context, folder string, user account) (Installation, error) {
	bin, err := filepath.Abs(folder)
	if err != nil {
		return Installation{}, err
	}
	for _, program := range []string{"postgres", "initdb"} {
		if _, err := os.Stat(filepath.Join(bin, program)); err != nil {
			return Installation{}, fmt.Errorf("%s has no program %s; name the bin folder of a PostgreSQL server", folder, program)
		}
	}
	out, err := user.command(ctx, filepath.Join(bin, "postgres"), "--version").CombinedOutput()
	if errors.Is(err, os.ErrPermission) && user.isBorrowed() {
		return Installation{}, fmt.Errorf("PostgreSQL refuses to run as root, and the user nobody cannot run the one in %s; "+
			"move it to a folder that everyone can read, such as /opt", folder)
	}
	match := versionLine.FindStringSubmatch(string(out))
	if match == nil {
		cause := errors.Join(err, errors.New(strings.TrimSpace(string(out))))
		return Installation{}, fmt.Errorf("the postgres in %s does not say its version: %w", folder, cause)
	}
	found := Installation{Bin: bin, Version: match[1]}
	found.Major, _ = strconv.Atoi(match[2])
	found.minor, _ = strconv.Atoi(match[3])
	if found.Major < oldestMajor {
		return Installation{}, fmt.Errorf("%s holds PostgreSQL %s; use %d or later", folder, found.Version, oldestMajor)
	}
	return found, nil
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
