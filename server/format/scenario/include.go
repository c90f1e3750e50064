package scenario

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// Limits of what the setups of one Markdown file include, counted each time that a file is read.
const (
	MaxIncludedBytes = 8 << 20
	maxIncludedFiles = 5000
	maxIncludeDepth  = 16
)

// Folder is where a file's \i and \ir look. The zero Folder is for text that is no file, and refuses them.
type Folder struct {
	// Reach holds all that may be read. It must itself refuse a symbolic link that leads out.
	Reach fs.FS
	// Dir is the Markdown file's folder in Reach.
	Dir string
}

// includer reads the files of one Markdown file's setups.
type includer struct {
	Folder
	// open are the files that are being read, the outermost first.
	open         []string
	names        []string
	bytes, reads int
	sum          hash.Hash
	blocks       []includingBlock
}

func newIncluder(folder Folder) *includer { return &includer{Folder: folder, sum: sha256.New()} }

// include reads the files that a \i names, and then goes past its line, which has this length.
func (r *setupReader) include(argument string, isRelative bool, length int) *Error {
	s := r.scenario
	names, err := r.find(argument, isRelative, &s.PassedOver)
	if err != nil {
		return r.fault(err.Error())
	}
	before := len(s.Setup)
	for _, name := range names {
		if fault := r.includeFile(name); fault != nil {
			return fault
		}
	}
	if r.file == "" {
		r.inclusions = append(r.inclusions, inclusion{r.at, r.at + length, slices.Clone(s.Setup[before:]), r.dump.isOpen})
	}
	r.first, r.dump.isOpen = len(s.Setup), false
	r.skip(length)
	return nil
}

func (r *setupReader) includeFile(name string) *Error {
	data, err := r.load(name)
	if err != nil {
		return r.fault(err.Error())
	}
	inner := &setupReader{includer: r.includer, scenario: r.scenario, line: 1, file: name, includedAt: r.here(0).Line}
	text, fault := decode(data)
	if fault == nil {
		fault = checkEncoding(text)
	}
	if fault != nil {
		inner.line = fault.Line
		return inner.fault(fault.Message)
	}
	// pg_dump --inserts writes a value's CR as it is, and the Markdown that the SQL is put into cannot hold one.
	if returns, feeds := bytes.Count(data, []byte("\r")), bytes.Count(data, []byte("\n")); returns > 0 && returns < feeds {
		r.scenario.PassedOver.Add("carriage returns, which are read as line ends inside a quote too", name)
	}
	inner.text, inner.first = text, len(r.scenario.Setup)
	r.open = append(r.open, name)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	return inner.read()
}

func (in *includer) load(name string) ([]byte, error) {
	switch at := slices.Index(in.open, name); {
	case at >= 0:
		return nil, fmt.Errorf(`%s includes itself (%s); remove one \i`, name, strings.Join(append(slices.Clone(in.open[at:]), name), " > "))
	case len(in.open) == maxIncludeDepth:
		return nil, fmt.Errorf("files include each other more than %d deep; include them from the setup itself", maxIncludeDepth)
	case in.reads == maxIncludedFiles:
		return nil, fmt.Errorf("this file's setups include more than %d files; use one dump of the schema", maxIncludedFiles)
	}
	// Opening a pipe would wait for a writer.
	if info, err := fs.Stat(in.Reach, name); err != nil {
		return nil, unreadable(name, err)
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is no ordinary file; name a file of SQL", name)
	}
	file, err := in.Reach.Open(name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(MaxIncludedBytes-in.bytes+1)))
	in.bytes, in.reads = in.bytes+len(data), in.reads+1
	switch {
	case err != nil:
		return nil, unreadable(name, err)
	case bytes.HasPrefix(data, []byte("PGDMP")):
		return nil, fmt.Errorf("%s is an archive of pg_dump; make SQL of it with pg_restore --file", name)
	case in.bytes > MaxIncludedBytes:
		const format = "with %s, this file's setups include more than %d MiB; leave out rows, as pg_dump --schema-only does"
		return nil, fmt.Errorf(format, name, MaxIncludedBytes>>20)
	}
	if !slices.Contains(in.names, name) {
		in.names = append(in.names, name)
	}
	fmt.Fprintf(in.sum, "%q %d %s", name, len(data), data)
	return data, nil
}

const onlyInReach = "a setup reads only under the folder that was given, or in its file's repository"

// unreadable leaves out the path in the error, which a page must not show.
func unreadable(name string, err error) error {
	if cause, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = cause.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return fmt.Errorf("%s cannot be read (%w); %s, and follows only relative links that stay there", name, err, onlyInReach)
}
