//go:build adoption

package adoption

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheHookChecksWhatACommitBearsOn(t *testing.T) {
	repository := shell{dir: filepath.Join(newFolder(), "my project")}
	revision := shell{dir: source}.output("git", "rev-parse", "HEAD")
	config := strings.NewReplacer("https://github.com/OWNER/lockstep", "file://"+source, "TAG", revision).Replace(blockOfDocs("repos:"))
	write(filepath.Join(repository.dir, ".pre-commit-config.yaml"), config)
	repository.output("git", "init", "-q")
	repository.output("pre-commit", "install")

	const deleted = ""
	// commit takes the change back if it is refused.
	commit := func(files map[string]string, flags ...string) outcome {
		for name, content := range files {
			if path := filepath.Join(repository.dir, name); content == deleted {
				must(0, os.Remove(path))
			} else {
				write(path, content)
			}
		}
		repository.output("git", "add", "-A")
		got := repository.run(append([]string{"git", "commit", "-m", "A change"}, flags...)...)
		repository.output("git", "reset", "--hard")
		return got
	}
	including := func(path string) string {
		return "```lockstep-setup\n\\i " + path + "\n```\n\n" + example("SELECT count(*) FROM lamp", "1")
	}
	const table, row = "CREATE TABLE lamp (id int);\n", "INSERT INTO lamp VALUES (1);\n"

	commit(map[string]string{"README.md": "# No scenario anywhere\n"}).expect(t, 0, "lockstep verify", "Passed")
	commit(map[string]string{
		"docs/it's one.md": including("db/schema.sql"), "db/schema.sql": table + row,
		"-two.md": including("db/migrations"), "db/migrations/1.sql": table, "db/migrations/2.sql": row,
	}).expect(t, 0, "Passed")

	// From here on, one scenario fails that no later commit bears on.
	commit(map[string]string{"docs/fails.md": fails}).expect(t, 1, "docs/fails.md:", "0 passed, 1 failed")
	commit(map[string]string{"docs/fails.md": fails}, "--no-verify").expect(t, 0)
	commit(map[string]string{"docs/prose.md": "Only prose.\n", "db/other.sql": "nonsense", ".hidden/fails.md": fails}).expect(t, 0, "Passed")
	commit(map[string]string{"db/schema.sql": table + "-- A lamp\n" + row}).expect(t, 0, "Passed")

	commit(map[string]string{"db/schema.sql": table}).expect(t, 1, "docs/it's one.md:", "0 passed, 1 failed")
	commit(map[string]string{"db/schema.sql": deleted}).expect(t, 1, "docs/it's one.md:", "0 passed, 1 failed")
	commit(map[string]string{"db/migrations/3.sql": row}).expect(t, 1, "-two.md:", "0 passed, 1 failed")
	commit(map[string]string{"db/migrations/2.sql": deleted}).expect(t, 1, "-two.md:", "0 passed, 1 failed")
	repository.run("pre-commit", "run", "--all-files").expect(t, 1, "2 passed, 1 failed")
	commit(map[string]string{"docs/fails.md": deleted}).expect(t, 0, "Passed")

	commit(map[string]string{"db/migrations/2.sql": deleted}, "--no-verify").expect(t, 0)
	repository.run("pre-commit", "run", "--from-ref", "HEAD~", "--to-ref", "HEAD").expect(t, 1, "-two.md:", "0 passed, 1 failed")

	superuser := example("SHOW is_superuser", "on")
	commit(map[string]string{"docs/superuser.md": superuser}).expect(t, 1, "docs/superuser.md:")
	config += "        args: [--superuser, --timeout, 60s]\n"
	commit(map[string]string{"docs/superuser.md": superuser, ".pre-commit-config.yaml": config}).expect(t, 0, "Passed")
}
