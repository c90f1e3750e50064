// Package urls builds the addresses that pages link to.
//
// Code names a page by its path from the top of the site, such as /s/tour?part=2.
// A Builder turns that path into the address that a page writes.
package urls

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// Builder makes the addresses of one page. A server's pages use its Base, and each page of an export has its own Builder.
type Builder interface {
	// To gives the address of a path, or "" if the site has nothing there. A link to another site stays as it is.
	To(path string) string
}

// Base is the path that a server's site is under. It is empty for the root, and otherwise like /lockstep.
type Base string

// To puts the base before a path from the top of the site.
func (b Base) To(path string) string {
	if strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") {
		return string(b) + path
	}
	return path
}

// plainPath leaves out whatever would need escaping in an address, a cookie or a route.
var plainPath = regexp.MustCompile(`^(/[\w.~-]+)*$`)

// UnmarshalText forgives a slash too many or too few at either end.
func (b *Base) UnmarshalText(text []byte) error {
	tidied := strings.TrimSuffix("/"+strings.Trim(string(text), "/"), "/")
	if !plainPath.MatchString(tidied) || tidied != "" && path.Clean(tidied) != tidied {
		return fmt.Errorf("%q is not a plain path; write one such as /lockstep, of letters, digits and - _ . ~", text)
	}
	*b = Base(tidied)
	return nil
}

// Path escapes a path.
func Path(unescaped string) string { return (&url.URL{Path: unescaped}).String() }

// WithAnchor adds a fragment to a path, unless anchor is empty.
func WithAnchor(path, anchor string) string { return path + (&url.URL{Fragment: anchor}).String() }

// Lesson is the path of a scenario's page.
func Lesson(id string, part int) string { return withPart("/s/"+id, part) }

// Transcript is the path of a scenario as prose and transcript.
func Transcript(id string, part int) string { return withPart("/transcript/"+id, part) }

// Verdict is the path of a scenario's verdict.
func Verdict(id string, part int) string { return withPart("/verdict/"+id, part) }

// Source is the path of a file's Markdown.
func Source(id string) string { return Path("/source/" + id + ".md") }

// ImagePrefix comes before an image's path in its folder.
const ImagePrefix = "/images/"

func withPart(path string, part int) string {
	if part > 1 {
		return Path(path) + "?part=" + strconv.Itoa(part)
	}
	return Path(path)
}
