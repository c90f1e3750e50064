package transcript

import (
	"strings"
	"testing"

	"lockstep/server/protocol"
)

// What is printed matches itself, whatever a value holds, and any expectation can be compared with it.
func FuzzCompare(f *testing.F) {
	f.Add("a | b", "x\ny+", "...\n n | ...\n-- B resumes")
	f.Fuzz(func(t *testing.T, column, value, expected string) {
		column, value = strings.ToValidUTF8(column, ""), strings.ToValidUTF8(value, "")
		result := protocol.Result{IsTable: true, Columns: []string{column, "n"}, Types: []protocol.ValueType{protocol.Text, protocol.Number}, Rows: [][]*string{{&value, nil}}, Tag: "SELECT 1"}
		output := Output{{Lines: Print([]protocol.Frame{result})}}
		if !output.Matches(strings.Split(output.String(), "\n")) {
			t.Fatalf("this does not match itself:\n%s", output)
		}
		output.Matches(strings.Split(expected, "\n"))
		output.Diff(strings.Split(expected, "\n"))
		output.revise(strings.Split(expected, "\n"), true)
	})
}
