// Package pooler runs a PgBouncer in front of a sandbox, and tells which server connection each client has.
package pooler

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/protocol"
)

// These only name sockets in the sandbox's folder.
const (
	Port       = 6432
	tapPort    = 6433
	serverPort = 5432
)

// console is the only role that may ask PgBouncer about itself.
const console = "lockstep_console"

// No timer ends a connection or a wait, and nothing runs on a server connection but what clients send and the reset of session mode.
const configuration = `
[pgbouncer]
unix_socket_dir = %s
listen_port = %d
pool_mode = %s
default_pool_size = %d
auth_type = trust
auth_file = %[1]s/pgbouncer.users
stats_users = ` + console + `
ignore_startup_parameters = extra_float_digits
query_wait_timeout = 0
server_idle_timeout = 0
server_lifetime = 1000000
server_check_query =
log_connections = 0
log_disconnections = 0
log_stats = 0

[databases]
`

// Options say how the pooler is set up.
type Options struct {
	protocol.Pooler
	// Databases are those beside the main one.
	Databases []string
	// Settings are those that each server connection logs in with.
	Settings map[string]string
}

// Pooler belongs to the owner of its sandbox, who closes it first.
type Pooler struct {
	Options
	folder   string
	stop     func()
	console  *pgconn.PgConn
	listener net.Listener
	tasks    sync.WaitGroup

	mu   sync.Mutex
	taps []*tap
	// opened counts the server connections so far.
	opened int
}

// Start opens no server connection yet.
func Start(ctx context.Context, box *sandbox.Sandbox, options Options) (_ *Pooler, err error) {
	p := &Pooler{Options: options, folder: box.Folder(), stop: func() {}}
	if p.listener, err = (&net.ListenConfig{}).Listen(ctx, "unix", p.socket(tapPort)); err != nil {
		return nil, err
	}
	p.tasks.Go(p.accept)
	if err := p.start(ctx, box); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Pooler) socket(port int) string {
	return filepath.Join(p.folder, ".s.PGSQL."+strconv.Itoa(port))
}

func (p *Pooler) start(ctx context.Context, box *sandbox.Sandbox) error {
	text := fmt.Sprintf(configuration, p.folder, Port, p.Mode, p.Size)
	for _, name := range append([]string{sandbox.Database}, p.Databases...) {
		text += fmt.Sprintf("%s = host='%s' port=%d\n", name, strings.ReplaceAll(p.folder, "'", "''"), tapPort)
	}
	users := ""
	for _, role := range []string{sandbox.LearnerRole, sandbox.WorkerRole, console} {
		users += fmt.Sprintf("%q %q\n", role, "") // none has a password
	}
	tapSocket := filepath.Base(p.socket(tapPort))
	if err := errors.Join(box.Give(tapSocket), box.WriteFile("pgbouncer.users", users), box.WriteFile("pgbouncer.ini", text)); err != nil {
		return err
	}
	stop, err := box.StartPgBouncer(ctx, "pgbouncer.ini")
	if err != nil {
		return err
	}
	p.stop = stop
	config, err := box.SessionConfig("pgbouncer", console)
	if err != nil {
		return err
	}
	config.Port, config.User = Port, console
	box.Limits.RequireAnswers(config)
	p.console, err = pgconn.ConnectConfig(ctx, config)
	return err
}

// Close returns once PgBouncer has gone, and its backends with it, but for those that are busy.
func (p *Pooler) Close(busy ...uint32) {
	p.stop()
	if p.console != nil {
		_ = p.console.Close(context.Background()) // its other end is gone
		<-p.console.CleanupDone()
	}
	_ = p.listener.Close()
	p.abandon(func(pid uint32) bool { return slices.Contains(busy, pid) })
	overdue := time.AfterFunc(leaveDeadline, func() { p.abandon(func(uint32) bool { return true }) })
	defer overdue.Stop()
	p.tasks.Wait()
}

// leaveDeadline is how long an idle backend gets to go.
const leaveDeadline = 20 * time.Second

func (p *Pooler) abandon(isMeant func(pid uint32) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.taps {
		if isMeant(t.linked.PID) {
			_ = t.server.Close()
		}
	}
}

// Backends are the process ids of the server connections that are open.
func (p *Pooler) Backends() (pids []uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.taps {
		pids = append(pids, t.linked.PID)
	}
	return pids
}

// Clients is what the pooler's clients are known to do.
type Clients struct {
	// Linked have a server connection, and Queued have asked for one.
	Linked, Queued int
	// Running are the backends that may be answering.
	Running []uint32
}

// IsAtRest reports whether PgBouncer has nothing left to do, and agrees about its clients.
// All that the other backends have said has then been passed on, and each queued client waits for a pool that is full.
func (p *Pooler) IsAtRest(ctx context.Context, known Clients) (bool, error) {
	p.mu.Lock()
	isStirring := slices.ContainsFunc(p.taps, func(t *tap) bool {
		return t.isClosing || !slices.Contains(known.Running, t.linked.PID) && !t.server.IsDrained()
	})
	open := len(p.taps)
	p.mu.Unlock()
	if isStirring {
		return false, nil
	}
	// PgBouncer has one thread. By its second answer, it has dealt with all that was sent before the first question.
	_, _ = p.console.Exec(ctx, "SHOW VERSION").ReadAll() // if this fails, so does the next
	results, err := p.console.Exec(ctx, "SHOW POOLS").ReadAll()
	if err != nil {
		return false, fmt.Errorf("PgBouncer does not answer: %w", err)
	}
	var active, idle, waiting int
	for _, row := range results[0].Rows {
		count := map[string]int{}
		for i, field := range results[0].FieldDescriptions {
			count[field.Name], _ = strconv.Atoi(string(row[i])) // some are names
		}
		if count["sv_login"]+count["sv_tested"] > 0 || count["cl_waiting"] > 0 && count["sv_active"] < p.Size {
			return false, nil
		}
		active, idle, waiting = active+count["sv_active"], idle+count["sv_idle"]+count["sv_used"], waiting+count["cl_waiting"]
	}
	// A client that goes while it is queued stays in the count until its turn comes.
	return active == known.Linked && active+idle == open && waiting >= known.Queued, nil
}
