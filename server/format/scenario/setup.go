package scenario

import (
	"errors"
	"regexp"
	"strings"

	"lockstep/server/format/script"
)

const notPlainSQL = "this block holds plain SQL; move prompts and commands to a block of steps"

// parseQueries reads a block of plain SQL.
func parseQueries(block fence) ([]Query, *Error) {
	inputs, fault := script.Split(block.body)
	if fault != nil {
		return nil, faultIn(block.body, block.Open+1, fault)
	}
	var queries []Query
	line, counted := block.Open+1, 0
	for _, input := range inputs {
		for _, action := range input.Actions {
			if action.Offset > counted {
				line, counted = lineIn(block.body[counted:], line, action.Offset-counted), action.Offset
			}
			if !isPlain(action) {
				return nil, errorAt(line, notPlainSQL)
			}
			queries = append(queries, Query{Line: line, SQL: action.SQL})
		}
	}
	return queries, nil
}

func isPlain(action script.Action) bool {
	return action.Verb == script.Query && action.SQL != "" && !prompt.MatchString(action.SQL)
}

// setupReader reads a setup block, or one file that it includes, as psql reads a script.
type setupReader struct {
	*includer
	scenario *Scenario
	text     string
	// at is the offset of what comes next, and line is its line.
	at, line int
	// file is empty for the block itself. Otherwise includedAt is the line of the block that leads to the file.
	file       string
	includedAt int
	// first is the index in the setup of this text's first statement since its last \i.
	first int
	dump  dumpState
	// inclusions are those of the block itself.
	inclusions []inclusion
}

func (s *Scenario) addSetup(block fence, files *includer) *Error {
	r := &setupReader{includer: files, scenario: s, text: block.body, line: block.Open + 1}
	fault := r.read()
	if len(r.inclusions) > 0 {
		files.blocks = append(files.blocks, includingBlock{block, r.inclusions})
	}
	return fault
}

// read goes on after a command that it refuses. It cannot tell where a statement with a fault ends.
func (r *setupReader) read() (faults *Error) {
	for r.at < len(r.text) && !faults.isFull() {
		rest := r.text[r.at:]
		switch blank := len(rest) - len(strings.TrimLeft(rest, " \t\n\f\v")); {
		case blank > 0:
			r.skip(blank)
		case strings.HasPrefix(rest, "--") && downMarker.MatchString(firstLine(rest)):
			r.skip(r.passDownSection(rest))
		case strings.HasPrefix(rest, "--"):
			r.dump.seeComment(firstLine(rest))
			r.skip(len(firstLine(rest)))
		case commentLength(rest) > 0:
			r.skip(commentLength(rest))
		case rest[0] == '\\':
			if fault := r.readCommand(firstLine(rest)); fault != nil {
				faults = join(faults, fault)
				r.skip(len(firstLine(rest)))
			}
		default:
			if fault := r.readStatements(rest); fault != nil {
				return join(faults, fault)
			}
		}
	}
	return faults
}

func (r *setupReader) skip(length int) {
	r.line += strings.Count(r.text[r.at:r.at+length], "\n")
	r.at += length
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// commentLength is 0 unless the text starts with a /* comment */ that is closed.
func commentLength(text string) int {
	for at, depth := 0, 0; at < len(text); at++ {
		switch {
		case strings.HasPrefix(text[at:], "/*"):
			at, depth = at+1, depth+1
		case depth == 0:
			return 0
		case strings.HasPrefix(text[at:], "*/"):
			if at, depth = at+1, depth-1; depth == 0 {
				return at + 1
			}
		}
	}
	return 0
}

// here is a query that starts this far ahead.
func (r *setupReader) here(ahead int) Query {
	line := r.line + strings.Count(r.text[r.at:r.at+ahead], "\n")
	if r.file == "" {
		return Query{Line: line}
	}
	return Query{Line: r.includedAt, File: r.file, FileLine: line}
}

func (r *setupReader) fault(message string) *Error { return r.here(0).Fault(0, message) }

// readStatements reads up to the end of the first line on which the SQL is complete, or up to a command on that line.
func (r *setupReader) readStatements(rest string) *Error {
	input, end, fault := script.Scan(rest, nil)
	if fault != nil && strings.HasPrefix(rest[fault.Offset:], `\`) {
		before, beforeEnd, other := script.Scan(rest[:fault.Offset], nil)
		if other != nil || before.Text != before.Complete {
			return r.here(fault.Offset).Fault(0, "a command stands inside a statement; end the statement before it with a semicolon").
				at(rest[fault.Offset:])
		}
		input, end, fault = before, beforeEnd, nil
	}
	if fault == nil && r.file != "" && strings.Contains(rest[:end], "--") {
		input, end, fault = script.Scan(beforeDownSection(rest[:end]), nil)
	}
	if fault != nil {
		return r.here(fault.Offset).Fault(0, fault.Message).at(rest[fault.Offset:])
	}
	var queries []Query
	for _, action := range input.Actions {
		query := r.here(action.Offset)
		if !isPlain(action) {
			return query.Fault(0, notPlainSQL)
		}
		query.SQL = action.SQL
		queries = append(queries, query)
	}
	r.skip(end)
	for _, query := range queries {
		if copiesFromInput(query.SQL) {
			length, err := query.takeRows(r.text[r.at:])
			if err != nil {
				return query.Fault(0, err.Error())
			}
			r.skip(length)
		}
		if fault := r.add(query); fault != nil {
			return fault
		}
	}
	return nil
}

var (
	commandLine = regexp.MustCompile(`^\\([^\s\\;]*)\s*(.*?)[\s;]*$`)
	// changesNothing is what a script tells psql about its output, or about stopping at an error as a setup does anyway.
	changesNothing = regexp.MustCompile(`^\\(?:(?:q?echo|timing|pset)(?:\s[^\\]*)?|encoding\s+(?i:'?(?:utf-?8|sql_ascii)'?)|` +
		`set\s+(?:ON_ERROR_STOP(?:\s+(?i:'?(?:on|1|true|yes)'?))?|(?:QUIET|ECHO|VERBOSITY)\s+\w+))[\s;]*(?:--.*)?$`)
)

func (r *setupReader) readCommand(line string) *Error {
	parts := commandLine.FindStringSubmatch(line)
	var err error
	switch name, argument := parts[1], parts[2]; name {
	case "i", "include", "ir", "include_relative":
		return r.include(argument, name == "ir" || name == "include_relative", len(line))
	case "restrict", "unrestrict":
		r.dump.isOpen = name == "restrict"
	case "connect", "c":
		err = r.dump.connect(argument)
	case ".":
		err = errors.New(`this \. ends no rows; put COPY ... FROM stdin; before them, or remove it`)
	case "copy":
		err = errors.New(`a setup has no \copy; write COPY ... FROM stdin; with its rows under it, and a line of \. after them`)
	default:
		if !changesNothing.MatchString(line) {
			err = errors.New(`a setup holds plain SQL, \i and \ir, and cannot run \` + name + "; remove it, or move it to a block of steps")
		}
	}
	if err != nil {
		return r.fault(err.Error())
	}
	r.skip(len(line))
	return nil
}
