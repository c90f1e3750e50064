package folder

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lockstep/server/format/scenario"
	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

const (
	pollInterval = 200 * time.Millisecond
	// restFactor keeps a large folder from taking more than a twentieth of a core.
	restFactor = 20
	// settleTime lets an editor finish a save that empties or renames the file first.
	settleTime = 50 * time.Millisecond
	// clockGrain is the coarsest of file systems' clocks. Within it, a second save may leave the same time.
	clockGrain = 2 * time.Second
)

// Stamp changes with the folder's Markdown and the SQL that it includes, and with its images.
type Stamp struct{ Text, Images string }

// Watcher polls. Unlike notifications, that works on container volumes and network file systems,
// follows a file that is replaced by renaming, and runs into no limit on watches.
type Watcher struct {
	dir  string
	base urls.Base
	last *Contents
	// sums spare reading the files that have not been touched.
	sums map[string]sum
	// sought is as in the contents that were last read.
	sought []library.Location
}

type sum struct {
	info fs.FileInfo
	hash [sha256.Size]byte
	// isSettled is true if the file was read too long after its last change for another to go unseen.
	isSettled bool
}

// Watch reads dir, and returns what watches it from that moment.
func Watch(dir string, base urls.Base) (*Watcher, *Contents, error) {
	w := &Watcher{dir: dir, base: base}
	first, stamp, err := w.read(w.scan())
	if err != nil {
		return nil, nil, err
	}
	first.Stamp, w.last = stamp, first
	return w, first, nil
}

// read is given the latest stamp. Only reading tells which files are included, and a stamp must be taken before
// its files are read. So when those are others than before, it scans and reads again.
func (w *Watcher) read(stamp Stamp) (*Contents, Stamp, error) {
	for {
		contents, err := Read(w.dir, w.base)
		if err != nil || slices.Equal(contents.sought, w.sought) {
			return contents, stamp, err
		}
		w.sought = contents.sought
		stamp = w.scan()
	}
}

// Run calls changed after each save, until ctx ends.
func (w *Watcher) Run(ctx context.Context, changed func(*Contents)) {
	seen, lastReadable := w.last.Stamp, w.last
	for rest := pollInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		start := time.Now()
		stamp := w.scan()
		rest = max(pollInterval, restFactor*time.Since(start))
		if stamp != seen {
			seen, rest = stamp, settleTime
			continue
		}
		if stamp == w.last.Stamp {
			continue
		}
		next, stamp, err := w.read(stamp)
		if err == nil {
			lastReadable = next
		} else {
			next = w.unreadable(*lastReadable, err)
		}
		next.Stamp, w.last = stamp, next
		changed(next)
	}
}

// unreadable keeps what was last read, since the folder may only be in the middle of a checkout.
func (w *Watcher) unreadable(kept Contents, err error) *Contents {
	fault := library.Fault{Path: w.dir, Name: filepath.Base(w.dir), Message: err.Error()}
	if at, isOfFile := errors.AsType[*fs.PathError](err); isOfFile {
		fault.Message = at.Err.Error()
		if at.Path != w.dir && at.Path != "." {
			fault.Path, fault.Name = filepath.Join(w.dir, at.Path), at.Path
		}
	}
	fault.Message += "; until it can be read, the pages stay as they were"
	kept.Faults = append(slices.Clip(kept.Faults), fault)
	return &kept
}

// scan puts errors into the stamp, so that their end is a change too.
func (w *Watcher) scan() Stamp {
	text, images, sums := sha256.New(), sha256.New(), map[string]sum{}
	addText := func(path string) {
		found, err := w.sumOf(path)
		if err == nil {
			sums[path] = found
		}
		fmt.Fprintf(text, "%q %x %v\n", path, found.hash, err)
	}
	if info, err := os.Stat(w.dir); err != nil || !info.IsDir() {
		addText(w.dir)
	}
	_ = fs.WalkDir(os.DirFS(w.dir), ".", func(name string, item fs.DirEntry, err error) error {
		switch path := filepath.Join(w.dir, name); {
		case err != nil:
			fmt.Fprintln(text, err)
		case name != "." && library.IsHidden(item.Name()):
			if item.IsDir() {
				return fs.SkipDir
			}
		case item.IsDir():
		case library.IsMarkdown(name):
			addText(path)
		case library.ImageType(name) != "":
			if info, err := os.Stat(path); err == nil {
				fmt.Fprintf(images, "%q %s\n", name, Version(info))
			}
		}
		return nil
	})
	isScanned := map[library.Location]bool{}
	for _, location := range w.sought {
		if isScanned[location] {
			continue
		}
		isScanned[location] = true
		switch info, err := location.Stat(); {
		case err != nil:
			fmt.Fprintln(text, location, err)
		case info.Mode().IsRegular():
			addText(location.Path())
		case info.IsDir():
			fmt.Fprintf(text, "%q %q\n", location, namesIn(location.Path()))
		}
	}
	w.sums = sums
	return Stamp{fmt.Sprintf("%.8x", text.Sum(nil)), fmt.Sprintf("%.8x", images.Sum(nil))}
}

// namesIn lists what a pattern could match in a folder.
func namesIn(dir string) (names []string) {
	items, _ := os.ReadDir(dir) // a folder that cannot be read has no matches
	for _, item := range items {
		if !library.IsHidden(item.Name()) {
			names = append(names, item.Name())
		}
	}
	return names
}

// Version tells one save of a file from another, as far as that can be done without reading it.
func Version(info fs.FileInfo) string {
	return fmt.Sprintf("%x-%x-%x", info.ModTime().UnixNano(), info.Size(), uint32(info.Mode()))
}

func (w *Watcher) sumOf(path string) (sum, error) {
	info, err := os.Stat(path)
	if err != nil {
		return sum{}, err
	}
	if known := w.sums[path]; known.isSettled && os.SameFile(known.info, info) && Version(known.info) == Version(info) {
		return known, nil
	}
	isSettled := time.Since(info.ModTime()) > clockGrain
	text, err := library.ReadFile(os.DirFS(filepath.Dir(path)), filepath.Base(path), scenario.MaxIncludedBytes)
	return sum{info, sha256.Sum256(text), isSettled}, err
}
