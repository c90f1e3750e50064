package picture

import (
	"encoding/xml"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// colour has its values in the two themes of static/css/tokens.
type colour struct{ name, light, dark string }

var (
	sheet = colour{"sheet", "#fffefb", "#1a1d21"}
	paper = colour{"paper", "#f7f4ee", "#131518"}
	ink   = colour{"ink", "#1e2227", "#ece8e0"}
	soft  = colour{"soft", "#4b5058", "#bfbdb8"}
	mute  = colour{"mute", "#60646b", "#a3a5a9"}
	rule  = colour{"line", "#e6e1d7", "#2c3036"}
	edge  = colour{"edge", "#8d8a83", "#73777e"}
	fault = colour{"error", "#b3261e", "#ff9d94"}
	// onColour is for text on a session's colour.
	onColour  = colour{"on", "#fff", "#131518"}
	faultWash = colour{"error-wash", "#fbeeea", "#312729"}
)

// look is a lane's colours, and the outline of its badge in a square from -10 to 10.
type look struct {
	colour, wash colour
	shape        string
}

func lookOf(lane int) look {
	l := [...]struct{ light, dark, lightWash, darkWash, shape string }{
		{"#17609f", "#85bdf2", "#ebf2f9", "#1e2b39", "M0-10A10 10 0 1 1 0 10A10 10 0 1 1 0-10Z"},
		{"#985200", "#efb765", "#fcf2e0", "#30281c", "M-5-10H5Q10-10 10-5V5Q10 10 5 10H-5Q-10 10-10 5V-5Q-10-10-5-10Z"},
		{"#1b6b4a", "#7fd1a8", "#eaf1eb", "#253130", "M0-11L10-5.5V5.5L0 11L-10 5.5V-5.5Z"},
		{"#7243a8", "#c7a6f2", "#f2edf4", "#2d2c38", "M-8-10H8Q10-10 10-8V0A10 10 0 0 1-10 0V-8Q-10-10-8-10Z"},
		{"#0b6670", "#72cfd9", "#e9f0ee", "#243135", "M0-10H10V0A10 10 0 0 1 0 10H-10V0A10 10 0 0 1 0-10Z"},
		{"#93357c", "#eda1d8", "#f5ecf0", "#312c35", "M-10 0A10 10 0 0 1 10 0V8Q10 10 8 10H-8Q-10 10-10 8Z"},
		{"#5d6410", "#c5cd6e", "#f0f0e6", "#2d3029", "M-7-10H7L10 10H-10Z"},
		{"#4a5568", "#b3bfd1", "#efefee", "#2b2f34", "M-10-10H0A10 10 0 0 1 0 10H-10Z"},
	}[lane]
	name := strconv.Itoa(lane)
	return look{colour{"lane" + name, l.light, l.dark}, colour{"wash" + name, l.lightWash, l.darkWash}, l.shape}
}

const (
	sansFonts = "Inter, 'Helvetica Neue', Helvetica, Arial, 'Liberation Sans', sans-serif"
	monoFonts = "'JetBrains Mono', Menlo, Consolas, 'DejaVu Sans Mono', 'Liberation Mono', monospace"
)

// canvas writes SVG elements. Light colours are attributes, which every viewer reads. Dark ones are rules of a style sheet.
type canvas struct {
	strings.Builder
	// darkRules are by class.
	darkRules map[string]string
}

type box struct{ x, y, width, height float64 }

// paint gives the attributes of a fill and a stroke. The zero colour is none.
func (c *canvas) paint(fill, stroke colour) string {
	var attributes string
	var classes []string
	for _, use := range []struct {
		property string
		colour
	}{{"fill", fill}, {"stroke", stroke}} {
		if use.name != "" {
			class := use.property + "-" + use.name
			c.darkRules[class] = use.property + ":" + use.dark
			attributes += fmt.Sprintf(` %s="%s"`, use.property, use.light)
			classes = append(classes, class)
		}
	}
	return fmt.Sprintf(`%s class="%s"`, attributes, strings.Join(classes, " "))
}

// printf writes each float64 as a short decimal. Rounding also hides how a processor adds and multiplies.
func (c *canvas) printf(format string, args ...any) {
	for i, arg := range args {
		if number, isNumber := arg.(float64); isNumber {
			args[i] = strconv.FormatFloat(math.Round(number*10+1e-6)/10, 'f', -1, 64)
		}
	}
	fmt.Fprintf(c, format, args...)
}

func (c *canvas) rect(b box, radius float64, fill, stroke colour, more string) {
	c.printf(`<rect x="%v" y="%v" width="%v" height="%v" rx="%v"%v%v/>`+"\n", b.x, b.y, b.width, b.height, radius, c.paint(fill, stroke), more)
}

func (c *canvas) line(x1, y1, x2, y2 float64, stroke colour, more string) {
	c.printf(`<path d="M%v %vL%v %v"%v%v/>`+"\n", x1, y1, x2, y2, c.paint(colour{}, stroke), more)
}

// shape draws a path that is centred on the origin.
func (c *canvas) shape(path string, x, y, scale float64, fill, stroke colour, more string) {
	c.printf(`<path d="%v" transform="translate(%v %v) scale(%v)"%v%v/>`+"\n", path, x, y, scale, c.paint(fill, stroke), more)
}

// text writes one line, with its baseline at y. session is the colour of the styles that have none.
func (c *canvas) text(x, y float64, spans []span, session colour, more string) {
	if textOf(spans) == "" {
		return
	}
	c.printf(`<text x="%v" y="%v"%v>`, x, y, more)
	for _, s := range spans {
		font, fill := "", s.style.colour
		if fill.name == "" {
			fill = session
		}
		if s.style.isMono {
			font += ` font-family="` + monoFonts + `"`
		}
		if s.style.isBold {
			font += ` font-weight="700"`
		}
		c.printf(`<tspan font-size="%v"%v%v>%v</tspan>`, s.style.size, font, c.paint(fill, colour{}), escaped(s.text))
	}
	c.WriteString("</text>\n")
}

func escaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder does not fail
	return out.String()
}

// document has a background of its own, so it can be read on a page of either theme.
func (c *canvas) document(width, height float64, title, description string) []byte {
	out := &canvas{darkRules: c.darkRules}
	out.printf(`<svg xmlns="http://www.w3.org/2000/svg" class="lockstep-picture" role="img" width="%[1]v" height="%[2]v" `+
		`viewBox="0 0 %[1]v %[2]v" fill="none" font-family="%[3]v" xml:space="preserve">`+"\n", width, height, sansFonts)
	out.printf("<title>%v</title>\n<desc>%v</desc>\n", escaped(title), strings.ReplaceAll(escaped(description), "&#xA;", "\n"))
	out.rect(box{0.5, 0.5, width - 1, height - 1}, 12, sheet, rule, "")
	out.WriteString(c.String())
	out.WriteString("<style>\n.lockstep-picture text{white-space:pre;font-variant-ligatures:none}\n@media (prefers-color-scheme:dark){\n")
	for _, class := range slices.Sorted(maps.Keys(c.darkRules)) {
		out.printf(".lockstep-picture .%v{%v}\n", class, c.darkRules[class])
	}
	out.WriteString("}\n</style>\n</svg>\n")
	return []byte(out.String())
}
