package main

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker, for make dist and the image.
var release string

func version() string {
	if release != "" {
		return release
	}
	build, _ := debug.ReadBuildInfo()
	return versionOf(build)
}

// versionOf names the commit that Go read from the checkout. Go's own version does so only where the commit has no tag.
func versionOf(build *debug.BuildInfo) string {
	const shortCommit = 12
	for _, setting := range build.Settings {
		if setting.Key != "vcs.revision" {
			continue
		}
		commit := setting.Value[:min(len(setting.Value), shortCommit)]
		if strings.Contains(build.Main.Version, commit) {
			return build.Main.Version
		}
		return build.Main.Version + " (commit " + commit + ")"
	}
	return "(commit unknown: build it in a Git clone, with -buildvcs=true)"
}
