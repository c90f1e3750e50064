package httpd

import (
	"io"
	"net/http"

	"lockstep/server/engine/run"
	"lockstep/server/format/scenario"
	"lockstep/server/live"
	"lockstep/server/protocol"
	"lockstep/server/site/lesson"
	"lockstep/server/site/library"
)

// ParsedScenario is what the parser made of the editor's text. Text without a scenario gives an empty one.
type ParsedScenario struct {
	Fault  *scenario.Error `json:"fault,omitempty" ts:"Fault"`
	Lesson *lesson.Lesson  `json:"lesson,omitempty"`
	// Lines holds the line of each of the lesson's steps.
	Lines []int `json:"lines,omitempty"`
	// Worker is a challenge's starter, which is what the playground runs of it.
	Worker *string `json:"worker,omitempty"`
	// Pooler and Standby are the front matter's. A text with no scenario may have them too.
	Pooler  *protocol.Pooler `json:"pooler,omitempty"`
	Standby []string         `json:"standby,omitempty"`
}

// whyNoPooler is empty if this server can run one.
func (s *Server) whyNoPooler() string {
	pooled := &scenario.Scenario{Cluster: scenario.Cluster{Pooler: &protocol.Pooler{}}}
	return run.Unmet(pooled, s.options.Pool.Installation)
}

// serveParsed answers with what parse makes of the body. It runs nothing and keeps nothing.
// parse gets a byte more than the limit of a body that is too large, and must refuse that.
func serveParsed[T any](turns *live.Turns, w http.ResponseWriter, r *http.Request, limit int, parse func([]byte) T) {
	text, err := io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	var parsed T
	if err == nil {
		err = turns.Take(r.Context(), func() { parsed = parse(text) })
	}
	switch {
	case err != nil:
		http.Error(w, "the text did not arrive whole", http.StatusBadRequest)
	case len(text) > limit:
		writeJSON(w, http.StatusRequestEntityTooLarge, parsed)
	default:
		writeJSON(w, http.StatusOK, parsed)
	}
}

func (s *Server) serveParsedScenario(w http.ResponseWriter, r *http.Request) {
	part := requestedPart(r)
	if part < 1 {
		http.Error(w, "part must be a number from 1", http.StatusBadRequest)
		return
	}
	serveParsed(s.parsing, w, r, scenario.MaxFileBytes, func(markdown []byte) ParsedScenario { return s.parseScenario(markdown, part) })
}

// parseScenario takes the last part for one past the end, which an edit may just have removed.
func (s *Server) parseScenario(markdown []byte, part int) ParsedScenario {
	if len(markdown) > scenario.MaxFileBytes {
		return ParsedScenario{Fault: scenario.ErrTooLarge}
	}
	file, fault := scenario.Parse(markdown)
	if fault == nil {
		fault = lesson.CheckProse(file)
	}
	if fault != nil {
		return ParsedScenario{Fault: fault}
	}
	if len(file.Scenarios) == 0 {
		bare, fault := file.Bare()
		if bare == nil {
			return ParsedScenario{Fault: fault}
		}
		return ParsedScenario{Pooler: bare.Pooler, Standby: bare.Standby}
	}
	part = min(part, len(file.Scenarios))
	chosen := file.Scenarios[part-1]
	result := ParsedScenario{Pooler: chosen.Pooler, Standby: chosen.Standby}
	if challenge := chosen.Challenge; challenge != nil {
		chosen, fault = chosen.WithWorker(challenge.Starter)
		if fault != nil {
			return ParsedScenario{Fault: fault}
		}
		chosen.Blocks, chosen.Closing = []scenario.Block{{Story: challenge.Story, End: len(chosen.Steps)}}, ""
		file.Scenarios[part-1], result.Worker = chosen, &challenge.Starter.Text
	}
	for _, step := range chosen.Steps {
		result.Lines = append(result.Lines, step.Line)
	}
	result.Lesson = lesson.New(s.snapshot.Load().Course.Library, &library.Entry{File: file}, part, s.options.Base)
	result.Lesson.Next = nil
	return result
}
