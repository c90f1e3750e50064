package sandbox

import "strings"

// Names inside every sandbox.
const (
	Database     = "lockstep"
	LearnerRole  = "learner"
	observerRole = "lockstep_observer"
	WorkerRole   = "lockstep_worker"
)

const serverSettings = `
listen_addresses = ''
max_connections = 16
superuser_reserved_connections = 0
max_prepared_transactions = 10
restart_after_crash = off

# Small and disposable.
shared_buffers = 2MB
huge_pages = off
dynamic_shared_memory_type = mmap
temp_file_limit = 64MB
fsync = off
full_page_writes = off
wal_init_zero = off
wal_level = minimal
max_wal_senders = 0
min_wal_size = 2MB
max_wal_size = 16MB
jit = off

# Nothing runs but the sessions, so nothing else can block them.
autovacuum = off
max_worker_processes = 0
max_logical_replication_workers = 0

# The log says when a waiter's deadlock check has run and who has the lock, and little else.
deadlock_timeout = 1ms
log_lock_waits = on
log_line_prefix = '%n '
log_min_messages = log
log_min_error_statement = panic
log_checkpoints = off

timezone = UTC
datestyle = 'iso, mdy'
lc_messages = C
default_text_search_config = 'pg_catalog.english'
`

// The socket's folder is private, and the superuser cannot log in at all.
const accessRules = "local all " + LearnerRole + "," + observerRole + "," + WorkerRole + " trust\n" +
	"local replication " + observerRole + " trust\n"

func configuration(install Installation, folder, settings string) map[string]string {
	settings += `unix_socket_directories = '"` + strings.NewReplacer(`'`, `''`, `"`, `""`, `\`, `\\`).Replace(folder) + "\"'\n"
	if install.Major >= 18 {
		settings += "io_method = sync\n"
	}
	return map[string]string{"postgresql.conf": settings, "pg_hba.conf": accessRules, "pg_ident.conf": ""}
}
