package script

import (
	"strings"
	"time"
)

// maxAdvance keeps the sum of many far from overflowing.
const maxAdvance = 366 * 24 * time.Hour

// ParseAdvance reads the argument of \advance. It needs a unit, since a timeout's default of milliseconds would surprise.
func ParseAdvance(text string) (by time.Duration, ok bool) {
	text = strings.ToLower(strings.Trim(text, "'"))
	by = lengthOf(text)
	return by, strings.Trim(text, "0123456789. ") != "" && by > 0 && by <= maxAdvance
}

// AdvancesClock reports whether the step has an \advance.
func (in Input) AdvancesClock() bool { return in.Has(Advance) }

// NeedsGates reports whether only a server with gates can run the step.
func (in Input) NeedsGates() bool { return in.Stop > 0 || in.AdvancesClock() }
