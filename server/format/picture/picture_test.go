package picture

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "42")
	_ = flag.Set("rapid.checks", "500")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// recorded gives the frames of a real run that ships with the course.
func recorded(pattern string) (frames []json.RawMessage) {
	text := must(os.ReadFile(must(filepath.Glob("../../live/recordings/runs/" + pattern))[0]))
	for line := range strings.Lines(string(text)) {
		frames = append(frames, json.RawMessage(line))
	}
	return frames
}

func TestAPoolersLocksBelongToItsConnections(t *testing.T) {
	told := New(Run{Frames: must(Decode(recorded("advisory.pooler-stranded-lock.1.*")))}).description()
	for _, want := range []string{"Connection 1 took lock 42. Back in the pool, still holding lock 42.", "held by C on server connection 1"} {
		if !strings.Contains(told, want) {
			t.Errorf("%q is not in\n%s", want, told)
		}
	}
}

func TestALongRunSaysWhatIsLeftOut(t *testing.T) {
	var frames []protocol.Frame
	for turn := range maxSteps + 50 {
		frames = append(frames, protocol.Statement{Origin: protocol.Origin{Turn: turn + 1, Session: "A"}, SQL: strings.Repeat("SELECT 1; ", 30)})
	}
	drawn := New(Run{Frames: frames})
	if !strings.Contains(string(drawn.SVG()), "Not drawn: the last 50 steps.") {
		t.Error("the SVG does not count the steps that it leaves out")
	}
	if diagram := drawn.Mermaid(); len(diagram) > 50_000 || !regexp.MustCompile(`Not drawn#58; the last \d+ steps`).MatchString(diagram) {
		t.Errorf("the diagram has %d bytes, and ends in %s", len(diagram), diagram[len(diagram)-100:])
	}
}

// A page may send any frames, in any order and with any text.
func TestAnyFramesGiveAWellFormedPicture(t *testing.T) {
	real := must(Decode(recorded("advisory.pooler-runs-dry.1.*")))
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`(SELECT |\\wait|\\continue|[ \n;'"<&$#(,]|\x00|口|\x{ffff}){0,90}`))
	names := rapid.SampledFrom([]string{"A", "B", "C", "D", "web_1", "web_2"})
	frame := rapid.Custom(func(t *rapid.T) protocol.Frame {
		origin := protocol.Origin{Turn: rapid.IntRange(-1, 9).Draw(t, "turn"), Session: names.Draw(t, "session")}
		words, others := text.Draw(t, "words"), rapid.SliceOfN(rapid.OneOf(names, text), 0, 14).Draw(t, "others")
		report := protocol.Report{Origin: origin, Message: words, Detail: words, Query: words, Position: rapid.IntRange(-1, 99).Draw(t, "position")}
		rows := rapid.SliceOfN(rapid.SliceOfN(rapid.Ptr(text, true), 0, 3), 0, 3).Draw(t, "rows")
		return rapid.SampledFrom([]protocol.Frame{
			protocol.Statement{Origin: origin, SQL: words, Step: &origin.Turn}, protocol.Result{Origin: origin, Columns: others, Rows: rows, Tag: words},
			protocol.Error{Report: report, Cycle: others}, protocol.Notice{Report: report}, protocol.Echo{Origin: origin, Text: words},
			protocol.Waiting{Origin: origin, Wait: protocol.Wait{Blockers: others}}, protocol.Resumed{Origin: origin}, protocol.Paused{Origin: origin},
			protocol.Tables{Tables: []protocol.Table{{Name: words, Columns: others, Rows: rows}}}, rapid.SampledFrom(real).Draw(t, "real"),
		}).Draw(t, "frame")
	})
	rapid.Check(t, func(t *rapid.T) {
		words := text.Draw(t, "title")
		drawn := New(Run{
			Title: words, Footer: words, Sessions: []scenario.Session{{Name: "B", Label: words}},
			Finding: &protocol.Finding{Heading: words, Reason: words, Turns: []int{1, 3}}, Frames: rapid.SliceOfN(frame, 0, 30).Draw(t, "frames"),
		})
		if err := xml.Unmarshal(drawn.SVG(), new(struct{})); err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(strings.TrimPrefix(drawn.Mermaid(), mermaidHead)) {
			if !mermaidLine.MatchString(line) {
				t.Fatalf("this is no line of ours: %q", line)
			}
		}
	})
}

var mermaidLine = regexp.MustCompile(`^  (end|rect rgba\([\d., ]+\)|(de)?activate s\d|` +
	`(accTitle:|accDescr:|participant s\d as|Note over s\d(,s\d)?:|s\d--(>>|x)s\d:) ([^#;<>%$\n]|#\d+;|<br/>)+)\n$`)

func TestColoursAndKeywordsAreTheBrowsers(t *testing.T) {
	tokens := ""
	for _, name := range must(filepath.Glob("../../../static/css/tokens/*.css")) {
		tokens += string(must(os.ReadFile(name)))
	}
	colours := []colour{sheet, paper, ink, soft, mute, rule, edge, fault, onColour, lookOf(0).wash, lookOf(1).wash}
	for lane := range scenario.MaxSessions {
		colours = append(colours, lookOf(lane).colour)
	}
	for _, c := range colours {
		if !strings.Contains(tokens, c.light+";") || !strings.Contains(tokens, c.dark+";") {
			t.Errorf("%v is not among the style sheet's tokens", c)
		}
	}
	if listed := strings.Split(string(must(os.ReadFile("../../../web/src/stage/tokens.ts"))), "`")[1]; !slices.Equal(strings.Fields(listed), keywords) {
		t.Errorf("the browser's keywords are %s", listed)
	}
}
