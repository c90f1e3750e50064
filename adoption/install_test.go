//go:build adoption

package adoption

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"
)

const (
	tag      = "v1.2.3"
	platform = runtime.GOOS + "-" + runtime.GOARCH
)

// published is the folder of what the release workflow gives to gh, for this platform alone.
var published = sync.OnceValue(func() string {
	var workflow struct {
		Jobs struct{ Archives struct{ Steps []step } }
	}
	must(0, yaml.Unmarshal([]byte(read("../.github/workflows/release.yml")), &workflow))
	checkout, tools, assets := newFolder(), newFolder(), newFolder()
	shell{}.output("git", "clone", "-q", source, checkout)
	const gh = `#!/bin/sh
[ "$1 $2 $3 $GH_TOKEN" = "release create ` + tag + ` token" ] || exit 1
shift 3
for argument; do case $argument in --*) ;; *) cp "$argument" "$ASSETS" || exit 1 ;; esac; done
`
	must(0, os.WriteFile(filepath.Join(tools, "gh"), []byte(gh), 0o755))
	r := &runner{
		shell:    shell{dir: checkout}.with("GITHUB_REF_NAME="+tag, "PLATFORMS="+platform, "ASSETS="+assets, "PATH="+tools+":"+os.Getenv("PATH")),
		values:   map[string]string{"github.token": "token"},
		standIns: map[string]func(map[string]string) map[string]string{"actions/checkout": alreadyDone, "actions/setup-go": alreadyDone},
	}
	if got := r.play(workflow.Jobs.Archives.Steps); got.status != 0 {
		panic("the release workflow failed:\n" + got.output)
	}
	must(0, os.RemoveAll(checkout))
	return assets
})

// released is the binary of the archive, unpacked by an ordinary user as the docs say.
var released = sync.OnceValue(func() string {
	user := asUser(nobody)
	must(0, os.CopyFS(user.dir, os.DirFS(published())))
	user.output("sh", "-ec", strings.NewReplacer("TAG", tag, "linux-amd64", platform).Replace(blockOfDocs("tar -xzf")))
	return filepath.Join(user.dir, ".local", "bin", "lockstep")
})

func TestFromAnArchive(t *testing.T) {
	shell{}.run(released(), "--version").expect(t, 0, "lockstep "+tag+"\n")
	takeFirstSteps(t, released())
}

func TestFromAClone(t *testing.T) {
	folder, bin := newFolder(), newFolder()
	script := strings.Replace(blockOfDocs("git clone https"), "https://github.com/OWNER/lockstep", "file://"+source+" lockstep", 1)
	// Some machines turn off what Go reads from Git, and the command in the docs must do even there.
	shell{dir: folder}.with("GOBIN="+bin, "GOFLAGS=-trimpath -buildvcs=false").run("sh", "-ec", script).expect(t, 0)
	must(0, os.RemoveAll(folder))
	lockstep := filepath.Join(bin, "lockstep")
	shell{}.run(lockstep, "--version").expect(t, 0, shell{dir: source}.output("git", "rev-parse", "--short=12", "HEAD"))
	takeFirstSteps(t, lockstep)
}

func takeFirstSteps(t *testing.T, lockstep string) {
	user := asUser(nobody)
	if user.output("id", "-u") == "0" {
		t.Fatal("the user is root")
	}
	user.run(lockstep, "init", "docs").expect(t, 0, "docs/first-example.md")
	user.run(lockstep, "verify", "docs").expect(t, 0, "1 passed, 0 failed")
	user.run(lockstep, "render", "docs/first-example.md", "--out", "first.svg").expect(t, 0)
	var picture struct {
		XMLName xml.Name `xml:"svg"`
		Title   string   `xml:"title"`
		Inside  string   `xml:",innerxml"`
	}
	err := xml.Unmarshal([]byte(read(filepath.Join(user.dir, "first.svg"))), &picture)
	if err != nil || picture.Title == "" || !strings.Contains(picture.Inside, "waits") {
		t.Errorf("the picture is %+v (%v)", picture, err)
	}
	serve(t, user, lockstep).takeTheTour()
}
