package psql

import (
	"fmt"
	"strings"
	"time"

	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// settings are what \x, \pset and \timing change.
type settings struct {
	display protocol.Display
	// isAuto is true after \x auto. It expands what is wider than the window, and a script has none.
	isAuto, isTiming bool
	// hasNoPager changes nothing but the answer of \pset pager.
	hasNoPager bool
}

// after gives the settings after a command, with psql's answer to it or its error.
func (s settings) after(verb script.Verb, args []string) (changed settings, answer, problem string) {
	option := ""
	switch verb {
	case script.Expand:
		option = "expanded"
	case script.Timing:
		option = `\timing`
	case script.SetDisplay:
		option, args = args[0], args[1:]
	default:
	}
	value := strings.Join(args, "")
	// With no value, a switch is turned over.
	turn := func(setting *bool) bool {
		isOn, isBoolean := script.ParseCondition(value)
		*setting = isOn || len(args) == 0 && !*setting
		return isBoolean || len(args) == 0
	}
	wrong := fmt.Sprintf(`unrecognized value "%s" for "%s"`, value, option)
	switch option {
	case "null":
		if len(args) > 0 {
			s.display.Null = value
		}
		answer = `Null display is "` + s.display.Null + `".`
	case "expanded", "x":
		s.display.IsExpanded = s.display.IsExpanded || s.isAuto
		if s.isAuto = strings.EqualFold(value, "auto"); !turn(&s.display.IsExpanded) && !s.isAuto {
			problem = wrong + "\nAvailable values are: on, off, auto."
		}
		if answer = "Expanded display is " + script.OnOrOff(s.display.IsExpanded) + "."; s.isAuto {
			answer = "Expanded display is used automatically."
		}
	case `\timing`:
		if !turn(&s.isTiming) {
			problem = wrong + ": Boolean expected"
		}
		answer = "Timing is " + script.OnOrOff(s.isTiming) + "."
	case "pager":
		hasPager := !s.hasNoPager
		switch isBoolean := turn(&hasPager); {
		case strings.EqualFold(value, "always"):
			answer = "Pager is always used."
		case !isBoolean:
			problem = wrong + "\nAvailable values are: on, off, always."
		case hasPager:
			answer = "Pager is used for long output."
		default:
			answer = "Pager usage is off."
		}
		s.hasNoPager = !hasPager
	}
	return s, answer, problem
}

func (l *Lane) showTime(since time.Time) {
	if l.isTiming {
		l.stage.Emit(protocol.Echo{Origin: l.Origin(), Text: timingText(time.Since(since)), IsTiming: true})
	}
}

func timingText(took time.Duration) string {
	text := fmt.Sprintf("Time: %.3f ms", took.Seconds()*1000)
	clock := fmt.Sprintf("%02d:%06.3f", int(took.Minutes())%60, (took % time.Minute).Seconds())
	switch {
	case took < time.Second:
		return text
	case took >= time.Hour:
		clock = fmt.Sprintf("%02d:%s", int(took.Hours()), clock)
	}
	return text + " (" + clock + ")"
}
