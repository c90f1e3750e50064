package main

import (
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"
)

func TestTheVersionNamesTheCommitOrSaysHowToGetIt(t *testing.T) {
	stamp := []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: "0123456789abcdef0123456789abcdef01234567"}}
	for want, build := range map[string]debug.BuildInfo{
		"v0.0.0-20260101000000-0123456789ab+dirty":                       {Main: debug.Module{Version: "v0.0.0-20260101000000-0123456789ab+dirty"}, Settings: stamp},
		"v1.2.3 (commit 0123456789ab)":                                   {Main: debug.Module{Version: "v1.2.3"}, Settings: stamp},
		"(commit unknown: build it in a Git clone, with -buildvcs=true)": {Main: debug.Module{Version: "(devel)"}},
	} {
		if got := versionOf(&build); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEveryReleaseOfTheGoThatTheReadmeNamesWillDo(t *testing.T) {
	read := func(name string) string { return string(must(os.ReadFile("../../" + name))) }
	named := regexp.MustCompile(`Go (1\.\d+)`).FindStringSubmatch(read("README.md"))[1]
	for name, want := range map[string]string{
		"go.mod":                        "\ngo " + named + ".0\n",
		"examples/libraries/go.mod":     "\ngo " + named + ".0\n",
		"Dockerfile":                    "golang:" + named + " ",
		"action.yml":                    "go-version: '" + named + "'",
		".github/workflows/release.yml": "go-version: '" + named + "'",
	} {
		if !strings.Contains(read(name), want) {
			t.Errorf("the README says Go %s, and %s lacks %q", named, name, want)
		}
	}
}
