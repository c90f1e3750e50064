package scenario

import (
	"slices"
	"strings"
)

// includingBlock is a setup that has \i or \ir.
type includingBlock struct {
	fence
	inclusions []inclusion
}

// inclusion is one \i, from start to end of its block's body, and all that it led to.
type inclusion struct {
	start, end int
	queries    []Query
	endsDump   bool
}

// Standalone is the source with the SQL of each \i in its place. It runs the same with no other file, as it must from a browser.
func (f *File) Standalone() string {
	if len(f.including) == 0 {
		return f.Source
	}
	lines := strings.Split(f.Source, "\n")
	for _, block := range slices.Backward(f.including) {
		body := block.standaloneBody()
		marker := block.Marker
		for strings.Contains(body, marker) {
			marker += marker[:1]
		}
		written := []string{strings.Replace(lines[block.Open-1], block.Marker, marker, 1)}
		for line := range strings.SplitSeq(body+marker, "\n") {
			written = append(written, block.Indent+line)
		}
		lines = slices.Replace(lines, block.Open-1, block.Close, written...)
	}
	return strings.Join(lines, "\n")
}

func (b includingBlock) standaloneBody() string {
	var out strings.Builder
	done := 0
	for _, each := range b.inclusions {
		out.WriteString(b.body[done:each.start])
		if each.endsDump {
			out.WriteString(dumpClosing + "\n")
		}
		out.WriteString(SetupText(each.queries))
		done = each.end
	}
	return out.String() + b.body[done:]
}

// Version differs whenever the file, or one that it includes, does.
func (f *File) Version() string { return f.Source + f.includedSum }
