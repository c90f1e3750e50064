package script

import (
	"strconv"
	"strings"
)

// What a driver sends, written as a person would type it.

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\r", `\r`)

// Literal quotes a value. A carriage return is escaped, since a file would lose it.
func Literal(value string) string {
	if strings.Contains(value, "\r") {
		return "E'" + escapes.Replace(value) + "'"
	}
	return "'" + strings.ReplaceAll(value, "'", "''") + "'"
}

// FillParameters puts in place of each $n what valueOf gives, unless that is empty.
func FillParameters(sql string, valueOf func(number int) string) string {
	var out strings.Builder
	copied := 0
	for at := 0; at < len(sql); {
		end := tokenAt(sql, at).end
		if sql[at:end] == "$" {
			end = len(sql) - len(strings.TrimLeft(sql[end:], "0123456789"))
			if number, err := strconv.Atoi(sql[at+1 : end]); err == nil {
				if value := valueOf(number); value != "" {
					out.WriteString(sql[copied:at] + value)
					copied = end
				}
			}
		}
		at = end
	}
	return out.String() + sql[copied:]
}

// StepOf is the step that sends a query as it is, in one message. It has no actions if the query has no statement.
func StepOf(query string) Input {
	var text strings.Builder
	var within nesting
	// The query's statements lie from start to end, and those up to copied are in text.
	start, end, copied, isTypable, isEnded := -1, 0, 0, true, false
	for at := 0; at < len(query); {
		next := tokenAt(query, at)
		token := query[at:next.end]
		switch isBlank := next.kind == space || next.kind == newline || next.kind == comment; {
		case isBlank && next.unclosed == "":
		case token == ";" && within.isTopLevel():
			isEnded = start >= 0
		default:
			if start < 0 {
				start, copied = at, at
			}
			if isEnded {
				text.WriteString(query[copied:end] + ` \; `)
				copied, isEnded = at, false
			}
			end, isTypable = next.end, isTypable && token != `\` && next.unclosed == ""
			within.follow(token, next.kind)
		}
		at = next.end
	}
	if start < 0 {
		return Input{}
	}
	text.WriteString(query[copied:end] + ";")
	written, sql := text.String(), query[start:end]+";"
	if !isTypable || !within.isTopLevel() {
		written = "SELECT " + Literal(query) + ` \gexec`
	}
	written = strings.ToValidUTF8(written, "\uFFFD")
	return Input{Text: written, Complete: written, Actions: []Action{{Verb: Query, SQL: sql, Piece: sql}}}
}
