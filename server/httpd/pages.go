package httpd

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/a-h/templ"

	"lockstep/server/check/verify"
	"lockstep/server/export"
	courses "lockstep/server/site/course"
	"lockstep/server/site/lesson"
	"lockstep/static"
	"lockstep/web"
)

func (s *Server) render(w http.ResponseWriter, r *http.Request, status int, view web.View, page templ.Component) {
	view.URLs, view.CanFinish = s.options.Base, s.canFinish
	templ.Handler(page, templ.WithStatus(status)).ServeHTTP(w, r.WithContext(web.WithView(r.Context(), view)))
}

// fixed serves a page that is the same for every request.
func (s *Server) fixed(page templ.Component) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.render(w, r, http.StatusOK, web.View{}, page) }
}

func (s *Server) redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.options.Base.To(path), http.StatusFound)
}

func (s *Server) serveNotFound(w http.ResponseWriter, r *http.Request) {
	s.render(w, r, http.StatusNotFound, web.View{}, web.NotFound())
}

func (s *Server) serveHome(w http.ResponseWriter, r *http.Request) {
	files := s.snapshot.Load()
	c, view := files.Course, web.View{Preview: s.preview(files, nil, files.Course.Home)}
	if c.Home == nil {
		s.render(w, r, http.StatusOK, view, web.Index(lesson.Contents(c.Library)))
		return
	}
	var featured *lesson.Lesson
	if card := c.Featured(); card != nil {
		featured = c.Lesson(card.Entry, card.Part, s.options.Base)
	}
	s.render(w, r, http.StatusOK, view, web.Home(c, featured))
}

func (s *Server) serveKeys(w http.ResponseWriter, r *http.Request) {
	s.render(w, r, http.StatusOK, web.View{}, web.Keys(s.snapshot.Load().Course))
}

func (s *Server) serveCoursePage(w http.ResponseWriter, r *http.Request) {
	files, id := s.snapshot.Load(), strings.TrimSuffix(r.PathValue("id"), "/")
	page := files.Course.Find(id)
	view := web.View{Preview: s.preview(files, nil, page)}
	switch {
	case id == "":
		s.redirect(w, r, "/")
	case page == nil:
		s.render(w, r, http.StatusNotFound, view, web.NotFound())
	default:
		view.Parent = page.Parent
		s.render(w, r, http.StatusOK, view, web.CoursePage(files.Course, page))
	}
}

func (s *Server) serveSearch(w http.ResponseWriter, r *http.Request) {
	query := strings.ToValidUTF8(r.URL.Query().Get("q"), "")
	if utf8.RuneCountInString(query) > courses.MaxQueryLength {
		s.render(w, r, http.StatusBadRequest, web.View{}, web.SearchTooLong(query))
		return
	}
	course := s.snapshot.Load().Course
	s.render(w, r, http.StatusOK, web.View{}, web.Search(query, course.Search(query), course.Symptoms()))
}

// requestedPart is less than 1 if the query names something that cannot be a part.
func requestedPart(r *http.Request) int {
	part, _ := strconv.Atoi(cmp.Or(r.URL.Query().Get("part"), "1"))
	return part
}

func (s *Server) serveScenario(page func(*lesson.Lesson, verify.Verdict) templ.Component, hasPreview bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		files := s.snapshot.Load()
		entry, part := files.Course.Library.Find(r.PathValue("id")), requestedPart(r)
		var view web.View
		if hasPreview {
			view.Preview = s.preview(files, entry, nil)
		}
		switch {
		case entry != nil && entry.Err != nil && part >= 1:
			s.render(w, r, http.StatusOK, view, web.Fault(entry))
		case entry.Part(part) == nil:
			s.render(w, r, http.StatusNotFound, view, web.NotFound())
		default:
			view.Parent = files.Course.PageOf(entry, part)
			shown, verdict := s.lessonOf(files.Course, entry, part), s.verdicts.Known(entry, part)
			if shown.Unmet != "" {
				verdict = verify.Result{Version: s.options.Pool.Version, Skipped: shown.Unmet}.Verdict()
			}
			s.render(w, r, http.StatusOK, view, page(shown, verdict))
		}
	}
}

func (s *Server) serveSource(w http.ResponseWriter, r *http.Request) {
	id, isMarkdown := strings.CutSuffix(r.PathValue("file"), ".md")
	entry := s.snapshot.Load().Course.Library.Find(id)
	if !isMarkdown || entry == nil || entry.File == nil {
		s.serveNotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, entry.File.Standalone())
}

// serveVerdict answers once this server has run the scenario, or has failed to.
func (s *Server) serveVerdict(w http.ResponseWriter, r *http.Request) {
	files := s.snapshot.Load()
	entry, part := files.Course.Library.Find(r.PathValue("id")), requestedPart(r)
	if entry.Part(part) == nil {
		s.serveNotFound(w, r)
		return
	}
	ctx, stop := files.whileCurrent(r.Context())
	defer stop()
	verdict, err := s.verdicts.Await(ctx, entry, part)
	if err != nil && r.Context().Err() == nil {
		s.serveVerdict(w, r) // the folder was saved meanwhile
		return
	}
	if err != nil {
		http.Error(w, "The scenario has not been verified.", http.StatusServiceUnavailable)
		return
	}
	writeJSON(w, http.StatusOK, struct {
		verify.Verdict
		Text string `json:"text"`
	}{verdict, web.VerdictText(verdict)})
}

func (s *Server) serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	if info, err := fs.Stat(static.Files, name); err != nil || info.IsDir() {
		s.serveNotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	if !strings.HasPrefix(name, "dist/") || !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		http.ServeFileFS(w, r, static.Files, name)
		return
	}
	w.Header().Set("Content-Encoding", "gzip")
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(static.Gzipped(name)))
}

func serveEmbedScript(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, static.Files, "dist/embed.js")
}

// serveEmbedIndex lists no recordings. The script looks for them beside itself, but from a server it only sizes frames.
func serveEmbedIndex(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"version":%d,"files":[]}`, export.DataVersion)
}
