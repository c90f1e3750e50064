package wire

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// Numbers and intervals, which pgx writes in another way than PostgreSQL does.

// maxPadding is the most groups of zeros that a numeric may have beyond its digits, since a few bytes can ask for 100,000.
const maxPadding = 25

// numericText is empty for a number with more padding than that.
func numericText(from fields) string {
	count, weight, sign, scale := from.int16(), from.int16(), uint16(from.int16()), from.int16()
	if special := map[uint16]string{0xc000: "NaN", 0xd000: "Infinity", 0xf000: "-Infinity"}[sign]; special != "" {
		return special
	}
	digits := from.take(2 * count)
	if max(weight, scale/4) > count+maxPadding {
		return ""
	}
	// Each group has four decimal digits, and the first stands weight places before the units.
	groups := func(first, last int) string {
		var text []byte
		for i := first; i <= last; i++ {
			group := 0
			if i >= 0 && i < count {
				group = int(digits[2*i])<<8 | int(digits[2*i+1])
			}
			text = fmt.Appendf(text, "%04d", group)
		}
		return string(text)
	}
	text := cmp.Or(strings.TrimLeft(groups(0, weight), "0"), "0")
	if scale > 0 {
		text += "." + groups(weight+1, weight+1+scale/4)[:scale]
	}
	if sign != 0 {
		return "-" + text
	}
	return text
}

func floatText(number float64, bits int, plainBelow float64) string {
	switch size := math.Abs(number); {
	case math.IsInf(number, 0):
		return strings.TrimPrefix(strconv.FormatFloat(number, 'g', -1, bits), "+") + "inity"
	case size != 0 && (size < 1e-4 || size >= plainBelow):
		return strconv.FormatFloat(number, 'e', -1, bits)
	}
	return strconv.FormatFloat(number, 'f', -1, bits)
}

func withoutLastZeros(fraction string) string {
	return strings.TrimSuffix(strings.TrimRight(fraction, "0"), ".")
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
