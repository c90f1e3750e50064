package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestASchemaFromAFileIsUpdatedReportedOnceAndExported(t *testing.T) {
	const lesson = "```sql lockstep setup\n\\i db/migrations\n```\n\n```sql lockstep\nA> TABLE t;\n```\n"
	repository := docsWith(t, map[string]string{
		".git": "", "docs/a.md": lesson, "docs/b.md": lesson, "db/migrations/2_t.up.sql": "CREATE TABLE t (n int);",
		"db/migrations/2_t.down.sql": "DROP TABLE t;", "db/migrations/10_row.up.sql": "INSERT INTO t VALUES (7);",
	})
	lockstep := func(args ...string) *exec.Cmd {
		cmd := command(t, args...)
		cmd.Dir = repository
		return cmd
	}
	expect(t, lockstep("verify", "--update", "docs"), 0, "ok    docs/a.md\n      passed over down migrations: db/migrations/2_t.down.sql\n"+
		"ok    docs/b.md\n      passed over the same as docs/a.md\n2 passed")
	expect(t, lockstep("export", "docs/a.md", "docs/b.md", "--out", "out", "--format", "json"), 0, `"passed_over": [`,
		"with any rows in them:\n  db/migrations/2_t.up.sql\n  db/migrations/10_row.up.sql\nExported")
	for name, want := range map[string]string{
		"docs/a.md":           "\\i db/migrations\n```\n\n```sql lockstep\nA> TABLE t;\n n\n---\n 7\n",
		"out/source/a.md.txt": "INSERT INTO t VALUES (7);\n```\n",
		"out/s/a.html":        "<li>down migrations: db/migrations/2_t.down.sql</li>",
	} {
		if got := string(must(os.ReadFile(filepath.Join(repository, name)))); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", name, want, got)
		}
	}
}
