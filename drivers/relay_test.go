//go:build drivers

package drivers

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A carrier passes one direction of a connection on, until either end closes.
type carrier func(to io.Writer, from io.Reader)

func intact(to io.Writer, from io.Reader) { _, _ = io.Copy(to, from) }

// relay forwards a port on loopback to a server until the test ends, and returns the port.
// carriers is called once for each connection, in order.
func relay(tb testing.TB, network, address string, carriers func() (up, down carrier)) int {
	listener := must((&net.ListenConfig{}).Listen(tb.Context(), "tcp", "127.0.0.1:0"))
	var tasks sync.WaitGroup
	tb.Cleanup(func() {
		listener.Close()
		tasks.Wait()
	})
	tasks.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := (&net.Dialer{}).DialContext(tb.Context(), network, address)
			if err != nil {
				client.Close() // which the client reports
				continue
			}
			up, down := carriers()
			tasks.Go(func() {
				up(server, client)
				server.Close()
			})
			tasks.Go(func() {
				down(client, server)
				client.Close()
			})
		}
	})
	return listener.Addr().(*net.TCPAddr).Port
}
