package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func runAsLearner(t *testing.T, box *Sandbox, statements ...string) (last *pgconn.Result) {
	t.Helper()
	conn := must(pgconn.ConnectConfig(t.Context(), must(box.SessionConfig(Database, "A"))))
	defer conn.Close(t.Context())
	for _, sql := range statements {
		last = must(conn.Exec(t.Context(), sql).ReadAll())[0]
	}
	return last
}

func TestAFolderThatIsUsedAgainHasNothingOfItsLastUser(t *testing.T) {
	pool := newPool(t, 0)
	defer pool.Close()
	first := must(pool.Take(t.Context()))
	runAsLearner(t, first, "CREATE TABLE secret AS SELECT 'secret' AS word", "ALTER ROLE learner SET work_mem = 77",
		"SELECT lo_from_bytea(0, 'secret')", "BEGIN; LOCK secret; PREPARE TRANSACTION 'secret'")
	must(0, first.Restart(t.Context())) // it writes every page out
	used := must(os.Stat(first.folder))
	first.Close()

	if left := must(readTree(os.DirFS(first.folder), ".")); !reflect.DeepEqual(left, pool.template.Files) {
		t.Error("the folder differs from the template")
	}
	if left := countFiles(first.folder); left != pool.template.Files.count() {
		t.Errorf("it has %d files, and the template %d", left, pool.template.Files.count())
	}
	next := must(pool.Take(t.Context()))
	defer next.Close()
	if !os.SameFile(used, must(os.Stat(next.folder))) || next.folder == first.folder {
		t.Error("the next sandbox has not got the folder under a new name")
	}
	const traces = "SELECT to_regclass('secret') IS NULL, current_setting('work_mem'), (SELECT count(*) FROM pg_prepared_xacts)"
	if got := string(bytes.Join(runAsLearner(t, next, traces).Rows[0], []byte(" "))); got != "t 4MB 0" {
		t.Errorf("the next learner finds %s", got)
	}
}

func TestAFolderThatMayBeDamagedIsNotUsedAgain(t *testing.T) {
	pool := newPool(t, 0)
	defer pool.Close()
	cleaned := must(pool.Take(t.Context()))
	cleaned.Close()
	must(0, os.Remove(filepath.Join(cleaned.folder, "global/pg_control")))

	killed := must(pool.Take(t.Context()))
	runAsLearner(t, killed, "SELECT 1")
	must(0, killed.server.cmd.Process.Signal(syscall.SIGKILL))
	<-killed.Stopped()
	killed.Close()
	if isFolder(cleaned.folder) || isFolder(killed.folder) {
		t.Errorf("still there: the cleaned folder %v, the killed server's %v", isFolder(cleaned.folder), isFolder(killed.folder))
	}
}

func TestWipingAFolderFollowsNoLink(t *testing.T) {
	folder, outside := t.TempDir(), t.TempDir()
	kept := filepath.Join(outside, "kept")
	must(0, os.WriteFile(kept, []byte("mine"), 0o600))
	must(0, os.Symlink(outside, filepath.Join(folder, "base")))
	must(0, os.Symlink(kept, filepath.Join(folder, "version")))
	empty := tree{Files: map[string]file{}, Folders: map[string]tree{}}
	want := tree{Files: map[string]file{"version": {"18", 8}}, Folders: map[string]tree{"base": empty}}
	must(0, want.writeTo(folder, account{}))
	if got := must(readTree(os.DirFS(folder), ".")); !reflect.DeepEqual(got, want) || string(must(os.ReadFile(kept))) != "mine" {
		t.Errorf("the folder has %v, and the file outside it %q", got, must(os.ReadFile(kept)))
	}
}
