package httpd

import (
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/site/library"
	"lockstep/static"
	"lockstep/web"
)

const twoParts = "# Two <parts>\n\n```sql lockstep\nA> SELECT 1;\n```\n\n" +
	"```sql lockstep setup\n```\n\n```sql lockstep\nA> SELECT 1 / 0;\n```\n"

// browse serves a small library, and returns a way to get its pages.
func browse(t *testing.T) func(path string) (int, http.Header, string) {
	t.Helper()
	address, _ := listen(t, succeed(library.Load(fstest.MapFS{
		"row-locks/50% #1?.md": {Data: []byte(twoParts)},
		"broken.md":            {Data: []byte("\n\n```sql lockstep\nA> SELECT 1;\n")},
		"future.md":            {Data: []byte("---\nlockstep:\n  requires: 99\n---\n" + twoParts)},
	}, "private/folder")))
	return func(path string) (int, http.Header, string) {
		response, err := http.DefaultClient.Do(
			succeed(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil)),
		)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode, response.Header, string(succeed(io.ReadAll(response.Body)))
	}
}

func TestPages(t *testing.T) {
	const id = "row-locks/50%25%20%231%3F"
	get := browse(t)
	for _, c := range []struct {
		path   string
		status int
		want   string
	}{
		{"/", 200, `href="/s/` + id + `"`},
		{"/", 200, "Row locks</h2>"},
		{"/", 200, "Error on line 3"},
		{"/s/" + id, 200, "<h1>Two &lt;parts&gt;</h1>"},
		{"/s/" + id + "?part=2", 200, "SELECT 1 / 0;"},
		{"/transcript/" + id + "?part=2", 200, "SELECT 1 / 0;"},
		{"/s/broken", 200, "broken.md:3:"},
		{"/source/" + id + ".md", 200, twoParts},
		{"/verdict/" + id, 200, `"text":"Verified against PostgreSQL ` + sandboxtest.Pool.Version + `"`},
		{"/s/" + id, 200, ">Verified against PostgreSQL " + sandboxtest.Pool.Version + "<"},
		{"/verdict/" + id + "?part=2", 200, `"text":"Warning: `},
		{"/verdict/future", 200, `"text":"Not verified: `},
		{"/s/" + id + "?part=3", 404, "No such page"},
		{"/s/" + id + "?part=0", 404, "No such page"},
		{"/s/" + id + "?part=two", 404, "No such page"},
		{"/search?q=SELECT+1+%2F+0", 200, `href="/s/` + id + `?part=2"`},
		{"/search?q=%22%3E%3Cb%3E%FF", 200, `value="&#34;&gt;&lt;b&gt;"`},
		{"/search?q=" + strings.Repeat("x", 16000), 200, "Nothing was found"},
		{"/search?q=" + strings.Repeat("x", 16001), 400, "at most 16000 characters"},
		{"/learn/missing", 404, "No such page"},
		{"/s/missing", 404, "No such page"},
		{"/source/broken.md", 404, "No such page"},
		{"/verdict/broken", 404, "No such page"},
		{"/static/stale/icon.svg", 404, "No such page"},
		{web.AssetPrefix() + "fonts/", 404, "No such page"},
	} {
		status, header, body := get(c.path)
		if status != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%s gives %d, want %d and %q in:\n%s", c.path, status, c.status, c.want, body)
		}
		if policy := header.Get(
			"Content-Security-Policy",
		); !strings.HasPrefix(policy, "default-src 'none'") ||
			strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", c.path, policy)
		}
		if header.Get("Cache-Control") != "no-cache" || header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s has the headers %v", c.path, header)
		}
		if strings.Contains(body, "private/folder") {
			t.Errorf("%s shows where the files are kept", c.path)
		}
	}
}

func TestAssetsAreCachedForGood(t *testing.T) {
	get := browse(t)
	_, _, page := get("/s/future")
	assets := regexp.MustCompile(`/static/[0-9a-f]{12}/[^"]+`).FindAllString(page, -1)
	if len(assets) != 3 {
		t.Fatalf("the page loads %v, want an icon, a style sheet and a script", assets)
	}
	for _, path := range assets {
		status, header, body := get(path)
		want := succeed(static.Files.ReadFile(strings.TrimPrefix(path, web.AssetPrefix())))
		if status != http.StatusOK || body != string(want) || !strings.Contains(header.Get("Cache-Control"), "immutable") {
			t.Errorf("%s gives %d, %d bytes and %v", path, status, len(body), header)
		}
	}
}

func TestFontsAreWithinBudget(t *testing.T) {
	total := 0
	for _, name := range succeed(fs.Glob(static.Files, "fonts/*.woff2")) {
		total += len(succeed(static.Files.ReadFile(name)))
	}
	if total == 0 || total > 100_000 {
		t.Errorf("the fonts take %d bytes, want at most 100 KB", total)
	}
}
