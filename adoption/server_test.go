//go:build adoption

package adoption

import (
	"bufio"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// server is stopped when the test ends.
type server struct {
	t   *testing.T
	url string
}

func serve(t *testing.T, s shell, lockstep string, args ...string) server {
	t.Helper()
	cmd := s.command(t.Context(), append([]string{lockstep, "serve", "--addr", "127.0.0.1:0"}, args...)...)
	cmd.Stderr = t.Output()
	stdout := must(cmd.StdoutPipe())
	must(0, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal("the server did not start")
	}
	return server{t, strings.TrimSpace(url)}
}

func (s server) get(path string) string {
	s.t.Helper()
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+path, nil)))
	must(0, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s answered %s", path, response.Status)
	}
	return string(must(io.ReadAll(response.Body)))
}

func (s server) takeTheTour() {
	s.get(regexp.MustCompile(`/static/[^"]*\.js`).FindStringSubmatch(s.get("/s/advisory/tour"))[0])
	tour := s.open("advisory/tour")
	tour.takeSteps(tour.until("ready"))
}

// learner is one browser's run.
type learner struct {
	t *testing.T
	*websocket.Conn
}

type frame struct {
	Type, Message string
	Steps, Place  int
	Matches       bool
}

func (s server) open(scenario string) learner {
	conn, response, err := websocket.DefaultDialer.Dial(strings.Replace(s.url, "http", "ws", 1)+"/ws?scenario="+scenario, nil)
	must(0, err)
	response.Body.Close()
	s.t.Cleanup(func() { conn.Close() })
	return learner{s.t, conn}
}

func (l learner) say(op string) { must(0, l.WriteJSON(map[string]string{"op": op})) }

// until fails at a refusal, and at a run that starts when it should wait in line, or the other way round.
func (l learner) until(kind string) frame {
	l.t.Helper()
	must(0, l.SetReadDeadline(time.Now().Add(2*time.Minute)))
	for {
		var got frame
		err := l.ReadJSON(&got)
		if got.Type == kind {
			return got
		}
		if err != nil || got.Type == "refused" || got.Type == "ready" || got.Type == "in_line" {
			l.t.Fatalf("waiting for %s: %+v %v", kind, got, err)
		}
	}
}

func (l learner) takeSteps(ready frame) {
	l.t.Helper()
	if ready.Steps == 0 {
		l.t.Fatal("the scenario has no steps")
	}
	for i := range ready.Steps {
		l.say("step")
		if !l.until("checked").Matches {
			l.t.Errorf("step %d went another way", i+1)
		}
	}
}
