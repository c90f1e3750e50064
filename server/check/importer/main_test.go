package importer

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"lockstep/server/check/isolation"
	"lockstep/server/check/verify"
	"lockstep/server/format/capture"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

func read(incident int, texts ...string) (*capture.Capture, error) {
	var files []File
	for i, text := range texts {
		files = append(files, File{Name: fmt.Sprintf("w%d.txt", i+1), Reader: strings.NewReader(text)})
	}
	source, err := Read(files, incident)
	if err != nil {
		return nil, err
	}
	c, fault := source.Capture()
	if fault != nil {
		return nil, fault
	}
	return c, nil
}

// stepsOf gives a line for each step.
func stepsOf(c *capture.Capture) string {
	var lines []string
	for _, step := range c.Steps {
		if step.GivesUp {
			step.SQL = "(gives up)"
		}
		lines = append(lines, step.Session+"> "+step.SQL)
	}
	return strings.Join(lines, "\n")
}

func imported(t *testing.T, c *capture.Capture, setup string) isolation.Imported {
	t.Helper()
	job, fault := NewJob(c, "Imported", []byte(setup))
	if fault != nil {
		t.Fatal(fault)
	}
	result, err := job.Import(t.Context(), verify.Verifier{Pool: sandboxtest.Pool, Deadline: 4 * verify.DefaultDeadline})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// expectInOrder looks for each text after the one before it.
func expectInOrder(t *testing.T, text string, wanted ...string) {
	t.Helper()
	rest := text
	for _, want := range wanted {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in\n%s", want, text)
		}
	}
}
