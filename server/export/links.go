package export

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strings"

	"lockstep/web"
)

// Patterns are enough here: every tag is a template's or the Markdown renderer's, and both escape all text.
var (
	linkingTag = regexp.MustCompile(`<(?:a|link|script|p) [^>]*>`)
	addressIn  = regexp.MustCompile(` (href|src|data-url)="([^"]*)"`)
	pageData   = regexp.MustCompile(`(?s)(<script [^>]*type="application/json"[^>]*>)(.*?)(</script>)`)
)

func routeOf(u *url.URL) string {
	if part := u.Query().Get("part"); part != "" && part != "1" {
		return u.Path + "\x00" + part
	}
	return u.Path
}

// relative gives an address as the file from must write it. It is empty if the export has nothing there.
func (s *site) relative(from, address string) string {
	u, err := url.Parse(address)
	switch {
	case err != nil:
		return ""
	case u.Scheme != "" || u.Host != "" || strings.HasPrefix(address, "#"):
		return address
	}
	name := s.names[routeOf(u)]
	if asset, isAsset := strings.CutPrefix(u.Path, web.AssetPrefix()); isAsset {
		name = s.addAsset(asset)
	}
	if name == "" {
		return ""
	}
	return (&url.URL{Path: strings.Repeat("../", strings.Count(from, "/")) + name, Fragment: u.Fragment}).String()
}

func (s *site) relinkPage(name, page string) string {
	return pageData.ReplaceAllStringFunc(s.relinkHTML(name, page), func(script string) string {
		parts := pageData.FindStringSubmatch(script)
		var data any
		// This is JSON that a template has just written.
		_ = json.Unmarshal([]byte(parts[2]), &data)
		relinked, _ := json.Marshal(s.relinkData(name, "", data))
		return parts[1] + string(relinked) + parts[3]
	})
}

// relinkHTML leaves a link to what is not there as plain words.
func (s *site) relinkHTML(from, markup string) string {
	return linkingTag.ReplaceAllStringFunc(markup, func(tag string) string {
		return addressIn.ReplaceAllStringFunc(tag, func(attribute string) string {
			parts := addressIn.FindStringSubmatch(attribute)
			address := s.relative(from, html.UnescapeString(parts[2]))
			if address == "" {
				return ""
			}
			return " " + parts[1] + `="` + html.EscapeString(address) + `"`
		})
	})
}

// relinkData finds the addresses and the HTML in what a page hands to its script.
func (s *site) relinkData(from, key string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if key != "recording" && key != "claims" {
				value[key] = s.relinkData(from, key, field)
			}
		}
	case []any:
		for i, item := range value {
			value[i] = s.relinkData(from, key, item)
		}
	case string:
		switch key {
		case "url":
			return s.relative(from, value)
		case "story", "closing", "question", "text", "explanation":
			return s.relinkHTML(from, value)
		}
	}
	return value
}
