package httpd

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestDrawingARunThatAPageSends(t *testing.T) {
	const statement = `{"type":"statement","turn":1,"session":"A","sql":"SELECT 1 < 2;"}`
	nine := `{"name":"` + strings.Join(strings.Fields("A B C D E F G H I"), `"},{"name":"`) + `"}`
	for _, c := range []struct {
		name, body string
		status     int
		want       string
	}{
		{"a run", `{"version":"18.6","frames":[{"type":"beat"},` + statement + `]}`, 200, `1. SELECT 1 #60; 2#59;\n  Note over s0: Run in Lockstep on PostgreSQL 18.`},
		{"no frames", `{}`, 200, "A timeline of 0 sessions"},
		{"no JSON", `<svg/>`, 400, "one JSON object"},
		{"a frame that is none", `{"frames":[` + statement + `,7]}`, 400, "frame 2 is no object"},
		{"a wrong field", `{"frames":[{"type":"result","rows":1}]}`, 400, "frame 1 is not a well-formed result frame"},
		{"a wrong name", `{"frames":[{"type":"echo","session":"a b"}]}`, 400, `"a b" is not the name of a session`},
		{"nine sessions", `{"sessions":[` + nine + `]}`, 400, "at most 8 sessions"},
		{"too many locks", `{"frames":[{"type":"locks","locks":[{}` + strings.Repeat(",{}", 1000) + `]}]}`, 400, "than a server sends"},
		{"too much", strings.Repeat(" ", maxDrawingBytes+1), 413, "more than 4 MiB"},
	} {
		answer := httptest.NewRecorder()
		(&Server{}).servePicture(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/picture", strings.NewReader(c.body)))
		if answer.Code != c.status || !strings.Contains(answer.Body.String(), c.want) {
			t.Errorf("%s gave %d %s, want %d with %s", c.name, answer.Code, answer.Body, c.status, c.want)
		}
	}
}
