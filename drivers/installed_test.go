//go:build drivers

package drivers

import "testing"

func TestEveryClientIsInstalled(t *testing.T) {
	build(t, "./clients/pgx")
	for _, got := range []result{
		lockstep(t, "--help"),
		run(t, nil, psql(), "--version"),
		run(t, nil, pgbench(), "--version"),
		run(t, nil, node, "--eval", "require('pg')"),
		run(t, nil, python, "-c", "import psycopg"),
		run(t, nil, java, "--dry-run", "-cp", jdbcJar, "org.postgresql.util.PGJDBCMain"),
	} {
		if got.status != 0 {
			t.Error(got)
		}
	}
}
