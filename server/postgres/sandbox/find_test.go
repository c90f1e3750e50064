package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const lacksLibrary = `echo "$0: error while loading shared libraries: libxml2.so.2: cannot open shared object file" >&2; exit 127`

func saysVersion(version string) string { return "echo 'postgres (PostgreSQL) " + version + "'" }

// writePrograms makes an installation that can be chosen, but not run.
func writePrograms(folder, script string) string {
	must(0, os.MkdirAll(folder, 0o700))
	for _, program := range []string{"postgres", "initdb"} {
		must(0, os.WriteFile(filepath.Join(folder, program), []byte("#!/bin/sh\n"+script), 0o700))
	}
	return folder
}

func TestTheNewestUsableInstallationIsChosen(t *testing.T) {
	var folders []string
	for _, version := range []string{"13.9", "16.2 (Debian 16.2-1)", "16.10", "15.30"} {
		folders = append(folders, writePrograms(t.TempDir(), saysVersion(version)))
	}
	var notes strings.Builder
	if found, _ := newest(t.Context(), append(folders, t.TempDir()), account{}, &notes); found.Version != "16.10" || notes.Len() > 0 {
		t.Errorf("chose %+v, and said %q", found, notes.String())
	}
	if _, ok := newest(t.Context(), folders[:1], account{}, &notes); ok || !strings.HasSuffix(notes.String(), "holds PostgreSQL 13.9; use 14 or later\n") {
		t.Errorf("of one that is too old, it said %q", notes.String())
	}
}

func TestAnInstallationThatCannotStartIsNamedWithItsCause(t *testing.T) {
	good := writePrograms(t.TempDir(), saysVersion("15.1"))
	foreign := writePrograms(t.TempDir(), "")
	must(0, os.WriteFile(filepath.Join(foreign, "postgres"), []byte("#!/no/such/loader\n"), 0o700))
	for folder, want := range map[string]string{
		writePrograms(t.TempDir(), lacksLibrary):                                                       "/postgres cannot start: it needs libxml2.so.2; install the package that has this library, or put its folder in LD_LIBRARY_PATH\n",
		writePrograms(t.TempDir(), `case $0 in *initdb) `+lacksLibrary+`; esac; `+saysVersion("18.1")): "/initdb cannot start: it needs libxml2.so.2",
		writePrograms(t.TempDir(), "echo no licence; exit 3"):                                          "/postgres cannot start: exit status 3: \"no licence\"\n",
		foreign: "/postgres cannot start: this system lacks the loader",
	} {
		var notes strings.Builder
		found, _ := newest(t.Context(), []string{folder, good}, account{}, &notes)
		if found.Version != "15.1" || !strings.Contains(notes.String(), filepath.Base(folder)+want) {
			t.Errorf("chose %+v and said %q, want %q", found, notes.String(), want)
		}
	}
}
