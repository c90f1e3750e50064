package wire

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// Arrays and intervals, which pgx writes in another way than PostgreSQL does.

// hasRoomFor reports whether the count at this offset is of no more items than the value could hold.
func hasRoomFor(value []byte, offset int) bool {
	return len(value) >= offset+4 && int(binary.BigEndian.Uint32(value[offset:])) <= len(value)
}

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// array panics if the value is cut short.
func (v *Values) array(element uint32, value []byte) (text string, isDecoded bool) {
	const headerBytes, maxDimensions = 12, 6
	next := func() int {
		number := int32(binary.BigEndian.Uint32(value))
		value = value[4:]
		return int(number)
	}
	dimensions := int(binary.BigEndian.Uint32(value))
	if value = value[headerBytes:len(value):len(value)]; dimensions == 0 || dimensions > maxDimensions {
		return "{}", dimensions == 0
	}
	var lengths []int
	bounds, hasBounds := "", false
	for range dimensions {
		length, lower := next(), next()
		if length < 1 {
			return "{}", length == 0
		}
		lengths, bounds, hasBounds = append(lengths, length), bounds+fmt.Sprintf("[%d:%d]", lower, lower+length-1), hasBounds || lower != 1
	}
	var write func(depth int) string
	write = func(depth int) string {
		if depth < dimensions {
			var items []string
			for range lengths[depth] {
				items = append(items, write(depth+1))
			}
			return "{" + strings.Join(items, ",") + "}"
		}
		size := next()
		if size < 0 {
			return "NULL"
		}
		item := v.Text(element, value[:size])
		if value = value[size:]; item == "" || strings.EqualFold(item, "null") || strings.ContainsAny(item, "{},\"\\ \t\n\r\v\f") {
			return `"` + elementEscapes.Replace(item) + `"`
		}
		return item
	}
	if hasBounds {
		return bounds + "=" + write(0), true
	}
	return write(0), true
}

func intervalText(interval pgtype.Interval) string {
	var parts []string
	// A positive part has a sign only after a negative one.
	sign := ""
	for _, part := range []struct {
		count int32
		unit  string
	}{{interval.Months / 12, "year"}, {interval.Months % 12, "mon"}, {interval.Days, "day"}} {
		if part.count != 1 {
			part.unit += "s"
		}
		if part.count < 0 {
			parts, sign = append(parts, fmt.Sprintf("%d %s", part.count, part.unit)), "+"
		} else if part.count > 0 {
			parts, sign = append(parts, fmt.Sprintf("%s%d %s", sign, part.count, part.unit)), ""
		}
	}
	micros := interval.Microseconds
	if micros < 0 {
		micros, sign = -micros, "-"
	}
	if seconds := micros / 1e6; micros != 0 || len(parts) == 0 {
		parts = append(parts, withoutLastZeros(fmt.Sprintf("%s%02d:%02d:%02d.%06d", sign, seconds/3600, seconds/60%60, seconds%60, micros%1e6)))
	}
	return strings.Join(parts, " ")
}
