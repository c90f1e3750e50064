package httpd

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"lockstep/server/format/picture"
	"lockstep/server/format/scenario"
	"lockstep/server/protocol"
	"lockstep/server/site/lesson"
)

const maxDrawingBytes = 4 << 20

// DrawingRequest is a run as a page has it.
type DrawingRequest struct {
	Title    string            `json:"title"`
	Version  string            `json:"version"`
	Sessions []lesson.Session  `json:"sessions" ts:"Lesson['sessions']"`
	Finding  *protocol.Finding `json:"finding,omitempty"`
	Frames   []json.RawMessage `json:"frames" ts:"object[]"`
}

// Drawing is the picture of a run in both its forms.
type Drawing struct {
	SVG     string `json:"svg"`
	Mermaid string `json:"mermaid"`
}

// servePicture runs nothing and keeps nothing. The frames are the client's word, so the picture does not say that it is verified.
func (s *Server) servePicture(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxDrawingBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		http.Error(w, "a run of more than 4 MiB is not drawn; start over, and select fewer rows", http.StatusRequestEntityTooLarge)
		return
	}
	var drawing Drawing
	if err == nil {
		left := s.parsing.Take(r.Context(), func() { drawing, err = draw(body) })
		err = cmp.Or(left, err)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	writeJSON(w, http.StatusOK, drawing)
}

func draw(body []byte) (drawing Drawing, err error) {
	var request DrawingRequest
	if json.Unmarshal(body, &request) != nil {
		return drawing, errors.New("the body must be one JSON object, with the frames of a run")
	}
	run := picture.Run{Title: request.Title, Finding: request.Finding, Footer: "Run in Lockstep on " + picture.Server(request.Version) + "."}
	for _, session := range request.Sessions {
		run.Sessions = append(run.Sessions, scenario.Session(session))
	}
	if run.Frames, err = picture.Decode(request.Frames); err != nil {
		return drawing, err
	}
	if err := run.Check(); err != nil {
		return drawing, err
	}
	drawn := picture.New(run)
	return Drawing{string(drawn.SVG()), drawn.Mermaid()}, nil
}
