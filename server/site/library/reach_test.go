package library

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestASetupReadsOnlyInItsFolderOrRepository(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) error {
		return errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644))
	}
	if err := errors.Join(
		write("outside/1/up.sql", "outside;"), write("repo/.git", ""), write("repo/db/a.sql", "repo;"), write("repo/m/0/up.sql", "first;"),
		write("plain/db/a.sql", "plain;"), syscall.Mkfifo("repo/pipe.sql", 0o644),
		os.Symlink("db/a.sql", "repo/in.sql"), os.Symlink("../outside/1/up.sql", "repo/out.sql"), os.Symlink("../../outside/1", "repo/m/1"),
	); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ given, file, include, want string }{
		{"repo/docs", "repo/docs/a.md", "db/a.sql", "repo;"},
		{"repo/docs/a.md", "repo/docs/a.md", "../db/a.sql", "repo;"},
		{"repo/docs", "repo/docs/a.md", "../in.sql", "repo;"},
		{"repo/docs", "repo/docs/a.md", "../../outside/1/up.sql", "is out of reach"},
		{"repo/docs", "repo/docs/a.md", "../out.sql", "out.sql cannot be read (path escapes"},
		{"repo/docs", "repo/docs/a.md", "../m/1/*.sql", "cannot be read (path escapes"},
		{"repo/docs", "repo/docs/a.md", "../m/*/up.sql", "m/1 cannot be read (path escapes"},
		{"repo/docs", "repo/docs/a.md", "../pipe.sql", "pipe.sql is no ordinary file"},
		{"repo/docs", "repo/docs/a.md", "../p*/up.sql", "matches no file"},
		{"plain", "plain/docs/a.md", "../db/a.sql", "plain;"},
		{"plain/docs", "plain/docs/a.md", "../db/a.sql", "is out of reach"},
		{"plain/docs/a.md", "plain/docs/a.md", "db/a.sql", "there is no db/a.sql"},
	} {
		err := write(c.file, "```lockstep setup\n\\i "+c.include+"\n```\n```lockstep\nA> SELECT 1;\n```\n")
		opened, openErr := Open(c.given)
		if err = errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		var got string
		if entry := opened.Entries()[0]; entry.Err != nil {
			got = entry.Err.Message
		} else {
			got = entry.Part(1).Setup[0].SQL
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s in %s gave %q, want %q", c.include, c.given, got, c.want)
		}
	}
}
