package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestInitWritesAnExampleThatVerifiesAndNeedsNoUpdate(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "my docs")
	path := filepath.Join(folder, "first-example.md")
	expect(t, command(t, "init", folder), 0, "lockstep verify '"+path+"'\n")
	expect(t, command(t, "verify", folder, "--update"), 0, "1 passed, 0 failed")
	if updated := must(os.ReadFile(path)); string(updated) != string(firstExample) {
		t.Errorf("--update changed it:\n%s", updated)
	}
}

func TestInitReplacesNothing(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "first-example.md")
	must(0, os.WriteFile(path, []byte("mine"), 0o644))
	here := command(t, "init")
	here.Dir = folder
	expect(t, here, 2, "first-example.md exists already")
	if now := string(must(os.ReadFile(path))); now != "mine" {
		t.Errorf("the file now holds %q", now)
	}
}
