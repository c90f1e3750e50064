//go:build adoption

package adoption

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"
)

// actionFolder has the files without their repository, as a runner has.
var actionFolder = sync.OnceValue(func() string {
	folder := filepath.Join(newFolder(), "the action's files")
	shell{dir: source}.output("git", "checkout-index", "--all", "--prefix", folder+"/")
	return folder
})

// runAction runs the steps of action.yml in the shell's folder. cache has a folder for each key.
func runAction(s shell, cache string, inputs map[string]string) outcome {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []step }
	}
	must(0, yaml.Unmarshal([]byte(read("../action.yml")), &action))
	temporary := filepath.Join(newFolder(), "runner's temp")
	r := &runner{
		shell:  s.with("GITHUB_ACTION_PATH="+actionFolder(), "RUNNER_TEMP="+temporary, "GITHUB_PATH="+filepath.Join(newFolder(), "path")),
		values: map[string]string{"runner.temp": temporary, "runner.os": "Linux", "runner.arch": "X64"},
	}
	for name, input := range action.Inputs {
		r.values["inputs."+name] = input.Default
	}
	for name, value := range inputs {
		r.values["inputs."+name] = value
	}
	r.standIns = map[string]func(map[string]string) map[string]string{
		"actions/setup-go": alreadyDone,
		"actions/cache/restore": func(with map[string]string) map[string]string {
			saved := filepath.Join(cache, with["key"])
			_, err := os.Stat(saved)
			if err == nil {
				must(0, os.CopyFS(with["path"], os.DirFS(saved)))
			}
			return map[string]string{"cache-hit": fmt.Sprint(err == nil), "cache-primary-key": with["key"]}
		},
		"actions/cache/save": func(with map[string]string) map[string]string {
			must(0, os.CopyFS(filepath.Join(cache, with["key"]), os.DirFS(with["path"])))
			return map[string]string{}
		},
	}
	return r.play(action.Runs.Steps)
}

func TestTheAction(t *testing.T) {
	const awkward = `-it's "$(touch ran)" *`
	cache, user := newFolder(), asUser(nobody)
	write(filepath.Join(user.dir, "docs", "holds.md"), holds)
	write(filepath.Join(user.dir, awkward, "a b.md"), holds)
	write(filepath.Join(user.dir, "other", "fails.md"), fails)

	// The first job builds, whatever it has set for its own code. Later ones have no Go, so they must use the cache.
	first := shell{dir: user.dir}.with("GOOS=windows", "GOFLAGS=-mod=vendor")
	runAction(first, cache, nil).expect(t, 1, "::error file=other/fails.md,line=", "2 passed, 1 failed")

	t.Run("takes its inputs as data", func(t *testing.T) {
		runAction(user, cache, map[string]string{"paths": "docs\n\n" + awkward + "\n"}).expect(t, 0, "2 passed, 0 failed")
		runAction(user, cache, map[string]string{"flags": "--pg-bin=$(touch ran) x"}).expect(t, 2, "$(touch ran) x has no program")
		if _, err := os.Stat(filepath.Join(user.dir, "ran")); err == nil {
			t.Error("an input was run")
		}
	})
	t.Run("does not pass with nothing to verify", func(t *testing.T) {
		runAction(user, cache, map[string]string{"paths": " \n"}).expect(t, 2, "The input paths is empty")
		runAction(user, cache, map[string]string{"paths": "typo"}).expect(t, 2, "typo: no such file")
	})
	t.Run("on a runner with no PostgreSQL", func(t *testing.T) {
		// The proxy keeps the download on this machine, and refuses it.
		asked := make(chan string, 1)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked <- r.Host
			w.WriteHeader(http.StatusForbidden)
		}))
		defer proxy.Close()
		bare := user.with("LOCKSTEP_PG_BIN=", "LOCKSTEP_OFFLINE=false", "HTTPS_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=").
			inNamespace(t, "--mount", "mount -t tmpfs none /usr/lib/postgresql")
		got := runAction(bare, cache, map[string]string{"paths": "docs"}).expect(t, 2, "the download failed", "apt-get install postgresql")
		if len(asked) == 0 {
			t.Fatal("the proxy was not asked")
		}
		// With the release where a download would have put it, the job passes.
		release, _, _ := strings.Cut(got.output, ".tar.gz")
		home := filepath.Join(user.dir, ".cache", "lockstep", path.Base(release))
		must(0, os.Mkdir(home, 0o755))
		must(0, os.Symlink(copyOfPostgres(), filepath.Join(home, "bin")))
		runAction(bare, cache, map[string]string{"paths": "docs"}).expect(t, 0, "1 passed, 0 failed")
	})
	t.Run("builds again when its source has changed", func(t *testing.T) {
		write(filepath.Join(actionFolder(), "server", "new.go"), "package server\n")
		runAction(user.with("PATH="+withoutGo()), cache, nil).expect(t, 127, "go: command not found")
	})
}

// withoutGo is a PATH of only what the steps need before they build.
func withoutGo() string {
	folder := newFolder()
	shell{}.output("sh", "-c", `for name in bash find sort cut sha256sum; do ln -s "$(command -v $name)" "$0"; done`, folder)
	return folder
}

func TestActionlintFindsNothing(t *testing.T) {
	repository := shell{dir: newFolder()}
	repository.output("git", "init", "-q")
	workflow := func(name, text string) { write(filepath.Join(repository.dir, ".github", "workflows", name), text) }
	write(filepath.Join(repository.dir, "lockstep", "action.yml"), read("../action.yml"))
	workflow("release.yml", read("../.github/workflows/release.yml"))
	// Only of a local action does it know the inputs.
	workflow("docs.yml", strings.Replace(blockOfDocs("uses: OWNER/lockstep"), "OWNER/lockstep@TAG", "./lockstep", 1))

	// It does not look into an action's steps, so they are also given as a workflow's.
	var action struct {
		Inputs map[string]map[string]string
		Runs   struct{ Steps []any }
	}
	must(0, yaml.Unmarshal([]byte(read("../action.yml")), &action))
	for input := range maps.Values(action.Inputs) {
		input["type"] = "string"
	}
	type object = map[string]any
	workflow("steps.yml", string(must(yaml.Marshal(object{
		"on":   object{"workflow_call": object{"inputs": action.Inputs}},
		"jobs": object{"steps": object{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}},
	}))))
	got := repository.run("actionlint", "-verbose").expect(t, 0, "Found 0 errors in 3 files")
	if strings.Contains(got.output, `"shellcheck" was disabled`) {
		t.Errorf("the scripts were not checked:\n%s", got.output)
	}
}
