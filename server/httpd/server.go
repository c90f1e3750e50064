// Package httpd is Lockstep's HTTP side: pages, websockets, and who may reach them.
package httpd

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"lockstep/server/check/explore"
	"lockstep/server/check/verify"
	"lockstep/server/format/scenario"
	"lockstep/server/httpd/admission"
	"lockstep/server/httpd/monitor"
	"lockstep/server/live"
	"lockstep/server/postgres/proxy"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
	"lockstep/server/room"
	"lockstep/server/site/folder"
	"lockstep/server/site/lesson"
	"lockstep/server/site/urls"
)

const (
	shutdownDeadline = 2 * time.Second
	// builtInVerifiedAhead counts files. The whole course would keep a core busy for minutes.
	builtInVerifiedAhead = 3
)

// Options say what a server serves, and to whom.
type Options struct {
	// Contents are served until Replace is called.
	Contents *folder.Contents
	Pool     *sandbox.Pool
	Base     urls.Base
	// Hosts are the names that it answers to, besides localhost and IP addresses.
	Hosts []string
	// Origins are the other sites that may frame its pages and open sockets.
	Origins []Origin
	// Proxies may say who the client is.
	Proxies []Proxy
	// Limits that are left at zero are DefaultLimits.
	Limits Limits
	// RoomFolder holds the rooms' files.
	RoomFolder string
	// PublicURL is where others reach this server, if that is known.
	PublicURL string
	// AttachAddr is where visitors' own clients connect. By default it is a free port on loopback.
	AttachAddr string
	// Log is told of runs. It may be nil.
	Log *slog.Logger
}

// Limits bound what visitors may take of the server.
type Limits struct {
	Sandboxes, SandboxesPerClient int
	Idle                          time.Duration
	// SearchOrders is the budget of a search whose file sets none, and the most that a file may set.
	SearchOrders int
	// ServersPerSearch is the most that a search starts, although it takes one place of Sandboxes.
	ServersPerSearch int
	// Sockets is how many websockets may be open.
	Sockets int
}

// DefaultLimits fit a laptop: 400 sandboxes take about 5 GB.
var DefaultLimits = Limits{
	Sandboxes: 400, SandboxesPerClient: 100, Idle: 30 * time.Minute, SearchOrders: 20000, ServersPerSearch: live.MaxServersOfASearch,
	Sockets: 5000,
}

// Server serves a course or an author's folder. It is safe for concurrent use.
type Server struct {
	options  Options
	snapshot atomic.Pointer[snapshot]
	verdicts *verify.Verdicts
	gate     *admission.Gate
	guesses  admission.Guesses
	rooms    *room.Registry
	parsing  *live.Turns
	searches *live.Searches
	monitor  *monitor.Monitor
	proxy    *proxy.Server
	// sockets holds a token for each open socket, and recording one while a run is being recorded.
	sockets, recording chan struct{}
}

// snapshot is the files as they were at one moment. A request uses one snapshot throughout.
type snapshot struct {
	*folder.Contents
	// recordings belong to whoever holds the token of Server.recording.
	recordings map[*scenario.Scenario]protocol.Recording
	// current ends when a newer snapshot replaces this one.
	current context.Context
	outdate context.CancelFunc
}

// whileCurrent gives a context that also ends when the snapshot is replaced.
func (files *snapshot) whileCurrent(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unlink := context.AfterFunc(files.current, cancel)
	return ctx, func() {
		unlink()
		cancel()
	}
}

// New starts nothing.
func New(options Options) *Server {
	options.Limits = Limits{
		Sandboxes:          cmp.Or(options.Limits.Sandboxes, DefaultLimits.Sandboxes),
		SandboxesPerClient: cmp.Or(options.Limits.SandboxesPerClient, DefaultLimits.SandboxesPerClient),
		Idle:               cmp.Or(options.Limits.Idle, DefaultLimits.Idle),
		SearchOrders:       cmp.Or(options.Limits.SearchOrders, DefaultLimits.SearchOrders),
		ServersPerSearch:   cmp.Or(options.Limits.ServersPerSearch, DefaultLimits.ServersPerSearch),
		Sockets:            cmp.Or(options.Limits.Sockets, DefaultLimits.Sockets),
	}
	s := &Server{
		options:   options,
		gate:      &admission.Gate{Slots: options.Limits.Sandboxes, PerClient: options.Limits.SandboxesPerClient},
		parsing:   live.NewTurns(),
		sockets:   make(chan struct{}, options.Limits.Sockets),
		recording: make(chan struct{}, 1),
		proxy:     proxy.NewServer(cmp.Or(options.AttachAddr, proxy.Loopback), proxy.VisitorPatience),
	}
	// Searches may use every core, since live runs come first by their CPU priority.
	// An order spends a quarter of its time waiting for a backend to wake, so a core takes more than one.
	scheduler := explore.NewScheduler(runtime.GOMAXPROCS(0) * 3 / 2)
	s.searches = live.NewSearches(scheduler, options.Limits.SearchOrders)
	s.searches.MaxServers = options.Limits.ServersPerSearch
	s.verdicts = verify.NewVerdicts(verify.Verifier{Pool: options.Pool, Deadline: verify.DefaultDeadline, Scheduler: scheduler})
	s.rooms = room.NewRegistry(room.Options{
		Folder: options.RoomFolder, Lookup: s.findSubject, Serve: s.withSlot(monitor.InRoom, live.Serve),
	})
	s.monitor = monitor.New(cmp.Or(options.Log, slog.New(slog.DiscardHandler)), monitor.Figures{
		Gate:            s.gate,
		Sockets:         func() int { return len(s.sockets) },
		Rooms:           s.rooms.Count,
		ServersStarted:  options.Pool.Started,
		Searches:        s.searches.Counts,
		SearchesWaiting: scheduler.Waiting,
	})
	s.Replace(options.Contents)
	return s
}

// Replace serves these files from now on. Runs that have begun keep theirs.
func (s *Server) Replace(contents *folder.Contents) {
	next := &snapshot{Contents: contents, recordings: map[*scenario.Scenario]protocol.Recording{}}
	next.current, next.outdate = context.WithCancel(context.Background())
	if last := s.snapshot.Swap(next); last != nil {
		last.outdate()
	}
}

// verifyAhead goes through the files once, before anyone asks, and returns when they are replaced or ctx ends.
func (s *Server) verifyAhead(ctx context.Context, files *snapshot) {
	ctx, stop := files.whileCurrent(ctx)
	defer stop()
	entries := lesson.ReadingOrder(files.Course.Library)
	if files.Dir == "" {
		entries = entries[:min(len(entries), builtInVerifiedAhead)]
	}
	for _, entry := range entries {
		for part := 1; entry.Part(part) != nil && ctx.Err() == nil; part++ {
			_, _ = s.verdicts.Await(ctx, entry, part)
		}
	}
	<-ctx.Done()
}

// Serve answers on listener until ctx ends, and returns once every run has given its sandbox back.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	web := &http.Server{
		Handler:           s.routes(),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return life },
	}
	failed := make(chan error, 1)
	var tasks sync.WaitGroup
	tasks.Go(func() {
		for life.Err() == nil {
			s.verifyAhead(life, s.snapshot.Load())
		}
	})
	tasks.Go(func() { s.rooms.Run(life) })
	tasks.Go(func() { s.prepareForRooms(life) })
	tasks.Go(func() { failed <- web.Serve(listener) })
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	end(sandbox.ErrClosed)
	grace, cancel := context.WithTimeout(context.Background(), shutdownDeadline)
	defer cancel()
	if web.Shutdown(grace) != nil {
		err = errors.Join(err, web.Close())
	}
	tasks.Wait()
	// Shutdown does not wait for upgraded sockets. Taking every token does.
	for range cap(s.sockets) {
		s.sockets <- struct{}{}
	}
	s.proxy.Close()
	return err
}

// Drain stops being ready, turns away new runs and those in line, and waits until the others or ctx have ended.
// Pages are still served.
func (s *Server) Drain(ctx context.Context) { s.gate.Drain(ctx, sandbox.ErrClosed) }

// Metrics serves /metrics. It is for an address that visitors cannot reach.
func (s *Server) Metrics() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.monitor.Metrics())
	return mux
}
