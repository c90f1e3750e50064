package sandbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"
)

// Options say which PostgreSQL to run, and how.
type Options struct {
	// Bin is the folder of its programs. If empty, the newest installed is found, or one is downloaded.
	Bin     string
	Offline bool
	// PgBouncer is the program for a pooler, or "none". If empty, it is looked for.
	PgBouncer string
	Limits    Limits
	// Superuser makes the learner one. It is for trusted files.
	Superuser bool
	// ForSpecs gives servers as PostgreSQL's own isolation tests expect them. A stage cannot play on those.
	ForSpecs bool
	// URL names a running server to borrow scratch databases from, instead of starting any.
	URL string
	// Spares is how many servers are kept started ahead.
	Spares int
	// KeepsUsed lets one piece of work have the server of another, as Renew allows. It is for the files of one user.
	KeepsUsed bool
	// Progress gets the download's progress line, and word of installations that cannot be used. It may be nil.
	Progress io.Writer
}

// ErrClosed is returned by Take once the pool is closing.
var ErrClosed = errors.New("Lockstep is shutting down") //nolint:staticcheck // it starts with a name

// StartError is a server that could not be started. No SQL has run on it, so another try may succeed.
type StartError struct{ error }

func (e StartError) Unwrap() error { return e.error }

// ForVisitor is an error's message, unless that has the server's paths in it.
func ForVisitor(err error) string {
	switch {
	case errors.As(err, new(StartError)):
		return "no PostgreSQL server could be started; try again in a moment. Lockstep's log says why"
	case errors.As(err, new(*fs.PathError)), errors.As(err, new(*net.OpError)):
		return "the PostgreSQL server cannot be reached; start over"
	}
	return err.Error()
}

// Pool hands out sandboxes. It is safe for concurrent use.
type Pool struct {
	Installation
	user     account
	template *template
	// gated is the template with gates, once it has been needed. makingGated guards it.
	gated       *template
	makingGated sync.Mutex
	lender      *lender
	isSuperuser bool
	profile     profile
	limits      Limits
	measures    *rate.Limiter
	shortage    *shortage

	life   context.Context
	end    context.CancelFunc
	spares spares
	// isFailing is true if the last start failed. retrying is held by whoever finds out whether the next does.
	isFailing atomic.Bool
	retrying  sync.Mutex
	serial    atomic.Int64
	inUse     atomic.Int64
	// mu orders additions to open against Close, and guards what follows it.
	mu        sync.Mutex
	open      sync.WaitGroup
	workspace *workspace
	leftovers error
	// pristine is the fingerprint of every new server, with gates and without, once it is known.
	pristine map[bool]string
	// shelf has the servers that were put back, and room is how many it may have.
	shelf []*Sandbox
	room  int
}

// NewPool finds PostgreSQL and prepares its template.
func NewPool(ctx context.Context, options Options) (*Pool, error) {
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	p := &Pool{isSuperuser: options.Superuser, limits: options.Limits, profile: profileFor(options)}
	p.spares.always, p.spares.changed = options.Spares, make(chan struct{}, 1)
	p.pristine, p.shortage = map[bool]string{}, newShortage(func() bool { return p.closeShelved() || p.closeSpare() })
	p.measures = rate.NewLimiter(measuresPerSecond, measuresPerSecond)
	if options.KeepsUsed && options.URL == "" && !options.Superuser {
		p.room = 4 * runtime.GOMAXPROCS(0)
	}
	var err error
	if options.URL != "" {
		p.lender, p.Installation, err = borrow(ctx, options.URL)
	} else {
		err = p.prepare(ctx, options)
	}
	if err != nil {
		return nil, err
	}
	p.life, p.end = context.WithCancel(context.Background())
	if options.Spares > 0 {
		p.open.Go(p.keepSpares)
	}
	return p, nil
}

func (p *Pool) prepare(ctx context.Context, options Options) (err error) {
	if p.user, err = serverAccount(); err != nil {
		return err
	}
	if p.Installation, err = findInstallation(ctx, options, p.user); err != nil {
		return err
	}
	if p.PgBouncer, err = findPgBouncer(options.PgBouncer); err != nil {
		return err
	}
	if p.workspace, err = newWorkspace(p.user, p.profile.folder); err != nil {
		return err
	}
	steps := bootstrap(options.Superuser, p.profile.database)
	err = p.shortage.outlast(ctx, func() (err error) {
		p.template, err = loadTemplate(ctx, p.Installation, p.user, p.workspace.path, steps)
		return err
	})
	if err != nil {
		return errors.Join(err, p.workspace.remove())
	}
	return nil
}

// folder is where sandboxes go. It is made anew if a cleaner of temporary folders has removed it.
func (p *Pool) folder() (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return "", ErrClosed
	}
	if !p.workspace.exists() {
		next, err := newWorkspace(p.user, p.profile.folder)
		if err != nil {
			return "", err
		}
		_ = p.workspace.lock.Close() // it locks nothing any more
		p.workspace = next
	}
	return p.workspace.path, nil
}

func (p *Pool) noteLeftover(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leftovers = errors.Join(p.leftovers, err)
}

// Take returns a server that nobody has used, a spare if one is ready. The caller closes it.
func (p *Pool) Take(ctx context.Context) (*Sandbox, error) { return p.take(ctx, true, Needs{}) }

// TakeNew is Take for work that nobody is waiting for: it leaves the spares to others.
func (p *Pool) TakeNew(ctx context.Context) (*Sandbox, error) { return p.take(ctx, false, Needs{}) }

// TakeWith is TakeNew for a server with gates or a standby. The template with gates is made on first use.
func (p *Pool) TakeWith(ctx context.Context, needs Needs) (*Sandbox, error) {
	return p.take(ctx, false, needs)
}

func (p *Pool) take(ctx context.Context, mayBeSpare bool, needs Needs) (*Sandbox, error) {
	p.mu.Lock()
	if p.life.Err() != nil {
		p.mu.Unlock()
		return nil, ErrClosed
	}
	p.open.Add(1)
	p.mu.Unlock()
	var s *Sandbox
	err := p.shortage.outlast(ctx, func() (err error) {
		if mayBeSpare {
			s = p.takeSpare()
		}
		if s == nil {
			s, err = p.start(ctx, needs)
		}
		return err
	})
	if err != nil {
		p.open.Done()
		return nil, StartError{err}
	}
	p.inUse.Add(1)
	s.release = func() {
		p.inUse.Add(-1)
		p.open.Done()
	}
	return s, nil
}

// Started counts the servers that the pool has begun to start.
func (p *Pool) Started() int { return int(p.serial.Load()) }

// InUse counts the sandboxes that were taken and are not yet closed.
func (p *Pool) InUse() int { return int(p.inUse.Load()) }

// Close stops every server, waits for the takers to close theirs, and removes all folders.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.end()
	shelf := p.shelf
	p.shelf, p.room = nil, 0
	p.mu.Unlock()
	for _, box := range shelf {
		go box.Close()
	}
	p.open.Wait()
	if p.IsBorrowed {
		return p.leftovers
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.workspace.remove()
}
