package export

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWhatAGeneratorWouldNotPublishIsADraft(t *testing.T) {
	const draft = "it is a draft"
	pages := map[string]struct{ text, why string }{
		"plain.md":           {"# Drafts\n\ndraft: true\n", ""},
		"done.md":            {"---\ndraft: false\ndate: 2020-01-01\nparams: {draft: true}\n---\n", ""},
		"unlisted.md":        {"---\nunlisted: true\n---\n", ""},
		"yaml.md":            {"\ufeff---\r\ndraft: true\r\n---\r\n", draft},
		"toml.md":            {"+++\nDraft = true\n+++\n", draft},
		"json.md":            {"{\"draft\": true}\n# Title", draft},
		"quoted.md":          {"\n\n---\ndraft: 'true'\n---\n", draft},
		"broken.md":          {"---\ndraft: true\ntitle: a: b\n---\n", "cannot be read"},
		"unpublished.md":     {"---\npublished: false\n---\n", "not published"},
		"never.md":           {"+++\n[build]\nrender = 'never'\n+++\n", "not to be rendered"},
		"headless.md":        {"---\nheadless: true\n---\n", "not to be rendered"},
		"later.md":           {"---\ndate: 2025-06-02\n---\n", "dated 2025-06-02"},
		"later-toml.md":      {"+++\npublishDate = 2025-06-01T08:00:00-05:00\n+++\n", "dated 2025-06-01"},
		"later-text.md":      {"+++\ndate = '2025-06-01T13:00:00'\n+++\n", "dated 2025-06-01"},
		"announced.md":       {"---\ndate: 2025-06-02\npublishDate: 2025-01-01\n---\n", ""},
		"expired.md":         {"+++\nexpiryDate = 2025-05-31\n+++\n", "expired on 2025-05-31"},
		"section/_index.md":  {"---\ndraft: true\n---\n", draft},
		"section/child.md":   {"", ""},
		"cascade/_index.md":  {"---\ncascade:\n- draft: true\n---\n", draft},
		"cascade/a/child.md": {"", draft},
		"cascade/own.md":     {"---\ndraft: false\n---\n", ""},
		"meta/.meta.yml":     {"draft: true\n", draft},
		"meta/post.md":       {"", draft},
	}
	top := t.TempDir()
	for name, page := range pages {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(page.text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	now := time.Date(2025, 6, 1, 12, 0, 0, 0, time.UTC)
	for name, page := range pages {
		why, err := WhyDraft(top, filepath.Join(top, name), now)
		if err != nil || !strings.Contains(why, page.why) || (why == "") != (page.why == "") {
			t.Errorf("%s: got %q and %v, want %q", name, why, err, page.why)
		}
	}
}
