// Package serverlog finds the deadlocks and lock waits in a PostgreSQL server's log, and what their sessions had sent.
// It reads a log once, from a reader that it is given, and keeps a bounded part of it.
package serverlog

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"lockstep/server/format/capture"
)

// Format is a value of log_destination.
type Format string

// The formats.
const (
	Stderr Format = "stderr"
	CSV    Format = "csvlog"
	JSON   Format = "jsonlog"
)

// maxEntryBytes bounds what is read at once.
const maxEntryBytes = 16 << 20

var errLongEntry = errors.New("the entry is too long")

// entry is one message of the server. Its tags are jsonlog's keys.
type entry struct {
	line int
	// Stamp holds the time, perhaps among other things.
	Stamp    string `json:"timestamp"`
	PID      int    `json:"pid"`
	Severity string `json:"error_severity"`
	Message  string `json:"message"`
	Detail   string `json:"detail"`
	Context  string `json:"context"`
	Query    string `json:"statement"`
	// Transaction is the virtual transaction id, if the format has it.
	Transaction string `json:"vxid"`
}

var csvStart = regexp.MustCompile(`^"?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[.\d]* [^,\s]+,("[^"]*"|[^,"]*),("[^"]*"|[^,"]*),"?\d+"?,`)

// FormatOf gives the format of which this line starts an entry, or nothing.
func FormatOf(line string) Format {
	switch prefix, severity, _, isEntry := cutSeverity(line); {
	case strings.HasPrefix(line, "{") && strings.Contains(line, `"error_severity"`):
		return JSON
	case csvStart.MatchString(line):
		return CSV
	case !isEntry || strings.Contains(prefix, "'") || strings.Contains(prefix, "-- ") || strings.Contains(prefix, "/*"):
		// SQL may quote an entry.
	case timestamp.MatchString(prefix), pidIn(prefix) > 0 && strings.Contains(line, severity+":  "):
		return Stderr
	}
	return ""
}

// entries takes what a format's reader finds.
type entries struct {
	take func(*entry)
	// skip is told of a line that is no entry.
	skip func(line int)
	// line is how far the reader has got.
	line int
}

func (to *entries) eachLine(from io.Reader, take func(line []byte) error) error {
	// A bufio.Scanner would search a long line from its start after each read.
	lines := bufio.NewReaderSize(from, 64<<10)
	var line []byte
	for to.line = 1; ; {
		piece, hasMore, err := lines.ReadLine()
		line = append(line, piece...)
		switch {
		case errors.Is(err, io.EOF):
			return take(line)
		case err != nil:
			return err
		case len(line) > maxEntryBytes:
			return errLongEntry
		case hasMore:
			continue
		}
		if err := take(line); err != nil {
			return err
		}
		line, to.line = line[:0], to.line+1
	}
}

func (to *entries) readJSON(from io.Reader) error {
	return to.eachLine(from, func(line []byte) error {
		if e := (entry{line: to.line}); json.Unmarshal(line, &e) == nil {
			to.take(&e)
		} else if strings.TrimSpace(string(line)) != "" && !capture.IsFileHeading(string(line)) {
			to.skip(to.line)
		}
		return nil
	})
}

// The columns of csvlog. Later versions only add to the end.
const (
	csvTime        = 0
	csvPID         = 3
	csvTransaction = 9
	csvSeverity    = 11
	csvMessage     = 13
	csvDetail      = 14
	csvContext     = 18
	csvQuery       = 19
)

func (to *entries) readCSV(from io.Reader) error {
	// The limit is renewed for each record, so that a quote that is never closed cannot take in the whole file.
	limited := &io.LimitedReader{R: from}
	records := csv.NewReader(limited)
	records.FieldsPerRecord, records.ReuseRecord = -1, true
	for {
		limited.N = maxEntryBytes
		record, err := records.Read()
		malformed, isMalformed := errors.AsType[*csv.ParseError](err)
		switch {
		case limited.N == 0:
			return errLongEntry
		case isMalformed:
			to.skip(malformed.StartLine)
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		to.line, _ = records.FieldPos(0)
		if len(record) <= csvQuery {
			if !capture.IsFileHeading(record[0]) {
				to.skip(to.line)
			}
			continue
		}
		pid, _ := strconv.Atoi(record[csvPID])
		to.take(&entry{
			line: to.line, Stamp: record[csvTime], PID: pid, Severity: record[csvSeverity], Message: record[csvMessage],
			Detail: record[csvDetail], Context: record[csvContext], Query: record[csvQuery], Transaction: record[csvTransaction],
		})
	}
}
