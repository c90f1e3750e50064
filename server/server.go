// Package server is Lockstep's HTTP side: pages, websockets, and who may reach them.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"golang.org/x/sync/semaphore"

	courses "lockstep/server/course"
	"lockstep/server/library"
	"lockstep/server/live"
	"lockstep/server/sandbox"
	"lockstep/server/verify"
)

const shutdownDeadline = 2 * time.Second

// Options say what a server serves, and to whom.
type Options struct {
	Library *library.Library
	// Course arranges Library. Without one, the scenarios are listed by folder.
	Course *courses.Course
	Pool   *sandbox.Pool
	// Hosts are the names that it answers to, besides localhost and IP addresses.
	Hosts []string
}

// Server serves one library.
type Server struct {
	library  *library.Library
	course   *courses.Course
	pool     *sandbox.Pool
	verdicts *verify.Verdicts
	hosts    []string
	// seats holds a token for each open socket.
	seats chan struct{}
	// turnstile leaves at least half of the cores to live runs.
	turnstile *semaphore.Weighted
}

// New starts nothing.
func New(options Options) *Server {
	turnstile := semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2)))
	return &Server{
		library:   options.Library,
		course:    cmp.Or(options.Course, courses.Plain(options.Library)),
		pool:      options.Pool,
		verdicts:  verify.NewVerdicts(verify.Verifier{Pool: options.Pool, Deadline: verify.DefaultDeadline, Turnstile: turnstile}, options.Library),
		hosts:     options.Hosts,
		seats:     make(chan struct{}, maxSockets),
		turnstile: turnstile,
	}
}

// Serve answers on listener until ctx ends, and returns once every run has given its sandbox back.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	web := &http.Server{
		Handler:           s.handler(),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return life },
	}
	failed := make(chan error, 1)
	var tasks sync.WaitGroup
	tasks.Go(func() { s.verdicts.Run(life) })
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
	// Shutdown does not wait for upgraded sockets. Taking every seat does.
	for range maxSockets {
		s.seats <- struct{}{}
	}
	return err
}

func (s *Server) handler() http.Handler {
	pages := http.NewServeMux()
	s.routePages(pages)
	s.routePlayground(pages)
	mux := http.NewServeMux()
	mux.Handle("/", gzhttp.GzipHandler(http.NewCrossOriginProtection().Handler(pages)))
	mux.HandleFunc("GET /ws", s.socketFor(live.Serve))
	mux.HandleFunc("GET /ws/orders", s.socketFor(live.Explore))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	return s.checkHost(mux)
}
