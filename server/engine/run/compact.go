package run

import (
	"slices"
	"strconv"

	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// notePlace gives the place to the move that asked for it.
func (r *Run) notePlace(paused protocol.Paused) {
	for i, e := range slices.Backward(r.entries) {
		if e.Session == paused.Session && e.input.Stop != script.NoStop {
			r.entries[i].place = &paused.Place
			return
		}
	}
}

// Compact takes out of the log the pauses that made no difference: those that were never reached,
// and those after which the same session went straight on. A replay gives the same run.
// It returns the new index of each move.
func (r *Run) Compact() (indexes []int) {
	var kept []entry
	var stops []script.Stop
	// In a step of one statement, "commit" names one place.
	isSingle := map[string]bool{}
	for i, e := range r.entries {
		stop, last := e.input.Stop, len(kept)-1
		if !e.wasBusy {
			isSingle[e.Session] = e.input.CountStatements() == 1 && !sendsSeveral(r.entries[i:])
		}
		switch {
		case e.input.GoesOn() && !e.wasPaused:
		case e.place == nil:
			stop = script.NoStop
		case e.place.Kind == protocol.BeforeCommit && isSingle[e.Session]:
			stop = script.BeforeCommit
		}
		goesStraightOn := e.wasPaused && e.input.GoesOn() && kept[last].Session == e.Session &&
			kept[last].place != nil && !kept[last].stirredOthers
		switch {
		case goesStraightOn && stop > 0 && stops[last] > 0:
			stop += stops[last]
		case goesStraightOn && (stop == script.NoStop || stop == script.BeforeCommit && isSingle[e.Session]):
		default:
			kept, stops, indexes = append(kept, e), append(stops, stop), append(indexes, last+1)
			continue
		}
		indexes = append(indexes, last)
		stops[last], kept[last].place, kept[last].stirredOthers = stop, e.place, e.stirredOthers
	}
	for i, stop := range stops {
		r.setStop(&kept[i], stop)
	}
	r.entries = kept
	return indexes
}

// sendsSeveral reports whether the step that the entries start with has paused in a query after its first.
func sendsSeveral(entries []entry) bool {
	for i, e := range entries {
		switch {
		case e.Session != entries[0].Session:
		case i > 0 && !e.wasBusy:
			return false
		case e.place != nil && e.place.IsInLaterQuery:
			return true
		}
	}
	return false
}

func (r *Run) setStop(e *entry, stop script.Stop) {
	if e.input.Stop == stop {
		return
	}
	e.input, e.Pause = e.input.WithStop(stop), ""
	if e.Step == nil {
		e.SQL = e.input.Text
	} else if r.Scenario.Steps[*e.Step].Stop != stop {
		e.Pause = PauseFor(stop)
	}
}

// PauseFor is a stop as a move's Pause.
func PauseFor(stop script.Stop) string {
	switch stop {
	case script.NoStop:
		return protocol.NoPause
	case script.BeforeCommit:
		return "commit"
	case script.BeforeRepeat:
		return "step"
	}
	return strconv.Itoa(int(stop))
}
