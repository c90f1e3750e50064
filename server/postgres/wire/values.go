package wire

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"
)

// Values writes binary values as PostgreSQL writes them in text. It belongs to one goroutine.
type Values struct {
	types *pgtype.Map
	zone  *time.Location
}

// NewValues gives times in UTC.
func NewValues() *Values { return &Values{pgtype.NewMap(), time.UTC} }

func (v *Values) setZone(name string) {
	if zone, err := time.LoadLocation(name); err == nil {
		v.zone = zone
	}
}

// TypeName is empty for a type that is not built in.
func (v *Values) TypeName(oid uint32) string {
	known, isKnown := v.types.TypeForOID(oid)
	if !isKnown {
		return ""
	}
	name, isArray := strings.CutPrefix(known.Name, "_")
	if name == "char" || name == "bit" {
		name = `"` + name + `"` // unquoted, they have a length of 1
	}
	if isArray {
		name += "[]"
	}
	return name
}

// Text takes a value of an unknown type for text if it looks so, as an enum does, and else for bytes.
func (v *Values) Text(oid uint32, value []byte) string {
	switch oid {
	case pgtype.JSONBOID:
		return string(value[min(1, len(value)):]) // its version comes first
	case pgtype.JSONOID, pgtype.XMLOID:
		return string(value)
	}
	if text, isDecoded := v.decode(oid, value); isDecoded {
		return text
	}
	if utf8.Valid(value) && !bytes.ContainsFunc(value, func(r rune) bool { return r < '\t' }) {
		return string(value)
	}
	return `\x` + hex.EncodeToString(value)
}

func (v *Values) decode(oid uint32, value []byte) (text string, isDecoded bool) {
	known, isKnown := v.types.TypeForOID(oid)
	if !isKnown {
		return "", false
	}
	// A client's bytes may be anything, and pgx trusts them as a server's.
	defer func() { isDecoded = recover() == nil && isDecoded }()
	if codec, isArray := known.Codec.(*pgtype.ArrayCodec); isArray {
		return v.array(codec.ElementType.OID, value)
	}
	if _, isMultirange := known.Codec.(*pgtype.MultirangeCodec); isMultirange && !hasRoomFor(value, 0) {
		return "", false
	}
	decoded, err := known.Codec.DecodeValue(v.types, oid, pgtype.BinaryFormatCode, value)
	if err != nil {
		return "", false
	}
	switch d := decoded.(type) {
	case float32:
		return floatText(float64(d), 32, 1e6), true
	case float64:
		return floatText(d, 64, 1e15), true
	case pgtype.Interval:
		return intervalText(d), true
	case time.Time:
		if oid == pgtype.TimestamptzOID {
			return strings.TrimSuffix(d.In(v.zone).Format("2006-01-02 15:04:05.999999-07:00"), ":00"), true
		}
	}
	encoded, err := v.types.Encode(oid, pgtype.TextFormatCode, decoded, []byte{})
	if text = string(encoded); oid == pgtype.TimeOID {
		text = withoutLastZeros(text)
	}
	return text, err == nil
}

func withoutLastZeros(fraction string) string {
	return strings.TrimSuffix(strings.TrimRight(fraction, "0"), ".")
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
