package scenario

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// Any bytes give a file or a fault with a line that exists, and line ends make no difference.
func FuzzParse(f *testing.F) {
	seeds, _ := filepath.Glob("../../testdata/*/*.md")
	cases, _ := filepath.Glob("../../testdata/cases/*/*.md")
	for _, path := range append(seeds, cases...) {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text := string(data)
		file, fault := Parse(data)
		if (file == nil) == (fault == nil) || fault != nil && (fault.Line < 1 || fault.Line > 2+strings.Count(text, "\n")+strings.Count(text, "\r")) {
			t.Fatalf("got %v and %v", file, fault)
		}
		if strings.ContainsAny(text, "\r\x00") || strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
			return
		}
		if _, again := Parse([]byte(strings.ReplaceAll(text, "\n", "\r\n"))); (again == nil) != (fault == nil) || again != nil && !reflect.DeepEqual(again, fault) {
			t.Fatalf("with LF %v, with CRLF %v", fault, again)
		}
	})
}
