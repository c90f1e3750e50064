package main

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lockstep/server/postgres/sandbox/sandboxtest"
)

const settledOutput = `A> SELECT string_agg(v, '' ORDER BY v) AS sorted, upper('é'), interval '1 day' AS i, 1.5::money AS m
   FROM unnest('{a,B}'::text[]) v;
 sorted | upper |   i   |   m
--------+-------+-------+-------
 Ba     | é     | 1 day | $1.50
(1 row)

A> SHOW transaction_isolation;
 transaction_isolation
-----------------------
 read committed
(1 row)

A> SELECT 1 / 0;
ERROR:  22012: division by zero`

func TestAServersOwnLocaleAndDefaultsChangeNoOutput(t *testing.T) {
	address, ask := authorsServer(t)
	run := func(statements ...string) {
		for _, sql := range statements {
			ask(sql)
		}
	}
	if ask("SHOW server_version_num") >= "150000" {
		run("CREATE DATABASE icu TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'de'", "ALTER DATABASE template0 IS_TEMPLATE false",
			"DROP DATABASE template0", "ALTER DATABASE icu RENAME TO template0",
			"UPDATE pg_database SET datistemplate = true, datcollversion = NULL WHERE datname = 'template0'") // as initdb leaves it
	}
	run("ALTER ROLE learner SET intervalstyle = iso_8601", "ALTER ROLE learner SET lc_monetary = 'de_DE.UTF-8'",
		"ALTER ROLE learner SET default_transaction_isolation = serializable")
	file := written(t, "settled.md", settledOutput)
	expect(t, command(t, "verify", "--database-url", address, file), 0, "1 passed")

	run("ALTER ROLE learner SET lc_messages = 'de_DE.UTF-8'", "SET lc_messages = 'de_DE.UTF-8'")
	if !strings.Contains(ask("SELECT pg_describe_object('pg_class'::regclass, 'pg_class'::regclass, 0)"), "Tabelle") {
		t.Skip("this PostgreSQL has no German messages")
	}
	expect(t, command(t, "verify", "--database-url", address, file), badInput, "Division durch Null", `ALTER ROLE "learner" SET lc_messages`)
	run("ALTER ROLE learner SUPERUSER")
	expect(t, command(t, "verify", "--database-url", address, file), 0, "1 passed")
}

func TestAPoolerIsNamedAsTheCause(t *testing.T) {
	address, _ := authorsServer(t)
	// PgBouncer refuses to be root, and the server's own folder is one that its user can write to.
	folder := must(url.Parse(address)).Query().Get("host")
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	for port, mode := range map[int]string{6001: "session", 6002: "transaction"} {
		config := fmt.Sprintf("[databases]\n* = host=%s user=learner\n[pgbouncer]\nunix_socket_dir = %[1]s\nlisten_port = %d\n"+
			"auth_type = any\npool_mode = %s\n", folder, port, mode)
		if os.Geteuid() == 0 {
			config += "user = nobody\n"
		}
		file := filepath.Join(folder, mode+".ini")
		must(0, os.WriteFile(file, []byte(config), 0o644))
		pooler := exec.CommandContext(t.Context(), program, file)
		must(0, pooler.Start())
		t.Cleanup(func() { _ = pooler.Wait() })
		sandboxtest.Eventually(t, "PgBouncer listens", func() bool {
			_, err := os.Stat(fmt.Sprintf("%s/.s.PGSQL.%d", folder, port))
			return err == nil
		})
		pooled := fmt.Sprintf("%s&port=%d", address, port)
		expect(t, command(t, "verify", "--database-url", pooled, cases+"pass/terse.md"), badInput, "needs a direct connection")
	}
}
