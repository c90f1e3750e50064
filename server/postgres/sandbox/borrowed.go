package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	borrowDeadline = 30 * time.Second
	// quickDeadlockTimeout is for a role that may set it.
	quickDeadlockTimeout = "10ms"
)

// lender is a server that somebody else runs. It lends one scratch database per sandbox.
type lender struct {
	config          *pgx.ConnConfig
	deadlockTimeout time.Duration
}

// borrow never puts the URL in an error, since it may hold a password.
func borrow(ctx context.Context, url string) (*lender, Installation, error) {
	install := Installation{IsBorrowed: true}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, install, errors.New("the database URL cannot be read; write postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
			"with any special character percent-encoded")
	}
	l := &lender{config: config}
	err = l.withConnection(ctx, config, func(ctx context.Context, conn *pgx.Conn) error {
		if err := checkIsDirect(ctx, conn); err != nil {
			return err
		}
		if err := l.speakEnglish(ctx, conn); err != nil {
			return err
		}
		if _, err := conn.Exec(ctx, "SET deadlock_timeout = '"+quickDeadlockTimeout+"'"); err == nil {
			config.RuntimeParams["deadlock_timeout"] = quickDeadlockTimeout
		}
		return conn.QueryRow(ctx, `SELECT split_part(current_setting('server_version'), ' ', 1),
			current_setting('server_version_num')::int / 10000, current_setting('deadlock_timeout')::interval`).
			Scan(&install.Version, &install.Major, &l.deadlockTimeout)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the server did not answer within %s; if the URL leads to a pooler, %s", borrowDeadline, needsDirect)
	}
	if err == nil && install.Major < oldestMajor {
		err = fmt.Errorf("the server is PostgreSQL %s; Lockstep needs %d or later", install.Version, oldestMajor)
	}
	return l, install, err
}

const needsDirect = "Lockstep needs a direct connection, so give the address and port of PostgreSQL itself"

// checkIsDirect goes by the process id, which a pooler makes up. It leaves nothing behind on a pooled connection.
func checkIsDirect(ctx context.Context, conn *pgx.Conn) error {
	var pid uint32
	if err := conn.QueryRow(ctx, "SELECT pg_catalog.pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid); err != nil {
		return err
	}
	if pid != conn.PgConn().PID() {
		return errors.New("the database URL leads to a pooler or a proxy, which hides who waits for whom; " + needsDirect)
	}
	return nil
}

// speakEnglish asks for the messages that a private server gives. Only a role with the right to can change them.
func (l *lender) speakEnglish(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, "SET lc_messages = 'C'"); err == nil {
		l.config.RuntimeParams["lc_messages"] = "C"
		return nil
	}
	_, err := conn.Exec(ctx, "SELECT 1 / 0")
	failure, isFailure := errors.AsType[*pgconn.PgError](err)
	if !isFailure {
		return err
	}
	if failure.Message != "division by zero" {
		return fmt.Errorf("the server's messages are not in English (%q), so no error would match a file; "+
			"have a superuser run ALTER ROLE %s SET lc_messages = 'C'", failure.Message, pgx.Identifier{l.config.User}.Sanitize())
	}
	return nil
}

// privateDefaults are what a private server has, of the settings that show in output and that any role may change.
var privateDefaults = map[string]string{
	"timezone": "UTC", "datestyle": "iso, mdy", "intervalstyle": "postgres", "extra_float_digits": "1", "bytea_output": "hex",
	"client_encoding": "UTF8", "lc_monetary": "C", "lc_numeric": "C", "lc_time": "C", "default_text_search_config": "pg_catalog.english",
	"search_path": `"$user", public`, "standard_conforming_strings": "on", "client_min_messages": "notice",
	"default_transaction_isolation": "read committed", "default_transaction_read_only": "off", "default_transaction_deferrable": "off",
	"statement_timeout": "0", "lock_timeout": "0", "idle_in_transaction_session_timeout": "0", "idle_session_timeout": "0",
}

// withConnection is not ended by ctx: a database that is half made or half dropped would stay behind.
func (l *lender) withConnection(ctx context.Context, config *pgx.ConnConfig, work func(context.Context, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), borrowDeadline)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	return errors.Join(work(ctx, conn), conn.Close(ctx))
}

func (l *lender) exec(ctx context.Context, sql string) error {
	return l.withConnection(ctx, l.config, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql)
		return err
	})
}

func (p *Pool) startBorrowed(ctx context.Context) (*Sandbox, error) {
	l, name := p.lender, "lockstep_"+strings.ToLower(rand.Text())
	// The locale is a private server's, so that rows sort the same.
	create := "CREATE DATABASE " + name + " TEMPLATE template0 ENCODING 'UTF8' LC_COLLATE 'C' LC_CTYPE 'C'"
	if p.Major >= 15 {
		create += " LOCALE_PROVIDER libc"
	}
	if err := l.exec(ctx, create); err != nil {
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "42501" {
			return nil, fmt.Errorf("cannot make a scratch database, for which the role needs CREATEDB: %w", err)
		}
		return nil, fmt.Errorf("cannot make a scratch database: %w", err)
	}
	s := &Sandbox{Installation: p.Installation, UnloggedCheckAfter: l.deadlockTimeout, log: newServerLog(), stopped: make(chan struct{})}
	s.connection = func(_, database string) (*pgx.ConnConfig, error) {
		config := l.config.Copy()
		// Any other name leads nowhere, as on a private server, rather than to a neighbour.
		config.Database = name
		if database != Database {
			config.Database += "_" + database
		}
		maps.Copy(config.RuntimeParams, privateDefaults)
		return config, nil
	}
	s.remove = func() {
		config, _ := s.connection(LearnerRole, Database)
		// If this fails, either it did not matter or the drop says so.
		_ = l.withConnection(ctx, config, rollBackPrepared)
		if err := l.exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			p.noteLeftover(fmt.Errorf("the scratch database %s could not be dropped; drop it yourself: %w", name, err))
		}
	}
	if err := s.connectObserver(ctx, Database); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func rollBackPrepared(ctx context.Context, conn *pgx.Conn) error {
	rows, _ := conn.Query(ctx, "SELECT format('ROLLBACK PREPARED %L', "+
		"gid) FROM pg_catalog.pg_prepared_xacts WHERE database = current_database()")
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, sql := range statements {
		_, failure := conn.Exec(ctx, sql)
		err = errors.Join(err, failure)
	}
	return err
}
