package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"lockstep/server/format/script"
)

const oneStep = "\n```sql lockstep\nA> SELECT 1;\n```\n"

// parseSetup reads docs/a.md, whose setup starts on line 2.
func parseSetup(setup string, files map[string]string) (*File, *Error) {
	reach := fstest.MapFS{}
	for name, text := range files {
		reach[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return ParseIn(Folder{Reach: reach, Dir: "docs"}, []byte(Fenced("sql lockstep setup", setup)+oneStep))
}

// whatRuns leaves out where each statement stands. A ~ marks one of a dump.
func whatRuns(s *Scenario) string {
	var all []string
	for _, query := range s.Setup {
		text := query.Complete()
		if inputs, _ := script.Split(text); query.Rows == nil && len(inputs) > 0 {
			text = inputs[0].Actions[0].SQL // less a comment after it
		}
		all = append(all, map[bool]string{true: "~"}[query.IsDumped]+text)
	}
	return strings.Join(all, " ")
}

// checkRoundTrip holds both ways of putting the SQL in to what the file itself runs.
func checkRoundTrip(t *testing.T, file *File) {
	t.Helper()
	for _, text := range []string{file.Standalone(), file.Scenarios[0].SetupBlock() + oneStep} {
		again, fault := Parse([]byte(text))
		if fault != nil || whatRuns(again.Scenarios[0]) != whatRuns(file.Scenarios[0]) {
			t.Fatalf("%q is read otherwise (%v) from\n%s", whatRuns(file.Scenarios[0]), fault, text)
		}
	}
}

func TestWhatASetupRuns(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("COPY t FROM stdin;\r\né\r\n\\.\r\n")
	files := map[string]string{
		"docs/a.sql": "near;", "a.sql": "far;", "db/all.sql": "\\set ON_ERROR_STOP on\n\\echo hello\n\\ir a.sql\n\\i a.sql\n\\i b.sql",
		"db/a.sql": "db -- no semicolon", "db/b.sql": "\ufeffb;\r\n", "docs/it's here.sql": "quoted;", "wide.sql": utf16,
		"goose.sql":  "-- +goose Up\n-- +goose StatementBegin\nup '\n-- +goose Down\n';\n-- +goose StatementEnd\n\n-- +goose Down\ndown';",
		"dbmate.sql": "-- migrate:down\ndown;\n-- migrate:up\nup\n\n-- migrate:down\ndown;",
		"dump.sql":   "SET a = 0;\n" + emptiesPath + "\ndumped;",
	}
	for setup, want := range map[string]string{
		`\i a.sql`:            "near;",
		`\ir ../a.sql`:        "far;",
		`\include db/all.sql`: "db; near; b;",
		"one; \\i a.sql;\n/* /* */ */ \\i db/b.sql -- why\ntwo": "one; near; b; two;",
		`\i 'it''s here.sql'`:                  "quoted;",
		`\i wide.sql`:                          "COPY t FROM stdin;\né\n\\.",
		`\i goose.sql`:                         "up '\n-- +goose Down\n';",
		`\i dbmate.sql`:                        "up;",
		"up;\n-- +goose Down\ndown;":           "up; down;",
		"SET b = 0;\n\\i dump.sql\nmine;":      "SET b = 0; ~SET a = 0; ~" + emptiesPath + " ~dumped; mine;",
		"\\restrict k\ndumped;\n\\i a.sql\nx;": "~dumped; near; x;",
		"copy t from STDIN (format csv); -- rows\n'\n```\n\\.\nCOPY u FROM stdin;\n\\.": "copy t from STDIN (format csv);\n'\n```\n\\. COPY u FROM stdin;\n\\.",
		"\\restrict k\nDROP DATABASE \"A b\";\nCREATE DATABASE \"A b\" WITH TEMPLATE = template0;\nALTER DATABASE \"A b\" OWNER TO x;\n" +
			"\\unrestrict k\n\\encoding SQL_ASCII\n\\connect -reuse-previous=on \"dbname='A b'\"\n\\restrict k\ndumped;": "~dumped;",
	} {
		file, fault := parseSetup(setup, files)
		if fault != nil {
			t.Errorf("%q: %v", setup, fault)
			continue
		}
		if got := whatRuns(file.Scenarios[0]); got != want {
			t.Errorf("%q runs %q, want %q", setup, got, want)
		}
		if hasDown := strings.Contains(setup, "goose") || strings.Contains(setup, "dbmate"); hasDown != strings.Contains(fmt.Sprint(file.Scenarios[0].PassedOver), "down") {
			t.Errorf("%q passes over %q", setup, file.Scenarios[0].PassedOver.Lines())
		}
		checkRoundTrip(t, file)
	}
}

func TestMigrationsRunAsTheirToolsRunThem(t *testing.T) {
	for _, c := range []struct{ pattern, run, passed string }{
		{"m/*.sql", "1_a.up.sql 2_b.up.sql 7_scale_down.sql 10_c.up.sql", "1_a.down.sql 10_c.down.sql"},
		{"m", "001.do.sql 2_x_up.sql 20240101120000_late.sql", "001.undo.sql 2_x_down.sql 3_data.go README.md"},
		{"m/", "V1__a.sql V1.1__b.sql V1_2__c.sql V1.10__d.sql V2__e.sql V10__f.sql R__views.sql", "U2__e.sql"},
		{"m/*/*.sql", "2_a/up.sql 2_a_b/up.sql 10_b/up.sql", "2_a/down.sql down/1.sql"},
		{"m/*.ddl", "t2.ddl t10.ddl", ""},
	} {
		files := map[string]string{"m/.#1_editor.sql": "hidden;"}
		for name := range strings.FieldsSeq(c.run + " " + c.passed) {
			files["m/"+name] = "SELECT 1;"
		}
		file, fault := parseSetup(`\i `+c.pattern, files)
		if fault != nil {
			t.Fatal(fault)
		}
		if got := strings.ReplaceAll(strings.Join(file.Included, " "), "m/", ""); got != c.run {
			t.Errorf("%s runs %s, want %s", c.pattern, got, c.run)
		}
		for name := range strings.FieldsSeq(c.passed) {
			if listed := file.Scenarios[0].PassedOver.Lines(); !strings.Contains(fmt.Sprint(listed), "m/"+name) {
				t.Errorf("%s is not in %q", name, listed)
			}
		}
	}
}

func TestWhatASetupRefuses(t *testing.T) {
	files := map[string]string{
		"a.sql": "\n\\i b.sql", "b.sql": "\\i a.sql", "open.sql": "one;\n\nSELECT 'x", "latin.sql": "one;\n\xe9", "shop.dump": "PGDMP\x01",
		"m/1.down.sql": "", ".env": "", "half.sql": strings.Repeat(" ", MaxIncludedBytes/2+1), "empty.sql": "",
		"hundred.sql": strings.Repeat("\\i empty.sql\n", 100), "shell.sql": `\! ls`,
	}
	for setup, want := range map[string]string{
		`\i a.sql`:                              "2: b.sql:1: a.sql includes itself (a.sql > b.sql > a.sql)",
		"one;\n\\i open.sql":                    "3: open.sql:3: the quote ' is never closed",
		`\i latin.sql`:                          "2: latin.sql:2: this line is not UTF-8",
		`\i shop.dump`:                          "2: shop.dump is an archive of pg_dump",
		`\i missing.sql`:                        "2: there is no missing.sql beside this file, or in a folder above it",
		`\ir a.sql`:                             "2: there is no a.sql beside this file; mend the path",
		`\i none/*.sql`:                         "2: none/*.sql matches no file",
		`\i m/*.sql`:                            "2: m/*.sql has no .sql file to run",
		`\i m/**/*.sql`:                         "2: a pattern has no **",
		`\i m/[1.sql`:                           "2: m/[1.sql is no pattern",
		`\i ../../a.sql`:                        "2: ../../a.sql is out of reach",
		`\i /a.sql`:                             "2: /a.sql is no relative path",
		`\i ../.env`:                            "2: ../.env is hidden",
		`\i m\1.sql`:                            `2: m\1.sql has a backslash`,
		`\i`:                                    `2: \i takes one file or pattern`,
		`\i a.sql b.sql`:                        `2: \i takes one file or pattern`,
		"\\i half.sql\n\\i half.sql":            "3: with half.sql, this file's setups include more than 8 MiB",
		strings.Repeat("\\i hundred.sql\n", 51): "51: hundred.sql:51: this file's setups include more than 5000 files",
		"SELECT\n\\i a.sql":                     "3: a command stands inside a statement",
		`\i shell.sql`:                          `2: shell.sql:1: a setup holds plain SQL, \i and \ir, and cannot run \!`,
		`\set ON_ERROR_STOP off`:                `2: a setup holds plain SQL`,
		`\connect billing`:                      "2: a setup runs in one database",
		"COPY t FROM stdin;\n1\nx;":             "2: the rows of this COPY never end",
	} {
		if _, fault := parseSetup(setup, files); fault == nil || !strings.HasPrefix(fault.Error(), want) {
			t.Errorf("%.60q gave %v, want %s", setup, fault, want)
		}
	}
	if _, fault := Parse([]byte(Fenced("sql lockstep setup", `\i a.sql`))); fault == nil || !strings.Contains(fault.Message, "not in text from a browser") {
		t.Errorf("text that is no file gave %v", fault)
	}
}

func TestRowsSurviveInAListAndAQuote(t *testing.T) {
	folder := Folder{Reach: fstest.MapFS{"a.sql": {Data: []byte("COPY t FROM stdin;\n\ta\n  b\t\n\n````\n\\.")}}, Dir: "."}
	for _, text := range []string{"- ```lockstep setup\n  \\i a.sql\n  ```\n", "> ```lockstep setup\n> \\i a.sql\n> ```\n", "1. > ~~~lockstep setup\n   > \\i a.sql\n   > ~~~\n"} {
		file, fault := ParseIn(folder, []byte(text+oneStep))
		if fault != nil {
			t.Fatal(fault)
		}
		checkRoundTrip(t, file)
	}
}

func TestAnIncludedFileCountsAsIfItStoodInTheSetup(t *testing.T) {
	file, _ := parseSetup(`\i a.sql`, map[string]string{"a.sql": "GRANT ALL ON t TO lockstep_worker;"})
	if s := file.Scenarios[0]; len(s.Limited) != 2 || !slices.Contains(s.SQL(), "GRANT ALL ON t TO lockstep_worker;") {
		t.Errorf("%v are limited, and the SQL is %q", s.Limited, s.SQL())
	}
}

func TestACarriageReturnInAValueIsNotChangedInSilence(t *testing.T) {
	for sql, want := range map[string]int{"SELECT 'a\r\nb';\n": 1, "SELECT 'a\r\nb';\r\n": 0} {
		if file, _ := parseSetup(`\i a.sql`, map[string]string{"a.sql": sql}); len(file.Scenarios[0].PassedOver) != want {
			t.Errorf("%q passes over %q", sql, file.Scenarios[0].PassedOver.Lines())
		}
	}
}

// Any included text gives a fault at the \i, or a setup that runs the same once it is put in.
func FuzzInclude(f *testing.F) {
	f.Add("\\restrict k\nSET a = 0;\nCOPY t FROM stdin;\n1\t```\n\\.\n\\unrestrict k\n")
	f.Add("-- +goose Up\nSELECT $$\n$$; \\ir b.sql\n/* x */ up\n-- +goose Down\ndown;")
	f.Add(dumpOpening + "\nCREATE DATABASE a WITH TEMPLATE = template0;\n\\connect a\nALTER DATABASE a SET x TO '$set$';")
	f.Fuzz(func(t *testing.T, sql string) {
		file, fault := parseSetup(`\i a.sql`, map[string]string{"a.sql": sql, "b.sql": "b;"})
		if fault == nil {
			checkRoundTrip(t, file)
		} else if fault.Line != 2 {
			t.Fatal(fault)
		}
	})
}
