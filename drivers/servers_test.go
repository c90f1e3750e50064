//go:build drivers

package drivers

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/sandbox/sandboxtest"
)

const clientSetup = "clients/setup.sql"

// endpoint is how a client reaches a server that has run clientSetup. The host may be the folder of a socket.
type endpoint struct {
	host     string
	port     int
	password string
}

func (e endpoint) env() []string {
	return []string{"PGHOST=" + e.host, "PGPORT=" + strconv.Itoa(e.port), "PGUSER=learner", "PGPASSWORD=" + e.password, "PGDATABASE=lockstep"}
}

func (e endpoint) connect(ctx context.Context) (*pgconn.PgConn, error) {
	return pgconn.Connect(ctx, fmt.Sprintf("host='%s' port=%d user=learner password='%s' dbname=lockstep sslmode=disable", e.host, e.port, e.password))
}

// behind is the same server by way of a relay.
func (e endpoint) behind(tb testing.TB, carriers func() (up, down carrier)) endpoint {
	network, address := pgconn.NetworkAddress(e.host, uint16(e.port))
	return endpoint{"127.0.0.1", relay(tb, network, address, carriers), e.password}
}

// bareSandbox has no proxy.
func bareSandbox(tb testing.TB) endpoint {
	config := must(sandboxtest.Take(tb).SessionConfig(sandbox.Database, ""))
	conn := must(pgconn.ConnectConfig(tb.Context(), config))
	defer conn.Close(tb.Context())
	must(conn.Exec(tb.Context(), string(must(os.ReadFile(clientSetup)))).ReadAll())
	return endpoint{config.Host, int(config.Port), "unused"}
}

// recordingProxy is that of a lockstep record whose command only waits for the test to end.
// It must then report the finding, or none if that is empty.
func recordingProxy(tb testing.TB, finding string) (proxy endpoint) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	tb.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, "record", "--pg-bin", sandboxtest.Pool.Bin, "--setup", clientSetup, "--out", os.DevNull,
		"--", "sh", "-c", `echo "$PGHOST $PGPORT $PGPASSWORD"; cat`)
	var stderr strings.Builder
	cmd.Stderr, cmd.WaitDelay = &stderr, 20*time.Second
	stdin, stdout := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	must(0, cmd.Start())
	tb.Cleanup(func() {
		stdin.Close()
		_, _ = io.Copy(io.Discard, stdout)
		if err := cmd.Wait(); (err == nil) != (finding == "") || !strings.Contains(stderr.String(), finding) {
			tb.Errorf("lockstep record: %v\n%s", err, &stderr)
		}
	})
	if _, err := fmt.Fscan(stdout, &proxy.host, &proxy.port, &proxy.password); err != nil {
		tb.Fatalf("lockstep record did not start its command: %v", err)
	}
	return proxy
}

// askingForTLS runs a program with sslmode=prefer, and with the psql and pgbench under test first on its PATH.
func askingForTLS(program ...string) []string {
	path := "PATH=" + filepath.Dir(psql()) + ":" + os.Getenv("PATH")
	return append([]string{"env", "PGSSLMODE=prefer", path}, program...)
}
