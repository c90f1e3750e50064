package export

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"lockstep/server/format/scenario"
)

// settings are a page's front matter, with its keys in lower case, since Hugo takes them in any.
type settings map[string]any

var draftKey = regexp.MustCompile(`(?im)^["']?draft["']?\s*[:=]\s*["']?true`)

// WhyDraft says why a site generator would not publish the page at this path. It is empty if one would.
// The folders from top down to the page may hand settings down to it.
func WhyDraft(top, path string, now time.Time) (string, error) {
	page, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	own, err := scenario.FrontMatter(page)
	if err != nil && draftKey.Match(page) {
		return "its front matter cannot be read, and seems to mark a draft", nil
	}
	all := handedDown(top, filepath.Dir(path))
	maps.Copy(all, settingsOf(own))
	return all.whyDraft(now), nil
}

func settingsOf(value any) settings {
	table, _ := value.(map[string]any)
	lower := settings{}
	for key, value := range table {
		lower[strings.ToLower(key)] = value
	}
	return lower
}

// handedDown reads Hugo's cascade and Material's .meta.yml. A cascade counts for every page below it, whatever its target.
// A file that is missing or malformed hands nothing down; the generator itself refuses the latter.
func handedDown(top, folder string) settings {
	all := settings{}
	if inside, err := filepath.Rel(top, folder); err == nil && inside != "." && filepath.IsLocal(inside) {
		all = handedDown(top, filepath.Dir(folder))
	}
	var meta map[string]any
	text, _ := os.ReadFile(filepath.Join(folder, ".meta.yml"))
	_ = yaml.Unmarshal(text, &meta)
	maps.Copy(all, settingsOf(meta))

	text, _ = os.ReadFile(filepath.Join(folder, "_index.md"))
	section, _ := scenario.FrontMatter(text)
	cascade := settingsOf(section)["cascade"]
	several, _ := cascade.([]any)
	for _, each := range append(several, cascade) {
		maps.Copy(all, settingsOf(each))
	}
	return all
}

func (s settings) whyDraft(now time.Time) string {
	render := cmp.Or(settingsOf(s["build"]).text("render"), settingsOf(s["_build"]).text("render"))
	from, until := s.date("publishdate", "pubdate", "published", "date"), s.date("expirydate", "unpublishdate")
	switch {
	case s.isTrue("draft"):
		return "it is a draft"
	case s.text("published") == "false":
		return "it is marked as not published"
	case s.isTrue("headless") || render == "never" || render == "link" || render == "false":
		return "it is marked not to be rendered"
	case from.After(now):
		return "it is dated " + from.Format(time.DateOnly) + ", which has not come yet"
	case !until.IsZero() && until.Before(now):
		return "it expired on " + until.Format(time.DateOnly)
	}
	return ""
}

func (s settings) text(key string) string {
	if s[key] == nil {
		return ""
	}
	return strings.ToLower(fmt.Sprint(s[key]))
}

// isTrue takes all that Hugo takes for true, and the yes and on of the older YAML that MkDocs reads.
func (s settings) isTrue(key string) bool {
	isTrue, _ := strconv.ParseBool(s.text(key))
	return isTrue || s.text(key) == "yes" || s.text(key) == "on"
}

var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02T15:04:05-0700", time.DateOnly, time.DateTime,
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", "2 Jan 2006",
}

// date is that of the first of these keys to have one. It is in UTC unless it has a zone, as in Hugo.
func (s settings) date(keys ...string) time.Time {
	for _, key := range keys {
		if date, isDate := s[key].(time.Time); isDate {
			return date
		}
		for _, layout := range dateLayouts {
			if date, err := time.Parse(layout, fmt.Sprint(s[key])); err == nil {
				return date
			}
		}
	}
	return time.Time{}
}
