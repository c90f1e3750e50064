package script

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The special variables that change what a session sends.
const (
	Autocommit      = "AUTOCOMMIT"
	OnErrorRollback = "ON_ERROR_ROLLBACK"
	OnErrorStop     = "ON_ERROR_STOP"
)

// special is a variable that psql checks as it is set, and acts on.
type special struct {
	// initial is its value at the start, and unset the one after \unset. If that is empty, it has none.
	initial, unset string
	kind           valueKind
	// words are the values that it takes besides those of its kind.
	words []string
	// supported are the values that Lockstep acts on as psql does, or nil for all.
	supported []string
}

type valueKind int

const (
	anyText valueKind = iota
	boolean
	integer
	keyword
)

var (
	anySwitch = special{initial: "off", unset: "off", kind: boolean}
	onlyOff   = special{initial: "off", unset: "off", kind: boolean, supported: []string{"off"}}

	verbosities  = []string{"default", "verbose", "terse", "sqlstate"}
	keywordCases = []string{"lower", "upper", "preserve-lower", "preserve-upper"}
)

// Those about the prompt, the history and \watch have no effect on a script, in psql or here.
var specials = map[string]special{
	Autocommit:               {"on", "off", boolean, nil, nil},
	OnErrorRollback:          {"off", "off", boolean, []string{"interactive"}, []string{"on", "off"}},
	OnErrorStop:              anySwitch,
	"HIDE_TABLEAM":           anySwitch,
	"HIDE_TOAST_COMPRESSION": anySwitch,
	"QUIET":                  onlyOff,
	"SINGLELINE":             onlyOff,
	"SINGLESTEP":             onlyOff,
	"ECHO":                   {"none", "none", keyword, []string{"none", "errors", "queries", "all"}, []string{"none"}},
	"ECHO_HIDDEN":            {"off", "off", boolean, []string{"noexec"}, []string{"off"}},
	"FETCH_COUNT":            {"0", "0", integer, nil, []string{"0"}},
	"SHOW_ALL_RESULTS":       {"on", "off", boolean, nil, []string{"on"}},
	"SHOW_CONTEXT":           {"errors", "errors", keyword, []string{"never", "errors", "always"}, []string{"never", "errors"}},
	"VERBOSITY":              {"default", "default", keyword, verbosities, []string{"default", "verbose"}},
	"COMP_KEYWORD_CASE":      {"preserve-upper", "preserve-upper", keyword, keywordCases, nil},
	"HISTCONTROL":            {"none", "none", keyword, []string{"none", "ignorespace", "ignoredups", "ignoreboth"}, nil},
	"HISTFILE":               {},
	"HISTSIZE":               {"500", "500", integer, nil, nil},
	"IGNOREEOF":              {initial: "0", unset: "0"},
	"PROMPT1":                {initial: "%/%R%x%# "},
	"PROMPT2":                {initial: "%/%R%x%# "},
	"PROMPT3":                {initial: ">> "},
	"WATCH_INTERVAL":         {initial: "2", unset: "2"},
}

// unknowable are set by psql, and say something of the program or of its way to the server.
var unknowable = []string{"HOST", "PORT", "VERSION", "VERSION_NAME", "VERSION_NUM"}

// InitialVariables are those that psql has before it connects.
func InitialVariables() Variables {
	v := Variables{
		"LAST_ERROR_MESSAGE": "", "LAST_ERROR_SQLSTATE": "00000",
		"PIPELINE_COMMAND_COUNT": "0", "PIPELINE_RESULT_COUNT": "0", "PIPELINE_SYNC_COUNT": "0",
	}
	for name, s := range specials {
		if s.initial != "" {
			v[name] = s.initial
		}
	}
	return v
}

// IsSpecial reports whether psql acts on the variable, so that \gset leaves it alone.
func IsSpecial(name string) bool {
	_, isSpecial := specials[name]
	return isSpecial
}

// IsOn reports whether the variable is a boolean that is true.
func (v Variables) IsOn(name string) bool {
	isOn, _ := ParseCondition(v[name])
	return isOn
}

// Unset gives a special variable the value that psql gives it, and removes any other.
func (v Variables) Unset(name string) {
	if delete(v, name); specials[name].unset != "" {
		v[name] = specials[name].unset
	}
}

// Assignment reads the arguments of \set. With no value, a special boolean is on.
func Assignment(args []string) (name, value string) {
	name, value = args[0], strings.Join(args[1:], "")
	if specials[name].kind == boolean && value == "" {
		value = "on"
	}
	return name, value
}

// meaning is the one spelling of a value, or empty if psql would not take it.
func (s special) meaning(value string) string {
	isOn, isBoolean := ParseCondition(value)
	number, err := strconv.ParseInt(value, 0, 32)
	switch {
	case slices.Contains(s.words, strings.ToLower(value)):
		return strings.ToLower(value)
	case s.kind == boolean && isBoolean:
		return OnOrOff(isOn)
	case s.kind == integer && err == nil:
		return strconv.FormatInt(number, 10)
	}
	return ""
}

// OnOrOff writes a boolean as psql does.
func OnOrOff(isOn bool) string {
	if isOn {
		return "on"
	}
	return "off"
}

// WrongValue is psql's error for a value that the variable cannot have, or is empty.
func WrongValue(name, value string) string {
	s := specials[name]
	switch {
	case s.kind == anyText || s.meaning(value) != "":
		return ""
	case s.kind == integer:
		return fmt.Sprintf(`invalid value "%s" for "%s": integer expected`, value, name)
	case s.words == nil:
		return fmt.Sprintf(`unrecognized value "%s" for "%s": Boolean expected`, value, name)
	case s.kind == boolean:
		s.words = append([]string{"on", "off"}, s.words...)
	}
	return fmt.Sprintf("unrecognized value \"%s\" for \"%s\"\nAvailable values are: %s.", value, name, strings.Join(s.words, ", "))
}

// Unsupported is the refusal of a command that psql would act on and Lockstep cannot, or is empty.
func Unsupported(verb Verb, args []string) string {
	if len(args) == 0 {
		return ""
	}
	name, value := Assignment(args)
	s := specials[name]
	if verb == Unset {
		value = s.unset
	}
	switch meaning := s.meaning(value); {
	case verb == SetDisplay && !slices.Contains([]string{"null", "expanded", "x", "pager"}, name):
		return fmt.Sprintf(`\pset %.40s is not supported; remove it. The options are null, expanded and pager`, name)
	case (verb == Set || verb == Unset) && s.supported != nil && meaning != "" && !slices.Contains(s.supported, meaning):
		return fmt.Sprintf("psql's %s cannot be %s here; remove this command, or set it to %s", name, meaning, strings.Join(s.supported, " or "))
	}
	return ""
}

// refusalToRead is given what follows the colon of a reference.
func (v Variables) refusalToRead(reference string) string {
	name := strings.Trim(reference, `'"{?}`)
	if _, isSet := v[name]; isSet || !slices.Contains(unknowable, name) {
		return ""
	}
	return fmt.Sprintf(`psql's %s has no value here; give it one with \set`, name)
}

// RefusalToFill says why the arguments of a command cannot be filled in, or is empty.
func (v Variables) RefusalToFill(args string) string {
	filled := 0
	for at := 0; at < len(args); {
		end := at + 1
		switch args[at] {
		case '\'', '"':
			end = quote(args, at, args[at] == '\'').end
		case ':':
			var value string
			value, end = v.reference(args, at)
			if filled += len(value); filled > MaxFilledBytes {
				return TooMuchFilled
			}
			if refusal := v.refusalToRead(args[at+1 : end]); refusal != "" {
				return refusal
			}
		}
		at = end
	}
	return ""
}
