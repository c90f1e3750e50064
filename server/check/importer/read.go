// Package importer makes a scenario of what people already have: a psql transcript, a labelled script or a server log.
// It also tells those from an isolation spec, which the package isolation imports.
package importer

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lockstep/server/format/capture"
	"lockstep/server/format/scenario"
	"lockstep/server/format/serverlog"
	"lockstep/server/format/spec"
)

// MaxLogBytes is how much log one import reads. Any other file may be as large as a scenario.
const MaxLogBytes = 1 << 30

// File is one input.
type File struct {
	Name string
	// Size is 0 if it is not known, as of a pipe.
	Size int64
	io.Reader
}

// Source is what some files hold: a spec, a log or a capture.
type Source struct {
	Kind    capture.Kind
	Spec    *spec.Spec
	log     *serverlog.Log
	capture *capture.Capture
}

var (
	specStep    = regexp.MustCompile(`\bstep[ \t][^\n{]{1,200}\s{0,200}\{`)
	specSession = regexp.MustCompile(`(?m)^[ \t]*session[ \t]+\S`)
	specWord    = regexp.MustCompile(`(?m)^\s*(setup|teardown|session|step|permutation)\b`)
	loneEntry   = regexp.MustCompile(`(?m)ERROR: +(40P01: )?deadlock detected.*\n[^-\n]*DETAIL: +Process \d+ waits for`)
)

// KindOf tells what a text is from its start. Plain SQL and Markdown are of no kind.
func KindOf(start []byte) capture.Kind {
	kind, _ := recognize(start)
	return kind
}

func recognize(start []byte) (capture.Kind, serverlog.Format) {
	if _, fault := spec.Parse(start); fault == nil {
		return capture.Spec, ""
	}
	text := capture.Plain(spec.Decode(start))
	// Whichever shows first decides, since each of these can quote the others.
	for line := range strings.SplitSeq(text, "\n") {
		if unindented := strings.TrimLeft(line, " >"); strings.HasPrefix(unindented, "```") || strings.HasPrefix(unindented, "~~~") {
			return "", ""
		}
		if format := serverlog.FormatOf(line); format != "" {
			return capture.Log, format
		}
		if capture.IsPrompt(line) {
			return capture.Transcript, ""
		}
	}
	switch {
	case specSession.MatchString(text) && specStep.MatchString(text):
		return capture.Spec, ""
	case capture.IsScript(text):
		return capture.Script, ""
	case loneEntry.MatchString(text):
		return capture.Log, serverlog.Stderr
	}
	return "", ""
}

// Read reads each file once. Of a log it keeps this incident, from 1, or with 0 the first deadlock.
// The error may be a *capture.Fault or a *spec.Fault, and the source then still has its kind.
func Read(files []File, incident int) (Source, error) {
	source := Source{log: serverlog.New(incident)}
	var windows []capture.Window
	var total int64
	for _, file := range files {
		total += file.Size
	}
	room := &io.LimitedReader{N: MaxLogBytes + 1}
	for i, file := range files {
		place := capture.Place{Line: 1}
		if len(files) > 1 {
			place.File = file.Name
		}
		start, err := io.ReadAll(io.LimitReader(file, scenario.MaxFileBytes+1))
		if err != nil {
			return source, err
		}
		kind, format := recognize(start)
		// A malformed spec is owed the spec's own message.
		isSpec := strings.HasSuffix(file.Name, ".spec") && format == "" && kind != capture.Transcript
		if isSpec || kind == "" && specWord.MatchString(spec.Decode(start)) {
			kind = capture.Spec
		}
		if i > 0 && kind != "" && (kind != source.Kind || kind == capture.Spec || kind == capture.Script) {
			return source, capture.FaultAt(place, "this %s cannot be imported with a %s; "+
				"several files must be the windows of a transcript, or the parts of a log", kind, source.Kind)
		}
		switch source.Kind = kind; kind {
		case "":
			return source, unknown(place, start)
		case capture.Spec:
			var fault *spec.Fault
			if source.Spec, fault = spec.Parse(start); fault != nil {
				return source, fault
			}
		case capture.Log:
			if bytes.Contains(start, []byte("\r")) && !bytes.Contains(start, []byte("\n")) {
				return source, capture.FaultAt(place, "the lines of this log end in CR alone; save it with LF or CRLF")
			}
			if room.R = io.MultiReader(bytes.NewReader(start), file); total <= MaxLogBytes {
				err = source.log.Read(place.File, format, transform.NewReader(room, unicode.BOMOverride(transform.Nop)))
			}
			if total > MaxLogBytes || room.N == 0 {
				return source, capture.FaultAt(place, "the log is larger than 1 GiB; cut out the minutes around the incident")
			} else if err != nil {
				return source, err
			}
		default:
			text, fault := textOf(place, start)
			if fault != nil {
				return source, fault
			}
			windows = append(windows, capture.Window{Name: file.Name, Text: capture.Plain(text)})
		}
	}
	var fault *capture.Fault
	switch source.Kind {
	case capture.Transcript:
		source.capture, fault = capture.ReadTranscript(windows)
	case capture.Script:
		source.capture, fault = capture.ReadScript(windows[0].Text)
	}
	if fault != nil {
		return source, fault
	}
	return source, nil
}

func unknown(place capture.Place, start []byte) *capture.Fault {
	if bytes.HasPrefix(start, []byte("\x1f\x8b")) {
		return capture.FaultAt(place, "this file is compressed; unpack it with gunzip")
	}
	return capture.FaultAt(place, "this is nothing that can be imported: a psql transcript has prompts such as db=#, "+
		"a script has the labels -- T1 and -- T2, a server log has English entries, and an isolation spec has sessions and steps; "+
		"take one out of any Markdown around it, and give plain SQL as the setup")
}

func textOf(place capture.Place, data []byte) (string, *capture.Fault) {
	if len(data) > scenario.MaxFileBytes {
		return "", capture.FaultAt(place, "the file is larger than 1 MiB; keep only the part that matters")
	}
	text := spec.Decode(data)
	for line := range strings.Lines(text) {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", capture.FaultAt(place, "this line is not UTF-8 text; save the file as UTF-8")
		}
		place.Line++
	}
	return text, nil
}

// List gives what there is to choose from: a spec's permutations or a log's incidents. chosen is the default's number.
func (s Source) List() (listed []string, isWhole bool, chosen int) {
	if s.Kind == capture.Spec {
		listed, isWhole = s.Spec.List()
		return listed, isWhole, 1
	}
	return s.log.List()
}

// Capture gives the steps of a source that is no spec.
func (s Source) Capture() (*capture.Capture, *capture.Fault) {
	if s.Kind == capture.Log {
		return s.log.Capture()
	}
	return s.capture, nil
}
