package main

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/room"
)

// cluster is two replicas behind nginx, which has a configuration from docs/operating.md.
type cluster struct {
	t                     *testing.T
	address, origin, base string
	transport             *http.Transport
	replicas              [2]*process
	folders               [2]string
}

// blocksOf gives the code blocks of one language in docs/operating.md.
func blocksOf(language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(must(os.ReadFile("../../docs/operating.md")), -1) {
		blocks = append(blocks, string(match[1]))
	}
	return blocks
}

func startCluster(t *testing.T, base, recipe string) *cluster {
	c := &cluster{t: t, base: base, folders: [2]string{t.TempDir(), t.TempDir()}}
	// This server lends its certificate, which is good for example.com, and then its port.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	c.address = lender.Listener.Addr().String()
	c.origin = strings.Replace(lender.URL, "127.0.0.1", "lockstep.example.com", 1)
	c.transport = &http.Transport{
		TLSClientConfig: lender.Client().Transport.(*http.Transport).TLSClientConfig,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, network, c.address)
		},
	}
	c.startReplica(0)
	c.startReplica(1)

	folder := t.TempDir()
	write := func(name string, data []byte) { must(0, os.WriteFile(filepath.Join(folder, name), data, 0o600)) }
	write("certificate.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	write(
		"key.pem",
		pem.EncodeToMemory(
			&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))},
		),
	)
	write("nginx.conf", c.configuration(recipe, folder))
	lender.Close()
	c.startNginx(folder)
	return c
}

func (c *cluster) addressOf(replica int) string {
	if c.replicas[replica] == nil {
		return "127.0.0.1:0"
	}
	return strings.Split(c.replicas[replica].url, "/")[2]
}

func (c *cluster) startReplica(i int) {
	c.replicas[i] = start(c.t, command(c.t, "serve", roomCases, "--addr", c.addressOf(i), "--data", c.folders[i], "--base-path", c.base,
		"--public-url", c.origin, "--trusted-proxy", "127.0.0.1", "--log-level", "info", "--drain", "1h"))
}

func (c *cluster) configuration(text, folder string) []byte {
	text = strings.NewReplacer("10.0.0.11:8080", c.addressOf(0), "10.0.0.12:8080", c.addressOf(1),
		"listen 443", "listen "+c.address, "/etc/ssl/lockstep", folder).Replace(text)
	for _, directive := range regexp.MustCompile(`(?m)^\s*(?:server|listen) ([^{\s]+)`).FindAllStringSubmatch(text, -1) {
		if !strings.HasPrefix(directive[1], "127.0.0.1:") {
			c.t.Fatalf("the docs have an address that this test does not replace: %s", directive[1])
		}
	}
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		text += kind + "_temp_path " + folder + ";\n"
	}
	return fmt.Appendf(nil, "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;\n%s}", text)
}

func (c *cluster) startNginx(folder string) {
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // which Debian leaves off an ordinary user's PATH
	}
	nginx := exec.CommandContext(c.t.Context(), program, "-p", folder, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = c.t.Output()
	if err := nginx.Start(); err != nil {
		c.t.Fatalf("%v; on Debian, install nginx", err)
	}
	c.t.Cleanup(func() { _ = nginx.Wait() })
	sandboxtest.Eventually(c.t, "nginx listens", func() bool {
		conn, err := c.transport.DialContext(c.t.Context(), "tcp", "")
		return err == nil && conn.Close() == nil
	})
}

func (c *cluster) url(path string) string { return c.origin + c.base + path }

func (c *cluster) guest() *guest {
	g, jar := newGuest(c.t), must(cookiejar.New(nil))
	g.web.Transport, g.web.Jar = c.transport, jar
	g.dialer.NetDialContext, g.dialer.TLSClientConfig, g.dialer.Jar = c.transport.DialContext, c.transport.TLSClientConfig, jar
	g.header.Set("Origin", c.origin)
	return g
}

// openRooms opens them until each replica has two, and returns their addresses by replica.
func (c *cluster) openRooms(trainer *guest) (rooms [2][]string) {
	for len(rooms[0]) < 2 || len(rooms[1]) < 2 {
		code := room.NewCode()
		opened := trainer.expect(http.StatusOK, "POST", c.url("/r/"+code+"/open"), "")
		if !must(http.ParseSetCookie(opened.header.Get("Set-Cookie"))).Secure {
			c.t.Error("the trainer's cookie is not Secure")
		}
		holder := slices.IndexFunc(c.folders[:], func(folder string) bool {
			_, err := os.Stat(filepath.Join(folder, "rooms", code+".json"))
			return err == nil
		})
		if rooms[holder] = append(rooms[holder], c.url("/r/"+code)); len(rooms[holder]) > 40 {
			c.t.Fatal("the rooms all land on one replica")
		}
	}
	return [2][]string{rooms[0][:2], rooms[1][:2]}
}

func stageOf(g *guest, room, query string) line {
	return g.dial(room + "/ws/runs/" + g.dial(room + "/ws" + query).until("room")["stage"].(string) + query)
}

func TestRoomsOnTwoReplicasBehindNginx(t *testing.T) {
	for name, base := range map[string]string{"at the root": "", "under a base path": "/team/lockstep"} {
		t.Run(name, func(t *testing.T) {
			c := startCluster(t, base, blocksOf("nginx")[0])
			trainer, learner := c.guest(), c.guest()
			rooms := c.openRooms(trainer)
			for _, room := range slices.Concat(rooms[:]...) {
				learner.expect(http.StatusOK, "POST", room+"/join", "nickname=Learner")
				trainer.dial(room + "/ws?as=trainer").say(`{"op":"go","scenario":"queue","mode":"follow"}`).until("done")
				following := stageOf(learner, room, "")
				following.until("caught_up")
				stageOf(trainer, room, "?as=trainer").say(`{"op":"step"}`)
				following.until("checked")
			}

			must(0, c.replicas[0].stop(os.Interrupt))
			learner.expect(http.StatusBadGateway, "GET", rooms[0][0]+"/who", "")
			learner.expect(http.StatusOK, "GET", rooms[1][0]+"/who", "")
			learner.dial(c.url("/ws?scenario=queue")).playToTheEnd()
			c.startReplica(0)
			stageOf(learner, rooms[0][0], "").until("checked")
		})
	}
}

func TestRunsOnTwoReplicasBehindNginx(t *testing.T) {
	c := startCluster(t, "", blocksOf("nginx")[0])
	g := c.guest()
	g.expect(http.StatusOK, "GET", c.url("/s/queue"), "")
	g.expect(http.StatusOK, "POST", c.url("/play/parse"), strings.Repeat("x", 1<<20))
	g.header.Set("X-Forwarded-For", "192.0.2.1") // as from a further proxy on loopback
	for range c.replicas {
		g.dial(c.url("/ws?scenario=queue")).playToTheEnd()
	}
	for _, replica := range c.replicas {
		if !strings.Contains(replica.log(), "kind=alone client=192.0.2.1") {
			t.Errorf("a replica has no run of the forwarded client:\n%s", replica.log())
		}
	}

	must(0, c.replicas[0].Process.Signal(syscall.SIGTERM))
	sandboxtest.Eventually(t, "it drains", func() bool {
		return newGuest(t).request("GET", c.replicas[0].url+"/readyz", "").status == http.StatusServiceUnavailable
	})
	for range 2 {
		g.dial(c.url("/ws?scenario=queue")).playToTheEnd()
	}

	g.header.Set("Origin", "https://elsewhere.example.com")
	g.expect(http.StatusForbidden, "POST", c.url("/r/"+room.NewCode()+"/open"), "")
	if _, status := g.tryDial(c.url("/ws")); status != http.StatusForbidden {
		t.Errorf("a socket from another origin got %d", status)
	}
	g.expect(http.StatusForbidden, "GET", strings.Replace(c.url("/"), "lockstep.", "elsewhere.", 1), "")
}
