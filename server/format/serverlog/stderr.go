package serverlog

import (
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"lockstep/server/format/capture"
)

// maxPrefix is how far into a line its severity is looked for.
const maxPrefix = 400

var severities = []string{
	"LOG", "DETAIL", "STATEMENT", "ERROR", "CONTEXT", "HINT", "FATAL", "WARNING", "NOTICE", "INFO", "PANIC", "DEBUG", "QUERY", "LOCATION",
}

var (
	timestamp = regexp.MustCompile(`(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.\d+)?|\b(\d{10})\.(\d{3})\b`)
	// The forms of %p and %c in log_line_prefix, other than [%p].
	namedPID  = regexp.MustCompile(`(?i)\b(?:pid|proc|process)[=: ]\s*(\d+)|\[(\d+)-\d+\]`)
	sessionID = regexp.MustCompile(`\b[0-9a-f]{8}\.([0-9a-f]{1,6})\b`)
	barePID   = regexp.MustCompile(`(?:^|[\s|:,<])(\d{1,7})(?:$|[\s|:,>])`)
	sqlstate  = regexp.MustCompile(`^[0-9A-Z]{2}[0-9P][0-9A-Z]{2}: `)
)

// cutSeverity divides a line that starts an entry, or a field of one. The server puts a tab before any other.
func cutSeverity(line string) (prefix, severity, text string, found bool) {
	if strings.HasPrefix(line, "\t") {
		return "", "", "", false
	}
	for at := 0; at < min(len(line)-1, maxPrefix); at++ {
		if line[at] != ':' || line[at+1] != ' ' {
			continue
		}
		for _, severity := range severities {
			if prefix, found := strings.CutSuffix(line[:at], severity); found {
				return prefix, severity, strings.TrimLeft(line[at+1:], " "), true
			}
		}
	}
	return "", "", "", false
}

// pidIn finds the process in a prefix, or gives 0.
func pidIn(prefix string) int {
	for rest, found := prefix, true; found; {
		_, rest, found = strings.Cut(rest, "[")
		inside, _, _ := strings.Cut(rest, "]")
		if pid, err := strconv.Atoi(strings.TrimSpace(inside)); err == nil {
			return pid
		}
	}
	if match := sessionID.FindStringSubmatch(prefix); match != nil {
		pid, _ := strconv.ParseInt(match[1], 16, 32)
		return int(pid)
	}
	match := namedPID.FindStringSubmatch(prefix)
	if match == nil {
		match = barePID.FindStringSubmatch(timestamp.ReplaceAllString(prefix, ""))
	}
	if match == nil {
		return 0
	}
	pid, _ := strconv.Atoi(strings.Join(match[1:], ""))
	return pid
}

// timeIn gives the time in a stamp, and how much later the true one may be. The zone does not matter within one log.
func timeIn(stamp string) (at time.Time, precision time.Duration) {
	match := timestamp.FindStringSubmatch(stamp)
	switch {
	case match == nil:
		return time.Time{}, 0
	case match[4] != "":
		milliseconds, _ := strconv.ParseInt(match[4]+match[5], 10, 64)
		return time.UnixMilli(milliseconds).UTC(), time.Millisecond
	}
	at, _ = time.Parse(time.DateTime, match[1]+" "+match[2]+match[3])
	if match[3] == "" {
		return at, time.Second
	}
	return at, time.Millisecond
}

func (to *entries) readStderr(from io.Reader) error {
	var (
		current entry
		// field is where text belongs, or nil if it is of no use.
		field *string
		text  []byte
	)
	endField := func() {
		if field != nil {
			*field = string(text)
		}
		field, text = nil, text[:0]
	}
	endEntry := func() {
		if endField(); current.line > 0 {
			to.take(&current)
		}
	}
	err := to.eachLine(from, func(bytes []byte) error {
		line := string(bytes)
		// The server writes no such space of its own, so one outside the statement comes of a copy from a web page.
		if at := strings.Index(line, "\u00a0"); at >= 0 {
			plain := strings.ReplaceAll(line, "\u00a0", " ")
			if prefix, severity, _, found := cutSeverity(plain); found && at <= len(prefix)+len(severity)+len(": ") {
				line = plain
			}
		}
		prefix, severity, rest, found := cutSeverity(line)
		if !found {
			if field != nil && line != "" && !capture.IsFileHeading(line) {
				text = append(append(text, '\n'), strings.TrimPrefix(line, "\t")...)
			}
			if len(text) > maxEntryBytes {
				return errLongEntry
			}
			return nil
		}
		endField()
		switch severity {
		case "DETAIL":
			field = &current.Detail
		case "CONTEXT":
			field = &current.Context
		case "STATEMENT":
			field = &current.Query
		case "HINT", "QUERY", "LOCATION":
		default:
			endEntry()
			current, field = entry{line: to.line, Stamp: prefix, PID: pidIn(prefix), Severity: severity}, &current.Message
			if len(rest) > 5 && rest[5] == ':' {
				rest = rest[len(sqlstate.FindString(rest)):]
			}
		}
		text = append(text, rest...)
		return nil
	})
	endEntry()
	return err
}
