// Package sandbox runs private, disposable PostgreSQL servers.
package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/time/rate"
)

const (
	startDeadline = 60 * time.Second
	// stopDeadline is longer than the five seconds after which the postmaster kills a stubborn backend.
	stopDeadline = 10 * time.Second
)

// Sandbox is one running server. It belongs to one goroutine, except where a method says otherwise.
type Sandbox struct {
	Installation
	Limits Limits
	// HasGates is true if the observer can stop a statement inside.
	HasGates bool
	// Observer is the connection that watches locks. It is no superuser, and sessions cannot end it.
	Observer *pgx.Conn
	// UnloggedCheckAfter is the deadlock_timeout of a server whose checks CheckedAt cannot tell of, or else 0.
	UnloggedCheckAfter time.Duration
	// Standby is nil unless one was asked for.
	Standby *Standby

	connection func(role, database string) (*pgx.ConnConfig, error)
	folder     string
	user       account
	measures   *rate.Limiter
	shortage   *shortage
	log        *serverLog
	niceness   int
	// life ends the processes, of which server is PostgreSQL.
	life        context.Context
	processes   sync.WaitGroup
	server      *process
	stopped     chan struct{}
	markStopped func()
	// mayHaveStrays is true once a process has ended otherwise than in order, so that a child of it may still write.
	mayHaveStrays atomic.Bool
	// uses counts the work that Renew has given it to.
	uses int
	// jumps are those of its clock.
	jumps []string
	// remove ends the server or drops the database, and release tells the pool. release may be nil.
	remove, release func()
	closing         sync.Once
}

// baseConfig ignores the PG* variables and password file that pgx would otherwise read.
var baseConfig = sync.OnceValues(func() (*pgx.ConnConfig, error) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PG") {
			if err := os.Unsetenv(name); err != nil {
				return nil, err
			}
		}
	}
	return pgx.ParseConfig("host=/ user=learner password=unused sslmode=disable")
})

func (p *Pool) start(ctx context.Context, needs Needs) (*Sandbox, error) {
	if p.IsBorrowed {
		return p.startBorrowed(ctx)
	}
	s, err := p.startPrivate(ctx, needs)
	p.noteStart(ctx, err)
	return s, err
}

func (p *Pool) startPrivate(ctx context.Context, needs Needs) (*Sandbox, error) {
	ctx, cancel := context.WithTimeout(ctx, startDeadline)
	defer cancel()
	files, err := p.templateOf(ctx, needs.Gates)
	if err != nil {
		return nil, err
	}
	settings := ""
	if needs.Standby {
		settings = primarySettings
	}
	s, err := p.newSandbox(files, settings, needs.Gates)
	if err != nil {
		return nil, err
	}
	if err = s.startServer(ctx, p.profile.database, files.Caches); err == nil && needs.Standby {
		err = p.startStandby(ctx, s, files)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// newSandbox writes its folder, with these settings after the usual ones.
func (p *Pool) newSandbox(files *template, settings string, hasGates bool) (*Sandbox, error) {
	folder, err := p.newFolder(files)
	if err != nil {
		return nil, fmt.Errorf("cannot write a data folder: %w", err)
	}
	life, stop := context.WithCancel(p.life)
	stopped := make(chan struct{})
	s := &Sandbox{Installation: p.Installation, Limits: p.limits, HasGates: hasGates, folder: folder, user: p.user, measures: p.measures}
	s.life, s.log, s.stopped, s.markStopped = life, newServerLog(), stopped, sync.OnceFunc(func() { close(stopped) })
	if p.limits.AreSet() {
		s.niceness = visitorNiceness
	}
	s.connection, s.shortage = s.overSocket, p.shortage
	s.remove = func() {
		stop()
		if s.Standby != nil {
			s.Standby.close()
		}
		s.processes.Wait()
		freeSegment(folder)
		if s.mayHaveStrays.Load() || !p.keepFolder(files, folder) {
			_ = os.RemoveAll(folder) // Pool.Close tries again, and reports
		}
	}
	if err := s.writeFiles(configuration(p.Installation, folder, p.profile.settings+settings)); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot write a data folder: %w", err)
	}
	return s, nil
}

// startServer is given the template's caches if the catalogs are still the template's.
func (s *Sandbox) startServer(ctx context.Context, database string, caches map[string]string) (err error) {
	s.server, err = s.launch(ctx, s.log, syscall.SIGQUIT, filepath.Join(s.Bin, "postgres"), "-D", s.folder)
	if err == nil {
		err = s.writeFiles(caches)
	}
	if err == nil {
		err = s.connectObserver(ctx, database)
	}
	if err != nil {
		return fmt.Errorf("PostgreSQL did not start: %w", err)
	}
	s.renice(s.server)
	return nil
}

func (s *Sandbox) overSocket(role, database string) (*pgx.ConnConfig, error) {
	base, err := baseConfig()
	if err != nil {
		return nil, err
	}
	config := base.Copy()
	config.Host, config.User, config.Database = s.folder, role, database
	config.RuntimeParams = map[string]string{}
	return config, nil
}

// ConnectAsObserver opens a second connection like Observer.
func (s *Sandbox) ConnectAsObserver(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, s.Observer.Config())
}

func (s *Sandbox) connectObserver(ctx context.Context, database string) error {
	config, err := s.connection(observerRole, database)
	if err != nil {
		return err
	}
	config.RuntimeParams["application_name"] = "lockstep observer"
	// The observer runs none of the learner's code, and gives up rather than queue behind a session.
	config.RuntimeParams["search_path"] = "pg_catalog, pg_temp"
	config.RuntimeParams["row_security"] = "off"
	config.RuntimeParams["lock_timeout"] = "50ms"
	config.RuntimeParams["plan_cache_mode"] = "force_generic_plan"
	config.RuntimeParams["synchronous_commit"] = "local"
	// It has about twenty queries, and the default caches take 46 KB while empty.
	config.StatementCacheCapacity, config.DescriptionCacheCapacity = 64, 0
	s.Limits.RequireAnswers(&config.Config)
	observer, err := pgx.ConnectConfig(ctx, config)
	if err == nil {
		s.Observer = observer
	}
	return err
}

// SessionConfig says how to connect as the learner.
func (s *Sandbox) SessionConfig(database, application string) (*pgconn.Config, error) {
	config, err := s.connection(LearnerRole, database)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["application_name"] = application
	return &config.Config, nil
}

// AddDatabase clones the main database. No session may be connected.
func (s *Sandbox) AddDatabase(ctx context.Context, name string) error {
	_, err := s.Observer.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize()+" TEMPLATE "+Database+" OWNER "+LearnerRole)
	return err
}

// Stopped is closed once the server, its standby or its pooler has exited, other than for a restart. Any goroutine may use it.
func (s *Sandbox) Stopped() <-chan struct{} { return s.stopped }

// Close stops the server and removes its folder. It is safe to call twice.
func (s *Sandbox) Close() {
	s.closing.Do(func() {
		s.remove()
		closeConnection(s.Observer)
		if s.release != nil {
			s.release()
		}
	})
}

func closeConnection(conn *pgx.Conn) {
	if conn != nil {
		_ = conn.Close(context.Background()) // its server or database may be gone
		<-conn.PgConn().CleanupDone()
	}
}
