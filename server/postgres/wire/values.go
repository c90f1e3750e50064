package wire

import (
	"bytes"
	"encoding/hex"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"
)

// Values writes binary values as PostgreSQL writes them in text. It belongs to one goroutine.
type Values struct {
	types *pgtype.Map
	zone  *time.Location
	// depth counts the values that the one being read is inside.
	depth int
}

// NewValues gives times in UTC.
func NewValues() *Values { return &Values{types: pgtype.NewMap(), zone: time.UTC} }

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
	if text := v.decode(oid, value); text != "" {
		return text
	}
	if utf8.Valid(value) && !bytes.ContainsFunc(value, func(r rune) bool { return r < '\t' }) {
		return string(value)
	}
	return `\x` + hex.EncodeToString(value)
}

// decode is empty if it cannot read the value.
func (v *Values) decode(oid uint32, value []byte) (text string) {
	known, isKnown := v.types.TypeForOID(oid)
	if !isKnown || v.depth > maxDepth {
		return ""
	}
	// A client's bytes may be anything.
	defer func(depth int) {
		if recover() != nil {
			text, v.depth = "", depth
		}
	}(v.depth)
	switch codec := known.Codec.(type) {
	case *pgtype.ArrayCodec:
		return v.array(value)
	case pgtype.RecordCodec:
		return v.row(value)
	case *pgtype.RangeCodec:
		return v.span(value, codec.ElementType.OID)
	case *pgtype.MultirangeCodec:
		return v.spans(value, codec.ElementType.OID)
	case pgtype.NumericCodec:
		return numericText(value)
	case pgtype.BoolCodec, pgtype.Int2Codec, pgtype.Int4Codec, pgtype.Int8Codec, pgtype.Uint32Codec, pgtype.Uint64Codec,
		pgtype.Float4Codec, pgtype.Float8Codec, pgtype.ByteaCodec, pgtype.UUIDCodec, pgtype.BitsCodec, pgtype.TIDCodec, pgtype.PointCodec,
		pgtype.DateCodec, pgtype.TimeCodec, *pgtype.TimestampCodec, *pgtype.TimestamptzCodec, pgtype.IntervalCodec,
		pgtype.InetCodec, pgtype.MacaddrCodec:
		return v.scalar(known, value)
	}
	return ""
}

func (v *Values) scalar(known *pgtype.Type, value []byte) string {
	decoded, err := known.Codec.DecodeValue(v.types, known.OID, pgtype.BinaryFormatCode, value)
	if err != nil {
		return ""
	}
	switch d := decoded.(type) {
	case float32:
		return floatText(float64(d), 32, 1e6)
	case float64:
		return floatText(d, 64, 1e15)
	case pgtype.Interval:
		return intervalText(d)
	case netip.Prefix:
		if known.OID == pgtype.InetOID && d.IsSingleIP() {
			return d.Addr().String()
		}
	case time.Time:
		if known.OID == pgtype.TimestamptzOID {
			return strings.TrimSuffix(d.In(v.zone).Format("2006-01-02 15:04:05.999999-07:00"), ":00")
		}
	}
	encoded, _ := v.types.Encode(known.OID, pgtype.TextFormatCode, decoded, nil) // it is nil after an error
	if known.OID == pgtype.TimeOID {
		return withoutLastZeros(string(encoded))
	}
	return string(encoded)
}
