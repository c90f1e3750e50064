package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

const roomCases = "../../server/testdata/room"

// process is a server that is stopped when the test ends.
type process struct {
	*exec.Cmd
	url, logFile string
	stdout       *bufio.Reader
}

func startServer(t *testing.T, args ...string) *process {
	return start(t, command(t, append([]string{"serve", "--addr", "127.0.0.1:0", "--data", t.TempDir()}, args...)...))
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	p := &process{Cmd: cmd, logFile: filepath.Join(t.TempDir(), "log"), stdout: bufio.NewReader(must(cmd.StdoutPipe()))}
	log := must(os.Create(p.logFile))
	defer log.Close()
	cmd.Stderr = log
	must(0, cmd.Start())
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			_ = p.stop(os.Interrupt)
		}
	})
	line, err := p.stdout.ReadString('\n')
	if err != nil {
		t.Fatalf("the server did not start:\n%s", p.log())
	}
	p.url = strings.TrimSpace(line)
	return p
}

func (p *process) log() string { return string(must(os.ReadFile(p.logFile))) }

func (p *process) stop(signal os.Signal) error {
	must(0, p.Process.Signal(signal))
	return p.Wait()
}

// guest is a browser, as far as a server can tell.
type guest struct {
	t      *testing.T
	web    *http.Client
	dialer *websocket.Dialer
	header http.Header
}

func newGuest(t *testing.T) *guest {
	return &guest{t: t, web: &http.Client{}, dialer: &websocket.Dialer{}, header: http.Header{}}
}

type answer struct {
	status    int
	header    http.Header
	body, url string
}

func (g *guest) request(method, url, form string) answer {
	g.t.Helper()
	request := must(http.NewRequestWithContext(g.t.Context(), method, url, strings.NewReader(form)))
	request.Header, request.Close = g.header.Clone(), true
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := g.web.Do(request)
	if err != nil {
		g.t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body))), response.Request.URL.String()}
}

func (g *guest) expect(status int, method, url, form string) answer {
	g.t.Helper()
	got := g.request(method, url, form)
	if got.status != status {
		g.t.Fatalf("%s %s gave %d, want %d: %.300s", method, url, got.status, status, got.body)
	}
	return got
}

type line struct {
	t *testing.T
	*websocket.Conn
}

// tryDial gives the status of the handshake.
func (g *guest) tryDial(url string) (line, int) {
	g.t.Helper()
	conn, response, err := g.dialer.Dial(strings.Replace(url, "http", "ws", 1), g.header)
	if response == nil {
		g.t.Fatal(err)
	}
	defer response.Body.Close()
	if conn != nil {
		g.t.Cleanup(func() { conn.Close() })
	}
	return line{g.t, conn}, response.StatusCode
}

func (g *guest) dial(url string) line {
	g.t.Helper()
	l, status := g.tryDial(url)
	if l.Conn == nil {
		g.t.Fatalf("%s gave %d", url, status)
	}
	return l
}

func (l line) say(op string) line {
	must(0, l.WriteMessage(websocket.TextMessage, []byte(op)))
	return l
}

func (l line) until(kind string) map[string]any {
	l.t.Helper()
	for must(0, l.SetReadDeadline(time.Now().Add(time.Minute))); ; {
		var frame map[string]any
		if err := l.ReadJSON(&frame); frame["type"] == kind {
			return frame
		} else if err != nil || frame["type"] == "refused" {
			l.t.Fatalf("waiting for %s: %v %v", kind, frame, err)
		}
	}
}

func (l line) playToTheEnd() {
	l.t.Helper()
	for range int(l.until("ready")["steps"].(float64)) {
		if checked := l.say(`{"op":"step"}`).until("checked"); checked["matches"] != true {
			l.t.Errorf("a step went another way: %v", checked)
		}
	}
}
