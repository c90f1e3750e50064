package importer

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"lockstep/server/format/capture"
	"lockstep/server/format/scenario"
)

var linePrefix = regexp.MustCompile(`(?m)^(\S+ \S+) UTC \[(\d+)\] postgres@shop `)

// traffic is a busy log whose every transaction is on a new connection, which is the most to keep.
type traffic struct {
	bytes.Buffer
	pid int
}

func (t *traffic) Read(into []byte) (int, error) {
	for t.Len() < len(into) {
		t.pid++
		for _, message := range []string{
			"LOG:  statement: BEGIN", "LOG:  execute <unnamed>: UPDATE basket SET total = total + $1 WHERE id = $2",
			"DETAIL:  parameters: $1 = '3', $2 = '17'", "LOG:  statement: COMMIT",
		} {
			fmt.Fprintf(t, "2026-12-26 09:53:01.380 UTC [%d] postgres@shop %s\n", 100_000+t.pid, message)
		}
	}
	return t.Buffer.Read(into)
}

// readBusyLog has the traffic come in the middle of the deadlock's transactions.
func readBusyLog(size int64) Source {
	lines := strings.SplitAfterN(sample("statements.log"), "\n", 8)
	log := io.MultiReader(strings.NewReader(strings.Join(lines[:7], "")), io.LimitReader(&traffic{}, size), strings.NewReader("\n"+lines[7]))
	return must(Read([]File{{Reader: log}}, 0))
}

func TestALongLogIsReadInBoundedMemory(t *testing.T) {
	source := readBusyLog(40 << 20)
	var memory runtime.MemStats
	runtime.GC()
	if runtime.ReadMemStats(&memory); memory.HeapAlloc > 48<<20 {
		t.Errorf("%d MiB are kept", memory.HeapAlloc>>20)
	}
	c, fault := source.Capture()
	if fault != nil {
		t.Fatal(fault)
	}
	if got, want := stepsOf(c), stepsOf(must(read(0, sample("statements.log")))); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func BenchmarkReadingALog(b *testing.B) {
	for _, megabytes := range []int64{25, 100} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			b.SetBytes(megabytes * 1e6)
			for b.Loop() {
				readBusyLog(megabytes * 1e6)
			}
		})
	}
}

// fuzzReading holds any text to this: it is refused at a line that it has, or gives steps that a scenario can hold.
func fuzzReading(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source, err := Read([]File{{Reader: strings.NewReader(text)}}, 0)
		if err != nil || source.Kind == capture.Spec {
			return
		}
		c, fault := source.Capture()
		if fault != nil {
			if fault.Line < 1 || fault.Line > 1+len(text) {
				t.Errorf("the fault is %v", fault)
			}
			return
		}
		for _, step := range c.Steps {
			if !scenario.IsSessionName(step.Session) || (step.SQL == "") != step.GivesUp {
				t.Errorf("a step is %+v", step)
			}
		}
		if job, fault := NewJob(c, "", nil); fault == nil && !job.Draft().IsDraft {
			t.Error("a draft does not say that it is one")
		}
	})
}

func FuzzTranscript(f *testing.F) {
	fuzzReading(f, sample("two-windows.txt"), "-- Session 1\ndb=# SELECT (\ndb(# 1);\nERROR:  x\ndb=# \\c other")
}

func FuzzScript(f *testing.F) {
	fuzzReading(f, sample("labelled.sql"), "-- T1\nBEGIN;\n-- T2\nTABLE t")
}

func FuzzLog(f *testing.F) {
	const cycle = "Process 1 waits for ExclusiveLock on advisory lock [5,0,7,1]; blocked by process 2."
	fuzzReading(f, sample("statements.log"), sample("deadlock-entry.log"),
		"[1] LOG:  process 1 still waiting for a after 1 ms\n[1] DETAIL:  Process holding the lock: 2. Wait queue: 3, 1.\n[2] FATAL:  x",
		`2026-01-05 10:00:01.000 UTC,"u","d",1,"",s,1,"",t,3/4,0,ERROR,40P01,"deadlock detected","`+cycle+`",,,,,"SELECT $1",,,""`,
		`{"pid":2,"error_severity":"LOG","message":"duration: 1.5 ms  statement: SELECT pg_advisory_lock(7)"}`+"\n"+
			`{"pid":1,"error_severity":"ERROR","message":"deadlock detected","detail":"`+cycle+`"}`)
}
