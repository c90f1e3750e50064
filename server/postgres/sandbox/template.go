package sandbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

var initdbArgs = []string{"--username=postgres", "--auth=reject", "--encoding=UTF8", "--locale=C", "--wal-segsize=1", "--no-sync"}

// Kubernetes kills a process that touches huge pages beyond its pod's share, which is none by default.
const noHugePages = "huge_pages=off"

// The control file keeps the last three, and a standby does not start with less.
var singleUserArgs = []string{
	"--single", "-F", "-c", noHugePages, "-c", "exit_on_error=on", "-c", "wal_recycle=off", "-c", "dynamic_shared_memory_type=mmap",
	"-c", "max_connections=16", "-c", "max_worker_processes=0", "-c", "max_wal_senders=0",
}

// bootstrapStep is run in single-user mode, one statement to a line unless its flags say otherwise.
type bootstrapStep struct {
	database, sql string
	flags         []string
}

func bootstrap(isSuperuser bool, database string) []bootstrapStep {
	// The observer must be able to read whatever the learner makes.
	rank := map[bool]string{true: "SUPERUSER", false: "NOSUPERUSER"}[isSuperuser]
	return []bootstrapStep{
		{"postgres", `
CREATE ROLE learner LOGIN ` + rank + `
CREATE ROLE lockstep_observer LOGIN CREATEDB REPLICATION ` + rank + ` IN ROLE learner, pg_signal_backend
CREATE DATABASE ` + database + ` OWNER learner
`, nil},
		{database, `
ALTER DATABASE template0 IS_TEMPLATE false
ALTER DATABASE template1 IS_TEMPLATE false
DROP DATABASE template0
DROP DATABASE template1
DROP DATABASE postgres
VACUUM FREEZE
`, nil},
	}
}

// lastSQL uses up the segments of the WAL that lie ready, so that one nearly empty one is left.
// It changes no catalog, so its session leaves the relation caches written.
const lastSQL = "SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal() FROM pg_ls_waldir()\n"

// relationCache is where a backend finds the shape of the catalogs. A server removes it as it starts,
// and working it out again is most of what its first connection costs.
const relationCache = "pg_internal.init"

// template is a fresh data folder, held in memory.
type template struct {
	Files tree
	// Caches are the relation caches, by path. They hold until a catalog changes.
	Caches map[string]string

	free chan freeFolder
}

func newTemplate() *template {
	return &template{Caches: map[string]string{}, free: make(chan freeFolder, maxFreeFolders)}
}

// loadTemplate reads the template for this build of PostgreSQL from the cache, or makes it.
// The cache is one file that appears whole, so runs that start together need no lock.
func loadTemplate(ctx context.Context, install Installation, user account, scratch string, steps []bootstrapStep) (*template, error) {
	steps = append(steps, bootstrapStep{database: steps[len(steps)-1].database, sql: lastSQL})
	program, err := os.Stat(filepath.Join(install.Bin, "postgres"))
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(fmt.Append(nil, install.Bin, program.Size(), program.ModTime().UnixNano(), initdbArgs, singleUserArgs, steps))
	cached := filepath.Join(cacheFolder(), fmt.Sprintf("template-%s-%x", install.Version, key[:8]))
	t := newTemplate()
	if file, err := os.Open(cached); err == nil {
		if errors.Join(gob.NewDecoder(file).Decode(t), file.Close()) == nil {
			return t, nil
		}
	}
	if t, err = makeTemplate(ctx, install, user, filepath.Join(scratch, "template"), steps); err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(t); err != nil {
		return nil, err
	}
	// A cache that cannot be written costs the next start a second, and nothing else.
	if os.MkdirAll(cacheFolder(), 0o700) == nil {
		_ = renameio.WriteFile(cached, encoded.Bytes(), 0o600, renameio.WithTempDir(cacheFolder()))
	}
	return t, nil
}

func makeTemplate(ctx context.Context, install Installation, user account, folder string, steps []bootstrapStep) (*template, error) {
	if err := errors.Join(os.Mkdir(folder, 0o700), user.give(folder)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	var environment []string
	run := func(input, program string, args ...string) error {
		var output bytes.Buffer
		cmd := user.command(ctx, filepath.Join(install.Bin, program), args...)
		cmd.Env = append(cmd.Env, environment...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &output, &output
		if err := runTethered(cmd, syscall.SIGQUIT); err != nil {
			return fmt.Errorf("%s failed (%w): %w", program, err, explain(output.String()))
		}
		return nil
	}
	args := append([]string{"--pgdata", folder}, initdbArgs...)
	if install.Major >= 16 {
		args = append(args, "--set", noHugePages)
	}
	err := run("", "initdb", args...)
	if errors.Is(err, errNamelessUser) {
		if environment, err = nameUser(filepath.Dir(folder)); err == nil {
			err = run("", "initdb", args...)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if err := run(step.sql, "postgres", slices.Concat(singleUserArgs, step.flags, []string{"-D", folder, step.database})...); err != nil {
			return nil, err
		}
	}
	return readTemplate(os.DirFS(folder))
}

func readTemplate(files fs.FS) (t *template, err error) {
	t = newTemplate()
	if t.Files, err = readTree(files, "."); err != nil {
		return nil, err
	}
	for _, pattern := range []string{"global/" + relationCache, "base/*/" + relationCache} {
		paths, _ := fs.Glob(files, pattern) // the patterns are well formed
		for _, path := range paths {
			content, err := fs.ReadFile(files, path)
			if err != nil {
				return nil, err
			}
			t.Caches[path] = string(content)
		}
	}
	return t, nil
}
