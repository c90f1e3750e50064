package export

import (
	"fmt"
	"net/url"
	"strings"

	"lockstep/server/format/picture"
	"lockstep/server/site/urls"
	"lockstep/static"
	"lockstep/web"
)

// pictureScript is loaded by a lesson's script, so no page links to it.
const pictureScript = "dist/picture.js"

// addPictures draws each recorded run, into files that are named as its page is.
func addPictures(files Files, runs []Run) error {
	for _, run := range runs {
		if run.Frames == nil {
			continue
		}
		frames, err := picture.Decode(run.Frames)
		if err != nil {
			return fmt.Errorf("cannot draw %s: %w", run.Name(), err)
		}
		recorded := picture.OfScenario(run.Title(), run.Scenario, run.Version, frames)
		if run.Skipped != "" {
			recorded.Footer = "A recording that comes with Lockstep. It was not verified when this picture was made."
		}
		page, _ := url.Parse(urls.Lesson(run.Entry.ID, run.Part())) // the path is our own
		name := "pictures/" + strings.TrimPrefix(strings.TrimSuffix(fileFor(page), ".html"), "s/")
		drawn := picture.New(recorded)
		files[name+".svg"], files[name+".mmd"] = drawn.SVG(), []byte(drawn.Mermaid())
	}
	script, err := static.Files.ReadFile(pictureScript)
	files[strings.TrimPrefix(web.AssetPrefix(), "/")+pictureScript] = script
	return err
}
