package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"lockstep/server/site/course"
	"lockstep/server/site/lesson"
	"lockstep/server/site/urls"
	"lockstep/static"
	"lockstep/web"
)

// site is the server's pages as files.
type site struct {
	course *course.Course
	files  Files
	pages  []page
	// origins has every file that a link can lead to, with what it is made from.
	origins map[string]string
	err     error
}

// page is rendered only once all are known, since its links depend on which exist.
type page struct {
	file    string
	parent  *course.Page
	content func(urls.Builder) templ.Component
}

func buildSite(ctx context.Context, c *course.Course, runs []Run) (Files, error) {
	s := &site{course: c, files: Files{}, origins: map[string]string{}}
	if c.Home == nil {
		s.addPage("/", "the index", nil, fixed(web.Index(lesson.Contents(c.Library))))
	} else {
		s.addPage("/keys", "the key converter", nil, fixed(web.Keys(c)))
		s.addPage("/", "the home page", nil, func(links urls.Builder) templ.Component { return web.Home(c, featured(c, runs, links)) })
	}
	s.addPage("/search", "the search", nil, func(links urls.Builder) templ.Component { return web.StaticSearch(c, c.Lookup(links)) })
	for _, p := range c.Pages {
		s.addPage(p.Path(), p.ID, p.Parent, fixed(web.CoursePage(c, p)))
	}
	// Progress is kept by file, and goes by its last part.
	isPlayable := map[string]bool{}
	for _, run := range runs {
		s.addScenario(c, run)
		isPlayable[run.Entry.ID] = run.Frames != nil && len(run.Scenario.Steps) > 0
	}
	canFinish := func(id string) bool { return isPlayable[id] }
	for _, p := range s.pages {
		links := relativeLinks{site: s, toTop: strings.Repeat("../", strings.Count(p.file, "/"))}
		var html strings.Builder
		view := web.View{URLs: links, Parent: p.parent, IsExport: true, CanFinish: canFinish}
		if err := p.content(links).Render(web.WithView(ctx, view), &html); err != nil {
			return nil, err
		}
		s.files[p.file] = []byte(html.String())
	}
	// Only the style sheet links to the fonts.
	fonts, _ := fs.Glob(static.Files, "fonts/*")
	for _, font := range fonts {
		s.addAsset(web.AssetPrefix() + font)
	}
	return s.files, s.err
}

func fixed(content templ.Component) func(urls.Builder) templ.Component {
	return func(urls.Builder) templ.Component { return content }
}

// featured is the recording that plays on the home page. It may be nil.
func featured(c *course.Course, runs []Run, links urls.Builder) *lesson.Lesson {
	card := c.Featured()
	for _, run := range runs {
		if card != nil && card.Entry == run.Entry && card.Part == run.Part() && run.Frames != nil {
			return run.lesson(c, links)
		}
	}
	return nil
}

func (r Run) lesson(c *course.Course, links urls.Builder) *lesson.Lesson {
	l := c.Lesson(r.Entry, r.Part(), links)
	l.Recording = r.Frames
	if l.Next == nil {
		l.Next = &lesson.Link{Title: "All the scenarios", URL: links.To("/")}
	}
	return l
}

// addScenario gives a scenario that has no recording its transcript as its page.
func (s *site) addScenario(c *course.Course, run Run) {
	id, part, parent := run.Entry.ID, run.Part(), c.PageOf(run.Entry, run.Part())
	transcript := func(links urls.Builder) templ.Component { return web.Transcript(run.lesson(c, links), run.Verdict()) }
	player := func(links urls.Builder) templ.Component { return web.Lesson(run.lesson(c, links), run.Verdict()) }
	if run.Frames == nil {
		s.addPage(urls.Lesson(id, part), run.Name(), parent, transcript)
	} else {
		s.addPage(urls.Transcript(id, part), run.Name(), parent, transcript)
		s.addPage(urls.Lesson(id, part), run.Name(), parent, player)
	}
	if part == 1 {
		s.files[s.reserve(urls.Source(id), run.Entry.Path)] = []byte(run.Entry.File.Standalone())
	}
}

func (s *site) addPage(path, origin string, parent *course.Page, content func(urls.Builder) templ.Component) {
	s.pages = append(s.pages, page{s.reserve(path, origin), parent, content})
}

// reserve returns the name of the file for a path, and lets links lead there.
func (s *site) reserve(path, origin string) string {
	u, _ := url.Parse(path) // the path is our own
	file := fileFor(u)
	if other, isTaken := s.origins[file]; isTaken && s.err == nil {
		s.err = fmt.Errorf("%s and %s would both be exported as %s; rename one", other, origin, file)
	}
	s.origins[file] = origin
	return file
}

// addAsset copies the file of package static that is at this path, if there is one.
func (s *site) addAsset(path string) {
	name, isAsset := strings.CutPrefix(path, web.AssetPrefix())
	if data, err := static.Files.ReadFile(name); isAsset && err == nil {
		s.files[path[1:]], s.origins[path[1:]] = data, name
	}
}

// addImage copies the image that is at this path, if a server would show it. One that is not is among the course's faults.
func (s *site) addImage(path string) {
	name, isImage := strings.CutPrefix(path, urls.ImagePrefix)
	if !isImage || s.origins[path[1:]] != "" {
		return
	}
	image, err := s.course.Library.OpenImage(name)
	if err != nil {
		return
	}
	defer image.Close()
	data, err := io.ReadAll(image)
	s.files[path[1:]], s.origins[path[1:]], s.err = data, name, cmp.Or(s.err, err)
}

// fileFor names a page's file, and not a folder's index, which not every host serves.
func fileFor(u *url.URL) string {
	name, part := strings.TrimPrefix(u.Path, "/"), u.Query().Get("part")
	switch {
	case name == "":
		return "index.html"
	case strings.HasPrefix(u.Path, web.AssetPrefix()), strings.HasPrefix(u.Path, urls.ImagePrefix):
		return name
	case strings.HasPrefix(name, "source/"):
		return name + sourceSuffix
	case part != "" && part != "1":
		return name + ".part-" + part + ".html"
	}
	return name + ".html"
}

// sourceSuffix follows ".md", so that an export inside a docs folder adds no page to it, and no scenario.
const sourceSuffix = ".txt"

// relativeLinks builds the addresses of one page, so that the export works in any folder of any host.
type relativeLinks struct {
	*site
	toTop string
}

// To also adds each asset and image that a page asks for.
func (l relativeLinks) To(path string) string {
	u, err := url.Parse(path)
	if err != nil {
		return ""
	}
	if u.Scheme != "" || u.Host != "" || strings.HasPrefix(path, "#") {
		return path
	}
	l.addAsset(u.Path)
	l.addImage(u.Path)
	if !strings.HasPrefix(path, "/") || l.origins[fileFor(u)] == "" {
		return ""
	}
	return urls.WithAnchor(urls.Path(l.toTop+fileFor(u)), u.Fragment)
}
