package lesson

import (
	"cmp"
	"fmt"
	"html"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"lockstep/server/site/library"
	"lockstep/server/site/urls"
)

// Target is the file that a link in the file from names, and the link's part. It is empty unless the link is relative.
func Target(from, destination string) (name string, part int) {
	u, err := url.Parse(destination)
	if err != nil || u.Scheme != "" || u.Host != "" || u.Path == "" || path.IsAbs(u.Path) {
		return "", 0
	}
	part, _ = strconv.Atoi(cmp.Or(u.Query().Get("part"), "1"))
	return path.Join(path.Dir(from), u.Path), part
}

// Resolve gives the site's path for a link to a scenario, a page or an image, and any other link as it is.
func (p Prose) Resolve(destination string) string {
	name, part := Target(p.File, destination)
	resolved := cmp.Or(p.Library.PagePath(name), p.imagePath(name))
	if entry := p.Library.FindFile(name); entry != nil {
		resolved = urls.Lesson(entry.ID, part)
	}
	if name == "" || resolved == "" {
		return destination
	}
	if _, anchor, found := strings.Cut(destination, "#"); found {
		resolved += "#" + anchor
	}
	return resolved
}

// imagePath is the site's path for an image of the folder, and empty for any other file.
func (p Prose) imagePath(name string) string {
	if p.Library.Dir == "" || library.ImageType(name) == "" {
		return ""
	}
	return urls.Path(urls.ImagePrefix + name)
}

// openLink writes the start of an a element. It has no href, and so reads as plain words, if the link is unsafe or leads nowhere.
func (p Prose) openLink(w util.BufWriter, node ast.Node, destination, title []byte) {
	address := p.URLs.To(string(util.URLEscape([]byte(p.Resolve(string(destination))), true)))
	fmt.Fprint(w, "<a")
	if address != "" && !goldhtml.IsDangerousURL([]byte(address)) {
		fmt.Fprintf(w, ` href="%s"`, html.EscapeString(address))
	}
	goldhtml.RenderAttributes(w, node, goldhtml.LinkAttributeFilter)
	endTag(w, title)
}

func endTag(w util.BufWriter, title []byte) {
	if title != nil {
		fmt.Fprintf(w, ` title="%s"`, html.EscapeString(unescape(title)))
	}
	fmt.Fprint(w, ">")
}

func (p Prose) renderLink(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if entering {
		link := node.(*ast.Link)
		p.openLink(w, link, link.Destination, link.Title)
	} else {
		fmt.Fprint(w, "</a>")
	}
	return ast.WalkContinue, nil
}

// renderImage shows only an image of the served folder. Any other becomes a link, so that reading loads nothing from elsewhere.
func (p Prose) renderImage(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	image := node.(*ast.Image)
	name, _ := Target(p.File, string(image.Destination))
	address := p.imagePath(name)
	if address != "" {
		address = p.URLs.To(address)
	}
	alt := html.EscapeString(PlainText(image, source))
	switch {
	case address != "":
		fmt.Fprintf(w, `<img src="%s" alt="%s"`, html.EscapeString(address), alt)
		endTag(w, image.Title)
	case isInLink(image):
		fmt.Fprintf(w, "<em>%s</em>", cmp.Or(alt, "image"))
	default:
		p.openLink(w, image, image.Destination, nil)
		fmt.Fprintf(w, "%s</a>", cmp.Or(alt, "image"))
	}
	return ast.WalkSkipChildren, nil
}

func isInLink(node ast.Node) bool {
	return node != nil && (node.Kind() == ast.KindLink || isInLink(node.Parent()))
}
