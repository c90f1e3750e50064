package sandbox

import (
	"context"
	"os"

	"golang.org/x/sys/unix"
)

// SpecDatabase is the main database of a server for specs. PostgreSQL's test driver names it so.
const SpecDatabase = "isolation_regression"

// A spec's output may depend on any default, so these change only what the test driver changes,
// and what no session can notice but by asking.
const specSettings = `
listen_addresses = ''
superuser_reserved_connections = 0
max_prepared_transactions = 10
restart_after_crash = off
max_logical_replication_workers = 0

# Autovacuum stays on, since without it CREATE INDEX records no statistics and plans change.
# It never finds work.
autovacuum_naptime = 24d
autovacuum_vacuum_threshold = 2000000000
autovacuum_analyze_threshold = 2000000000
autovacuum_vacuum_insert_threshold = -1

huge_pages = off
dynamic_shared_memory_type = mmap
fsync = off
full_page_writes = off
wal_init_zero = off
max_wal_size = 256MB
jit = off

log_min_messages = log
log_min_error_statement = panic
log_checkpoints = off

timezone = 'America/Los_Angeles'
datestyle = 'Postgres, MDY'
intervalstyle = postgres_verbose
bytea_output = hex
lc_messages = C
lc_monetary = C
lc_numeric = C
lc_time = C
default_text_search_config = 'pg_catalog.english'
`

// profile is what differs between the servers of scenarios and those of specs.
type profile struct{ database, settings, folder string }

func profileFor(options Options) profile {
	if options.ForSpecs {
		return profile{SpecDatabase, specSettings, specFolder()}
	}
	return profile{Database, serverSettings, os.TempDir()}
}

const (
	memoryFolder = "/dev/shm"
	// roomInMemory is far more than a suite needs, and far more than a container's default.
	roomInMemory = 4 << 30
)

// specFolder prefers memory, since specs make and drop tables by the thousand.
func specFolder() string {
	var space unix.Statfs_t
	if os.Getenv("TMPDIR") == "" && unix.Access(memoryFolder, unix.W_OK) == nil &&
		unix.Statfs(memoryFolder, &space) == nil && space.Bavail*uint64(space.Bsize) >= roomInMemory {
		return memoryFolder
	}
	return os.TempDir()
}

// AddStandardDatabases gives a server for specs the three databases that initdb makes. They are left out
// until asked for, since they would make every server four times as large. No session may be connected.
func (s *Sandbox) AddStandardDatabases(ctx context.Context) error {
	for _, database := range []string{"template0 IS_TEMPLATE true ALLOW_CONNECTIONS false", "template1 IS_TEMPLATE true", "postgres"} {
		if _, err := s.Observer.Exec(ctx, "CREATE DATABASE "+database+" TEMPLATE "+SpecDatabase+" OWNER "+LearnerRole); err != nil {
			return err
		}
	}
	return nil
}
