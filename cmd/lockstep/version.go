package main

import "runtime/debug"

// release is set by the linker, for make dist and the image.
var release string

// version falls back on what Go read from the checkout.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && release == "" {
		return build.Main.Version
	}
	return release
}
