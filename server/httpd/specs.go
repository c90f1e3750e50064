package httpd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"lockstep/server/check/importer"
	"lockstep/server/check/isolation"
	"lockstep/server/check/verify"
	"lockstep/server/format/capture"
	"lockstep/server/format/spec"
	"lockstep/server/httpd/monitor"
	"lockstep/server/live"
	"lockstep/server/protocol"
)

// ParsedSpec is what the server made of a text to import: an isolation spec, a transcript, a labelled script or a log.
type ParsedSpec struct {
	Fault *spec.Fault `json:"fault,omitempty" ts:"Fault"`
	// Kind is absent unless the text is plainly one of those.
	Kind         capture.Kind `json:"kind,omitempty" ts:"'spec' | 'transcript' | 'script' | 'log'"`
	Permutations []string     `json:"permutations,omitempty"`
	// Incidents are a log's, and Chosen is the number of the one that is taken by default.
	Incidents []string `json:"incidents,omitempty"`
	Chosen    int      `json:"chosen,omitempty"`
	HasMore   bool     `json:"more,omitempty"`
}

func (s *Server) serveParsedSpec(w http.ResponseWriter, r *http.Request) {
	serveParsed(s.parsing, w, r, spec.MaxFileBytes, parseSpec)
}

func parseSpec(text []byte) ParsedSpec {
	parsed := ParsedSpec{Kind: importer.KindOf(text)}
	source, err := readImport(text, 0)
	if err != nil {
		refused := refusedImport(err)
		if parsed.Fault, _ = errors.AsType[*spec.Fault](err); parsed.Fault == nil {
			parsed.Fault = &spec.Fault{Line: refused.Line, Message: refused.Message}
		}
		return parsed
	}
	listed, isWhole, chosen := source.List()
	if parsed.HasMore = !isWhole; source.Kind == capture.Spec {
		parsed.Permutations = listed
		return parsed
	}
	parsed.Incidents, parsed.Chosen = listed, chosen
	// With several incidents, the fault of one must not bar the others.
	if _, fault := source.Capture(); fault != nil && len(listed) < 2 {
		parsed.Fault = &spec.Fault{Line: fault.Line, Message: fault.Message}
	}
	return parsed
}

func readImport(text []byte, incident int) (importer.Source, error) {
	if len(text) > spec.MaxFileBytes {
		_, tooLarge := spec.Parse(text)
		return importer.Source{}, tooLarge
	}
	return importer.Read([]importer.File{{Reader: bytes.NewReader(text)}}, incident)
}

// importSpec answers one op with a scenario. The SQL runs in a visitor's sandbox, with a visitor's limits.
func (s *Server) importSpec(ctx context.Context, on socket) error {
	var op protocol.Op
	select {
	case op = <-on.ops:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return live.Answering(op, s.importOne(ctx, on, op))
}

func (s *Server) importOne(ctx context.Context, on socket, op protocol.Op) error {
	if op.Op != "import" {
		const usage = `this socket takes one frame, such as {"op": "import", "spec": "...", "permutation": 1}`
		return protocol.Refused{Message: strings.TrimPrefix(op.Fault+"; "+usage, "; ")}
	}
	var makeScenario func(context.Context, verify.Verifier) (isolation.Imported, error)
	var err error
	if left := s.parsing.Take(ctx, func() { makeScenario, err = prepareImport(op) }); left != nil {
		return left
	}
	if err != nil {
		return refusedImport(err)
	}
	work := func(ctx context.Context, options live.Options, _ <-chan protocol.Op) error {
		imported, err := makeScenario(ctx, verify.Verifier{Pool: options.Pool, Deadline: verify.DefaultDeadline})
		if errors.As(err, new(*spec.Fault)) || errors.As(err, new(*capture.Fault)) {
			return refusedImport(err)
		} else if err != nil {
			return err
		}
		answer := protocol.Markdown{ID: op.ID, Text: imported.Markdown}
		if imported.IsDraft {
			answer.Problem = "this is a draft, which says what is missing"
		}
		options.Send(answer)
		return nil
	}
	return s.withSlot(monitor.Alone, work)(ctx, s.clientOf(on.request), live.Options{Send: on.send}, on.ops)
}

// prepareImport does all that needs no sandbox.
func prepareImport(op protocol.Op) (func(context.Context, verify.Verifier) (isolation.Imported, error), error) {
	source, err := readImport([]byte(op.Spec), op.Incident)
	if err != nil {
		return nil, err
	}
	title := fmt.Sprintf("%.200s", cmp.Or(op.Name, titles[source.Kind]))
	if source.Kind == capture.Spec {
		choice, fault := source.Spec.Choose(*cmp.Or(op.Permutation, new(1)))
		if fault != nil {
			return nil, fault
		}
		return func(ctx context.Context, verifier verify.Verifier) (isolation.Imported, error) {
			return isolation.Import(ctx, choice, verifier, title)
		}, nil
	}
	captured, fault := source.Capture()
	if fault != nil {
		return nil, fault
	}
	job, fault := importer.NewJob(captured, title, []byte(op.Setup))
	if fault != nil {
		return nil, fault
	}
	return job.Import, nil
}

var titles = map[capture.Kind]string{
	capture.Spec: "An isolation spec", capture.Transcript: "A psql transcript", capture.Script: "A script", capture.Log: "From a server log",
}

// refusedImport gives a line only if it is one of the imported text.
func refusedImport(err error) protocol.Refused {
	if fault, ok := errors.AsType[*capture.Fault](err); ok && fault.File == importer.SetupFile {
		return protocol.Refused{Message: fault.Error()}
	} else if ok {
		return protocol.Refused{Message: fault.Message, Line: fault.Line}
	}
	fault, ok := errors.AsType[*spec.Fault](err)
	if !ok {
		return protocol.Refused{Message: err.Error()}
	}
	refused := protocol.Refused{Message: fault.Message, Line: fault.Line}
	if fault.NeedsSuperuser {
		refused.Message += "; the playground has no superuser, but lockstep import --superuser does"
	}
	return refused
}
