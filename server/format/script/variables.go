package script

import (
	"regexp"
	"strconv"
	"strings"
)

// Variables are one session's psql variables.
type Variables map[string]string

// Fill replaces :name, :'name', :"name" and :{?name} outside quotes and comments, in SQL of our own or to be analysed.
// A variable that is not set stays as it was written.
func (v Variables) Fill(sql string) string {
	var buffer Buffer
	buffer.Add(sql, v)
	return string(buffer.text)
}

// Bytes is the size of all names and values.
func (v Variables) Bytes() (total int) {
	for name, value := range v {
		total += len(name) + len(value)
	}
	return total
}

// reference gives the text for the variable whose colon is text[start], and where it ends.
func (v Variables) reference(text string, start int) (string, int) {
	enclosed := func(opening, closing string) (name string, end int, found bool) {
		if !strings.HasPrefix(text[start+1:], opening) {
			return "", 0, false
		}
		from := start + 1 + len(opening)
		to := nameEnd(text, from)
		return text[from:to], to + len(closing), to > from && strings.HasPrefix(text[to:], closing)
	}
	if name, end, found := enclosed("{?", "}"); found {
		_, isSet := v[name]
		return strings.ToUpper(strconv.FormatBool(isSet)), end
	}
	for _, mark := range []string{"", "'", `"`} {
		name, end, found := enclosed(mark, mark)
		value, isSet := v[name]
		switch {
		case !found:
			continue
		case !isSet:
			return text[start:end], end
		case mark == "":
			return value, end
		}
		value = mark + strings.ReplaceAll(value, mark, mark+mark) + mark
		if mark == "'" && strings.Contains(value, `\`) {
			value = " E" + strings.ReplaceAll(value, `\`, `\\`)
		}
		return value, end
	}
	return ":", start + 1
}

// Arguments splits a command's arguments, with quotes and variables as psql reads them.
func (v Variables) Arguments(text string) []string {
	var args []string
	for at := 0; at < len(text); {
		if isBlank(text[at]) {
			at++
			continue
		}
		var arg strings.Builder
		for at < len(text) && !isBlank(text[at]) {
			piece, end := text[at:at+1], at+1
			switch text[at] {
			case ':':
				piece, end = v.reference(text, at)
			case '"':
				end = quote(text, at, false).end
				piece = text[at:end]
			case '\'':
				end = quote(text, at, true).end
				piece = unescape(strings.TrimSuffix(text[at+1:end], "'"))
			}
			arg.WriteString(piece)
			at = end
		}
		value, _, _ := strings.Cut(arg.String(), "\x00") // psql's strings end there
		args = append(args, value)
	}
	return args
}

var escape = regexp.MustCompile(`(?s)''|\\(?:[0-7]{1,3}|x[0-9A-Fa-f]{1,2}|.)`)

// unescape reads what stands in single quotes. An octal or a hexadecimal escape is one byte.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(written string) string {
		digits, base := written[1:], 8
		if digits[0] == 'x' {
			digits, base = digits[1:], 16
		}
		if code, err := strconv.ParseUint(digits, base, 16); err == nil {
			return string([]byte{byte(code)})
		}
		if at := strings.IndexByte("ntbrf", written[1]); at >= 0 {
			return "\n\t\b\r\f"[at : at+1]
		}
		return written[1:]
	})
}

// IsVariableName reports whether psql accepts name for a variable.
func IsVariableName(name string) bool { return name != "" && nameEnd(name, 0) == len(name) }

// ParseCondition reads the condition of an \if as psql does: any unambiguous start of a boolean.
func ParseCondition(text string) (value, ok bool) {
	text = strings.ToLower(text)
	starts := func(word string) bool { return strings.HasPrefix(word, text) }
	switch {
	case text == "":
		return false, false
	case starts("true"), starts("yes"), text == "on", text == "1":
		return true, true
	case starts("false"), starts("no"), text == "of", text == "off", text == "0":
		return false, true
	}
	return false, false
}
