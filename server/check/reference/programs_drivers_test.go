//go:build drivers

package main

import (
	"os"
	"path/filepath"
	"testing"
)

// make test-drivers installs these languages' drivers and linters.
func init() {
	languages["python"] = func(t *testing.T, source string) []string {
		file, tools := save(t, "program.py", source), root+".tools/python/bin/"
		mustRun(t, tools+"ruff", "check", "--no-cache", "--config", root+"drivers/ruff.toml", file)
		mustRun(t, tools+"ruff", "format", "--no-cache", "--check", "--line-length=88", file)
		mustRun(t, tools+"mypy", "--strict", "--cache-dir", root+".tools/mypy", file)
		return []string{tools + "python", file}
	}
	languages["js"] = func(t *testing.T, source string) []string {
		file := save(t, "program.mjs", source)
		mustRun(t, root+"web/node_modules/.bin/biome", "check", "--error-on-warnings", "--indent-style=space", "--line-width=88", file)
		if err := os.Symlink(must(filepath.Abs(root+"drivers/node_modules")), filepath.Join(filepath.Dir(file), "node_modules")); err != nil {
			t.Fatal(err)
		}
		return []string{"node", file}
	}
}
