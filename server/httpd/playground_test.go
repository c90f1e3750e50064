package httpd

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"lockstep/server/format/scenario"
)

func TestParsingForThePlayground(t *testing.T) {
	address, _ := listen(t, course())
	for _, c := range []struct {
		name, query, markdown, origin string
		status                        int
		want                          string
	}{
		{"a scenario", "", twoParts, "", 200, `"lines":[4]`},
		{"a part", "?part=2", twoParts, "", 200, `"lines":[11]`},
		{"a part past the end", "?part=9", twoParts, "", 200, `"part":2,"parts":2`},
		{"a part that is no number", "?part=-1", twoParts, "", 400, "part must be"},
		{"prose", "", "Only words.", "", 200, "{}"},
		{"a pooler and no blocks", "", "---\nlockstep: {pooler: {size: 3}}\n---\n", "", 200, `{"pooler":{"mode":"transaction","size":3}}`},
		{"a wrong pooler and no blocks", "", "---\nlockstep: {pooler: {size: 9}}\n---\n", "", 200, `{"fault":{"line":2,`},
		{"a fault", "", "\n```sql lockstep\nA> \\watch\n```\n", "", 200, `{"fault":{"line":3,"column":4,"message":"unknown command`},
		{"text at the limit", "", strings.Repeat("a", scenario.MaxFileBytes), "", 200, "{}"},
		{"text past the limit", "", strings.Repeat("a", scenario.MaxFileBytes+1), "", 413, "larger than 1 MiB"},
		{"another site's page", "", twoParts, "https://elsewhere.example", 403, "cross-origin"},
	} {
		t.Run(c.name, func(t *testing.T) {
			request := succeed(
				http.NewRequestWithContext(
					t.Context(),
					http.MethodPost,
					"http://"+address+"/play/parse"+c.query,
					strings.NewReader(c.markdown),
				),
			)
			if c.origin != "" {
				request.Header.Set("Origin", c.origin)
			}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if body := string(succeed(io.ReadAll(response.Body))); response.StatusCode != c.status || !strings.Contains(body, c.want) {
				t.Errorf("got %d %.300s, want %d with %s", response.StatusCode, body, c.status, c.want)
			}
		})
	}
}
