package wire

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

func TestABinaryValueIsWrittenAsPostgreSQLWritesIt(t *testing.T) {
	config, err := sandboxtest.Take(t).SessionConfig(sandbox.Database, "A")
	if err != nil {
		t.Fatal(err)
	}
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if err := conn.Exec(t.Context(), "CREATE TYPE mood AS ENUM ('ok'); SET TimeZone = 'Asia/Kolkata'").Close(); err != nil {
		t.Fatal(err)
	}
	values := NewValues()
	values.setZone("Asia/Kolkata")
	for _, expression := range []string{
		"true", "-1::int2", "2147483647", "-9223372036854775807", "'é'::text", "'a'::char(3)", "'x'::name", "'x'::\"char\"", "'ok'::mood", "42::oid",
		"pg_advisory_lock(1)", "1.50", "0.00", "-0.001", "1e30::numeric", "100::numeric(10, 2)", "'NaN'::numeric", "'Infinity'::numeric",
		"0.1::float4", "1234567::float4", "1e15::float8", "123456789012345::float8", "0.00001::float8", "0::float8", "'-Infinity'::float8",
		"'Infinity'::float4", "'NaN'::float8", `'\x00ff'::bytea`, "''::bytea", "'2024-02-29'::date", "'infinity'::date", "'10:00'::time",
		"'10:00:01.5'::time", "'2024-02-29 10:00:00.25'::timestamp", "'2024-02-29 10:00Z'::timestamptz", "'-infinity'::timestamptz",
		"'0'::interval", "'1 day'::interval", "'90 minutes'::interval", "'1 year 2 mons -3 days 00:00:04.5'::interval", "'-1 mon -1 hour'::interval",
		"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", `'{"b": 1,  "a": [1.50]}'::json`, `'{"b": 1, "a": null}'::jsonb`,
		"'10.0.0.1'::inet", "'10.0.0.1/8'::inet", "'10.0.0.0/8'::cidr", "B'101'", "'(1,2)'::tid", "'(1,2.5)'::point", "'08:00:2b:01:02:03'::macaddr",
		"'{}'::int[]", "ARRAY[[1, NULL], [3, 4]]", "'[0:1]={1,2}'::int[]", `ARRAY['a b', '', 'null', 'x"\', 'plain']`, "ARRAY[1.0, 2]", "ARRAY[true]",
		"ARRAY['2024-01-01 00:00Z'::timestamptz]", "int4range(1, 5)", "'empty'::int8range", "numrange(1.50, NULL)",
		"tstzrange('2024-01-01 00:00Z', '2024-01-02 00:00Z', '[]')", "daterange('2024-01-01', '2024-02-01')", "int4multirange(int4range(1, 2), int4range(5, 7))",
		"ROW(1, 'a b', NULL, true)", "'12'::xid", "0.000012345", "12345678.9", "10000", "ROW(ARRAY['a b'], ROW('x\"'))",
	} {
		result := conn.ExecParams(t.Context(), "SELECT v, v FROM (SELECT "+expression+") t (v)", nil, nil, nil, []int16{0, 1}).Read()
		if result.Err != nil {
			t.Fatal(expression, result.Err)
		}
		if got, want := values.Text(result.FieldDescriptions[1].DataTypeOID, result.Rows[0][1]), string(result.Rows[0][0]); got != want {
			t.Errorf("%s is %q, want %q", expression, got, want)
		}
	}
}

// A client may bind any bytes to any type.
func FuzzText(f *testing.F) {
	for _, oid := range []uint32{pgtype.Int4ArrayOID, pgtype.NumericOID, pgtype.RecordOID, pgtype.Int4multirangeOID, pgtype.PolygonOID, pgtype.PathOID} {
		f.Add(uint16(oid), []byte("\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x17\x7f\xff\xff\xff\x00\x00\x00\x01"))
		f.Add(uint16(oid), []byte("\x00\x01\x7f\xff\x00\x00\x3f\xff\x00\x01"))
		f.Add(uint16(oid), []byte("\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff"))
	}
	f.Fuzz(func(t *testing.T, oid uint16, value []byte) {
		if text := NewValues().Text(uint32(oid), value); len(text) > 300+50*len(value) {
			t.Errorf("%d bytes of type %d give %d of text", len(value), oid, len(text))
		}
	})
}
