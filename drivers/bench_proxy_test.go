//go:build drivers

package drivers

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"lockstep/server/postgres/sandbox/sandboxtest"
)

// pooled puts PgBouncer on a port of loopback, before a bare sandbox.
func pooled(tb testing.TB, server endpoint) endpoint {
	free := must((&net.ListenConfig{}).Listen(tb.Context(), "tcp", "127.0.0.1:0"))
	pooler := endpoint{"127.0.0.1", free.Addr().(*net.TCPAddr).Port, "unused"}
	free.Close()
	config := fmt.Sprintf("[databases]\n* = host=%s user=learner\n[pgbouncer]\nlisten_addr = %s\nlisten_port = %d\n"+
		"unix_socket_dir =\nauth_type = any\npool_mode = session\n", server.host, pooler.host, pooler.port)
	// PgBouncer refuses to be root, and only the server's own user can reach its socket.
	if os.Geteuid() == 0 {
		config += "user = nobody\n"
	}
	file := filepath.Join(server.host, "pgbouncer.ini")
	must(0, os.WriteFile(file, []byte(config), 0o644))
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, program, file)
	tb.Cleanup(func() {
		stop()
		_ = cmd.Wait()
	})
	must(0, cmd.Start())
	sandboxtest.Eventually(tb, "PgBouncer listens", func() bool {
		conn, err := pooler.connect(ctx)
		return err == nil && conn.Close(ctx) == nil
	})
	return pooler
}

func pgbenchOn(tb testing.TB, server endpoint, args ...string) string {
	tb.Helper()
	got := run(tb, append(server.env(), "PGSSLMODE=disable"), append([]string{pgbench()}, args...)...)
	if got.status != 0 {
		tb.Fatal(got)
	}
	return got.stdout
}

// selectOnly gives the mean latency of one client, in microseconds. pgbench prints its own too coarsely.
func selectOnly(tb testing.TB, server endpoint, protocol string, statements int) float64 {
	report := pgbenchOn(tb, server, "--select-only", "--no-vacuum", "--protocol", protocol, "--transactions", strconv.Itoa(statements))
	return 1e6 / must(strconv.ParseFloat(regexp.MustCompile(`tps = ([\d.]+)`).FindStringSubmatch(report)[1], 64))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func BenchmarkSelectOnly(b *testing.B) {
	// Lockstep records 5,000 statements. Two stretches are past that, and the second of them is measured.
	const rounds, stretch = 7, 4500
	for _, protocol := range []string{"simple", "extended", "prepared"} {
		b.Run(protocol, func(b *testing.B) {
			direct := bareSandbox(b)
			pooler := pooled(b, direct)
			pgbenchOn(b, direct, "--initialize", "--init-steps", "dtGvp")
			latencies := map[string][]float64{}
			measure := func(name string, server endpoint) {
				latencies[name] = append(latencies[name], selectOnly(b, server, protocol, stretch))
			}
			for b.Loop() {
				for range rounds {
					proxy := recordingProxy(b, "")
					pgbenchOn(b, proxy, "--initialize", "--init-steps", "dtGvp")
					measure("direct", direct)
					measure("pgbouncer", pooler)
					measure("recorded", proxy)
					selectOnly(b, proxy, protocol, stretch)
					measure("unrecorded", proxy)
				}
			}
			b.ReportMetric(0, "ns/op")
			for name, values := range latencies {
				b.ReportMetric(median(values), name+"-µs")
			}
			b.ReportMetric(median(latencies["recorded"])/median(latencies["pgbouncer"]), "ratio")
		})
	}
}
