package script

import (
	"fmt"
	"strings"
)

// MaxFilledBytes bounds what variables put into one statement or command, since they can be made of one another.
const MaxFilledBytes = 4 << 20

const maxWarnings = 20

// TooMuchFilled is the error past MaxFilledBytes.
var TooMuchFilled = fmt.Sprintf("the variables here add up to more than %d MiB", MaxFilledBytes>>20)

// Buffer is psql's query buffer: the statement so far, with its variables filled in. The zero value is empty.
type Buffer struct {
	text []byte
	// ends has the offset after each semicolon that came from a variable.
	ends map[int]bool
	// open has the variables whose values are being read.
	open     map[string]bool
	filled   int
	problem  string
	warnings []string
}

// Filled is what a buffer held.
type Filled struct {
	// Statements has several if a variable held a semicolon. The last is empty if no text was left for it.
	Statements []string
	Warnings   []string
	// Problem, unless it is empty, is why nothing is to be sent.
	Problem string
}

// Add appends a piece of a statement. As in psql, the value of :name is read again, for variables and semicolons.
func (b *Buffer) Add(piece string, v Variables) {
	if len(b.open) == 0 && !strings.Contains(piece, ":") {
		b.text = append(b.text, piece...)
		return
	}
	for at := 0; at < len(piece) && b.problem == ""; {
		end := tokenAt(piece, at).end
		switch text, isValue := piece[at:end], len(b.open) > 0; {
		case text == ":":
			end = b.addVariable(piece, at, v)
		case isValue && strings.HasPrefix(piece[at:], `\;`):
			b.text, end = append(b.text, ';'), end+1
		case isValue && text == `\`:
			b.problem = "a variable holds a backslash command, which Lockstep does not run; write the command in the step"
		default:
			if b.text = append(b.text, text...); isValue && text == ";" {
				b.ends[len(b.text)] = true
			}
		}
		at = end
	}
}

func (b *Buffer) addVariable(piece string, colon int, v Variables) (end int) {
	value, end := v.reference(piece, colon)
	name := piece[colon+1 : end]
	_, isSetAndBare := v[name]
	b.filled += len(value)
	switch b.problem = v.refusalToRead(name); {
	case b.filled > MaxFilledBytes:
		b.problem = TooMuchFilled
	case !isSetAndBare:
		b.text = append(b.text, value...)
	case b.open[name]:
		b.text, b.filled = append(b.text, piece[colon:end]...), b.filled-len(value)
		if len(b.warnings) < maxWarnings {
			b.warnings = append(b.warnings, `skipping recursive expansion of variable "`+name+`"`)
		}
	default:
		if b.open == nil {
			b.open, b.ends = map[string]bool{}, map[int]bool{}
		}
		b.open[name] = true
		b.Add(value, v)
		delete(b.open, name)
	}
	return end
}

// Take empties the buffer.
func (b *Buffer) Take() Filled {
	filled, text, start := Filled{Warnings: b.warnings, Problem: b.problem}, string(b.text), 0
	var within nesting
	for at := 0; at < len(text) && len(b.ends) > 0; {
		next := tokenAt(text, at)
		if b.ends[next.end] && within.isTopLevel() {
			filled.Statements, start = append(filled.Statements, strings.TrimSpace(text[start:next.end])), next.end
		}
		if next.kind != space && next.kind != newline && next.kind != comment {
			within.follow(text[at:next.end], next.kind)
		}
		at = next.end
	}
	filled.Statements = append(filled.Statements, strings.TrimSpace(text[start:]))
	*b = Buffer{}
	return filled
}
