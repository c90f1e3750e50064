package main

import (
	"os"
	"path/filepath"
	"testing"
)

const samples = "../../server/check/importer/testdata/"

func TestAnImportedLogVerifies(t *testing.T) {
	file := filepath.Join(t.TempDir(), "imported.md")
	printed := must(command(t, "import", samples+"statements.log", "--setup", samples+"statements-setup.sql").Output())
	must(0, os.WriteFile(file, printed, 0o644))
	expect(t, command(t, "verify", file), 0, "1 passed, 0 failed")
}

func TestWhatImportSaysWithoutAScenario(t *testing.T) {
	log, entry := samples+"statements.log", samples+"deadlock-entry.log"
	expect(t, command(t, "import", entry), 1, "This is a draft", "To get the whole of it next time")
	expect(t, command(t, "import", "--list", entry, log), 0, "2\tline 15 of "+log+", 2026-12-26 09:53:02: deadlock of processes 16756 and 16757")
	expect(t, command(t, "import", log, "--incident", "2"), 2, "there is no incident 2; this log has 1")
	expect(t, command(t, "import", log, "--permutation", "1"), 2, "--permutation is for a spec")
	expect(t, command(t, "import", log, samples+"labelled.sql"), 2, "labelled.sql:1: this script cannot be imported with a log")
	expect(t, command(t, "import", samples+"statements-setup.sql"), 2, "statements-setup.sql:1: this is nothing that can be imported")

	setup := filepath.Join(t.TempDir(), "setup.sql")
	must(0, os.WriteFile(setup, []byte("\n\nSELECT 1 / 0;"), 0o644))
	expect(t, command(t, "import", log, "--setup", setup), 1, setup+":3: setup failed")
}
