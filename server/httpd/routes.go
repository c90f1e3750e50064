package httpd

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"lockstep/server/format/script"
	"lockstep/server/httpd/monitor"
	"lockstep/server/live"
	"lockstep/server/postgres/sandbox"
	"lockstep/web"
)

// routes lists all that the server answers.
func (s *Server) routes() http.Handler {
	mux, base := http.NewServeMux(), s.options.Base
	handle := func(pattern string, handler http.Handler) {
		method, path, _ := strings.Cut(pattern, "/")
		mux.Handle(method+base.To("/"+path), s.checkHost(handler))
	}
	page := func(pattern string, handler http.HandlerFunc) {
		handle(pattern, gzhttp.GzipHandler(http.NewCrossOriginProtection().Handler(s.withPageHeaders(handler))))
	}

	page("/", s.serveNotFound)
	page("GET /{$}", s.serveHome)
	page("GET /learn/{id...}", s.serveCoursePage)
	page("GET /search", s.serveSearch)
	page("GET /keys", s.serveKeys)
	page("GET /s/{id...}", s.serveScenario(web.Lesson, true))
	page("GET /transcript/{id...}", s.serveScenario(web.Transcript, true))
	page("GET /embed/{id...}", s.serveScenario(web.Framed, false))
	page("GET /source/{file...}", s.serveSource)
	page("GET /verdict/{id...}", s.serveVerdict)
	page("GET "+web.AssetPrefix()+"{file...}", s.serveAsset)
	page("GET /embed.js", forAnySite(serveEmbedScript))
	page("GET /embed.json", forAnySite(serveEmbedIndex))
	page("GET /play", s.fixed(web.Playground(script.HelpText(), s.whyNoPooler())))
	page("POST /play/parse", s.serveParsedScenario)
	page("POST /play/spec", s.serveParsedSpec)
	page("POST /picture", s.servePicture)
	handle("GET /ws", s.whileReady(s.socketFor(s.privateRun(monitor.Alone, live.Serve))))
	handle("GET /ws/orders", s.whileReady(s.socketFor(s.privateRun(monitor.Search, s.searches.Explore))))
	handle("GET /ws/probe", s.whileReady(s.socketFor(answerProbe)))
	handle("GET /ws/spec", s.whileReady(s.socketFor(s.importSpec)))

	page("GET /agendas.json", s.serveAgendas)
	page("GET /scenarios.json", s.serveScenarioList)
	page("GET /rooms", s.serveLobby)
	page("GET /rooms/new-code", s.serveNewCode)
	page("GET /r/{code}", s.serveRoomPage(web.Learner))
	page("GET /r/{code}/{$}", s.serveRoomPage(web.Learner))
	page("GET /r/{code}/trainer", s.serveRoomPage(web.Trainer))
	page("GET /r/{code}/projector", s.serveRoomPage(web.Projector))
	page("POST /r/{code}/open", roomAPI(s.openRoom))
	page("POST /r/{code}/join", roomAPI(s.inRoom(s.joinRoom)))
	page("POST /r/{code}/claim", roomAPI(s.inRoom(s.claimRoom)))
	page("GET /r/{code}/who", roomAPI(s.inRoom(s.serveWho)))
	page("GET /r/{code}/secret", roomAPI(s.inRoom(serveSecret)))
	page("GET /r/{code}/results.csv", roomAPI(s.inRoom(serveResults)))
	handle("GET /r/{code}/ws", s.socketFor(s.asMember(listenToRoom)))
	handle("GET /r/{code}/ws/runs/{run}", s.socketFor(s.asMember(watchRun)))
	handle("GET /r/{code}/ws/orders", s.socketFor(s.asMember(s.exploreInRoom)))

	if s.options.Contents.Dir != "" {
		page("GET /images/{file...}", s.serveImage)
	}
	if s.options.Contents.IsWatched() {
		handle("GET /ws/preview", s.socketFor(s.sendFolderChanges))
	}

	// A prober may send any host name, and need not know the base path. These answers give nothing away.
	ok := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }
	for path, probe := range map[string]http.HandlerFunc{"/healthz": ok, "/readyz": s.whileReady(s.whileStarting(ok))} {
		mux.Handle(path, uncached(probe))
		if base != "" {
			mux.Handle(base.To(path), uncached(probe))
		}
	}
	if base != "" {
		mux.Handle("GET /{$}", http.RedirectHandler(base.To("/"), http.StatusFound))
	}
	return mux
}

// contentPolicy lets a page load from this server alone, and run nothing that is written inline. A run's picture is a blob.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' blob:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors "

func (s *Server) withPageHeaders(next http.HandlerFunc) http.HandlerFunc {
	policy := contentPolicy + s.frameAncestors()
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-cache")
		next(w, r)
	}
}

// forAnySite is for what is the same on every Lockstep server, and so gives nothing away.
func forAnySite(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cross-Origin-Resource-Policy", "cross-origin")
		w.Header().Set("Access-Control-Allow-Origin", "*")
		next(w, r)
	}
}

func uncached(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		next(w, r)
	}
}

// whileReady answers 503 during a drain, which lets a proxy try another replica.
func (s *Server) whileReady(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.gate.State().IsDraining {
			http.Error(w, sandbox.ErrClosed.Error(), http.StatusServiceUnavailable)
			return
		}
		next(w, r)
	}
}

// whileStarting answers 503 while no sandbox can be made.
func (s *Server) whileStarting(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !s.options.Pool.CanStart(r.Context()) {
			http.Error(w, "no PostgreSQL server can be started", http.StatusServiceUnavailable)
			return
		}
		next(w, r)
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that has gone needs no answer
}
