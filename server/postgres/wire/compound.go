package wire

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// Values that are made of others. Each function here panics if its value is cut short.

// maxDepth bounds how often quotes are doubled.
const maxDepth = 3

// fields is what is left to read of a value.
type fields []byte

func (f *fields) take(size int) []byte {
	taken := (*f)[:size:len(*f)]
	*f = (*f)[size:]
	return taken
}

func (f *fields) int32() int { return int(int32(binary.BigEndian.Uint32(f.take(4)))) }

func (f *fields) int16() int { return int(int16(binary.BigEndian.Uint16(f.take(2)))) }

// The ways to quote an item of an array, and one of a row or a range.
var (
	backslashed = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	doubled     = strings.NewReplacer(`\`, `\\`, `"`, `""`)
)

// item reads a length and a value, and quotes that if it is empty or has one of the marks.
func (v *Values) item(from *fields, oid uint32, null, marks string, escapes *strings.Replacer) string {
	size := from.int32()
	if size < 0 {
		return null
	}
	v.depth++
	text := v.Text(oid, from.take(size))
	v.depth--
	if text == "" || strings.EqualFold(text, null) || strings.ContainsAny(text, marks+",\"\\ \t\n\r\v\f") {
		return `"` + escapes.Replace(text) + `"`
	}
	return text
}

func (v *Values) array(from fields) string {
	const maxDimensions = 6
	dimensions, _, element := from.int32(), from.int32(), uint32(from.int32())
	var lengths []int
	bounds, hasBounds := "", false
	for range min(dimensions, maxDimensions) {
		length, lower := from.int32(), from.int32()
		if length < 1 {
			return "{}"
		}
		lengths, bounds, hasBounds = append(lengths, length), bounds+fmt.Sprintf("[%d:%d]", lower, lower+length-1), hasBounds || lower != 1
	}
	var write func(lengths []int) string
	write = func(lengths []int) string {
		if len(lengths) == 0 {
			return v.item(&from, element, "NULL", "{}", backslashed)
		}
		var items []string
		for range lengths[0] {
			items = append(items, write(lengths[1:]))
		}
		return "{" + strings.Join(items, ",") + "}"
	}
	switch {
	case len(lengths) == 0:
		return "{}"
	case hasBounds:
		return bounds + "=" + write(lengths)
	}
	return write(lengths)
}

func (v *Values) row(from fields) string {
	var items []string
	for range from.int32() {
		items = append(items, v.item(&from, uint32(from.int32()), "", "()", doubled))
	}
	return "(" + strings.Join(items, ",") + ")"
}

func (v *Values) span(from fields, element uint32) string {
	const isEmpty, hasLower, hasUpper, lacksLower, lacksUpper = 1, 2, 4, 8, 16
	flags, opening, lower, upper, closing := from.take(1)[0], "(", "", "", ")"
	if flags&isEmpty != 0 {
		return "empty"
	}
	if flags&lacksLower == 0 {
		lower = v.item(&from, element, "", "()[]", doubled)
	}
	if flags&lacksUpper == 0 {
		upper = v.item(&from, element, "", "()[]", doubled)
	}
	if flags&hasLower != 0 {
		opening = "["
	}
	if flags&hasUpper != 0 {
		closing = "]"
	}
	return opening + lower + "," + upper + closing
}

func (v *Values) spans(from fields, span uint32) string {
	var items []string
	for range from.int32() {
		items = append(items, v.Text(span, from.take(from.int32())))
	}
	return "{" + strings.Join(items, ",") + "}"
}
