package sandbox

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// mirror serves a release on loopback whose programs run this script, and counts the requests.
func mirror(t *testing.T, programPath, script string) (release, *atomic.Int32) {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	program := "#!/bin/sh\n" + script
	err := files.WriteHeader(&tar.Header{Name: programPath, Mode: 0o755, Size: int64(len(program))})
	must(files.Write([]byte(program)))
	if err := errors.Join(err,
		files.WriteHeader(&tar.Header{Name: "pg/bin/postgres", Typeflag: tar.TypeSymlink, Linkname: "program"}),
		files.WriteHeader(&tar.Header{Name: "pg/bin/initdb", Typeflag: tar.TypeLink, Linkname: programPath}),
		files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("/pg.tar.gz", func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		must(w.Write(archive.Bytes()))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return release{name: "pg", url: server.URL + "/pg.tar.gz", sha256: fmt.Sprintf("%x", sha256.Sum256(archive.Bytes()))}, &requests
}

func TestDownloadIsUnpackedOnceAndThenWorksOffline(t *testing.T) {
	r, requests := mirror(t, "pg/bin/program", saysVersion("18.7"))
	// Under root the programs are tried as nobody, who must get to them.
	cache, user := must(os.MkdirTemp("/tmp", "ls-")), must(serverAccount())
	defer os.RemoveAll(cache)
	must(0, os.Chmod(cache, 0o755))
	var progress strings.Builder
	found := must(r.fetch(t.Context(), cache, user, Options{Progress: &progress}))
	if want := (Installation{Bin: filepath.Join(cache, "pg/bin"), Version: "18.7", Major: 18, minor: 7}); found != want {
		t.Errorf("got %+v", found)
	}
	if again := must(r.fetch(t.Context(), cache, user, Options{Offline: true})); again != found || requests.Load() != 1 {
		t.Errorf("got %+v after %d requests", again, requests.Load())
	}
	if !strings.Contains(progress.String(), "Downloading pg") {
		t.Errorf("progress was %q", progress.String())
	}
}

func TestBadDownloadLeavesNothing(t *testing.T) {
	good, _ := mirror(t, "pg/bin/program", saysVersion("18.7"))
	escaping, _ := mirror(t, "../escaped", saysVersion("18.7"))
	needy, _ := mirror(t, "pg/bin/program", lacksLibrary)
	tooNew, _ := mirror(t, "pg/bin/program", `echo "postgres: /lib64/libc.so.6: version \`+"`"+`GLIBC_2.34' not found (required by postgres)"; exit 1`)
	for want, c := range map[string]struct {
		release
		offline bool
	}{
		"--offline forbids a download": {good, true},
		"not the pinned 00":            {release{good.name, good.url, "00"}, false},
		"answered 404 Not Found":       {release{good.name, good.url + "x", good.sha256}, false},
		"cannot be unpacked":           {escaping, false},
		"not kept (it needs libxml2.so.2; install the package that has this library": {needy, false},
		"not kept (it needs glibc 2.34":                                              {tooNew, false},
	} {
		cache := t.TempDir()
		_, err := c.fetch(t.Context(), cache, account{}, Options{Offline: c.offline, Progress: &strings.Builder{}})
		if left := must(os.ReadDir(cache)); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and %v, want %q and nothing", err, left, want)
		}
	}
}

func TestAnEarlierDownloadServesWhereThePinnedOneCannotBeHad(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	pinned, _ := mirror(t, "pg/bin/program", saysVersion("18.7"))
	var notes strings.Builder
	find := func(offline bool) (Installation, error) {
		return findOrFetch(t.Context(), nil, pinned, account{}, Options{Offline: offline, Progress: &notes})
	}
	if _, err := find(true); err == nil || !strings.Contains(err.Error(), "apt-get install postgresql") {
		t.Errorf("with nothing there, got %v", err)
	}
	writePrograms(filepath.Join(cacheFolder(), "postgresql-18.6.0-some-target", "bin"), saysVersion("18.6"))
	if found := must(find(true)); found.Version != "18.6" || !strings.Contains(notes.String(), "earlier download of PostgreSQL 18.6") {
		t.Errorf("offline, got %+v and %q", found, notes.String())
	}
	if found := must(find(false)); found.Version != "18.7" {
		t.Errorf("online, got %+v", found)
	}
}
