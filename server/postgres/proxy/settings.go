package proxy

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/script"
)

// harmlessValues has the settings that drivers make by themselves, and the values that change nothing here. None means any.
var harmlessValues = map[string][]string{
	"application_name":            nil,
	"client_encoding":             nil,
	"names":                       nil,
	"datestyle":                   {"iso", "iso, mdy"},
	"extra_float_digits":          {"1", "2", "3"},
	"standard_conforming_strings": {"on"},
	"timezone":                    {"utc", "etc/utc", "gmt"},
}

// isHarmless reports whether a scenario gives the same without this setting.
func isHarmless(name, value string) bool {
	values, isKnown := harmlessValues[strings.ToLower(name)]
	return isKnown && (values == nil || slices.Contains(values, strings.ToLower(value)))
}

// HarmlessSet reads a SET that a scenario can do without. name is empty for any other SQL.
func HarmlessSet(sql string) (name, value string) {
	if len(sql) > openingBytes {
		return "", ""
	}
	words := script.WordsOf(sql).Outer()
	setting := words.After("set", ";")
	if setting.StartWith("session") {
		setting = setting[1:]
	}
	if !words.StartWith("set") || words.Mention("; *") || len(setting) < 2 || len(setting) > 3 {
		return "", ""
	}
	last := setting[len(setting)-1]
	if name, value = setting[0].Text, strings.Trim(sql[last.Start:last.End], `'"`); setting.StartWith("time zone") {
		name = "timezone"
	}
	if !isHarmless(name, value) {
		return "", ""
	}
	return name, value
}

var (
	optionWord   = regexp.MustCompile(`(?:\\.|\S)+`)
	optionEscape = regexp.MustCompile(`\\(.)`)
	settingName  = regexp.MustCompile(`^[\w.]+$`)
)

// settingSteps does in SQL what a login asked for. The server has accepted all of it.
func settingSteps(asked map[string]string) (steps []string) {
	settings := map[string]string{}
	for _, word := range optionWord.FindAllString(asked["options"], -1) {
		word = strings.TrimPrefix(strings.TrimPrefix(optionEscape.ReplaceAllString(word, "$1"), "-c"), "--")
		if name, value, isSetting := strings.Cut(word, "="); isSetting {
			settings[strings.ToLower(strings.ReplaceAll(name, "-", "_"))] = value
		}
	}
	for name, value := range asked {
		settings[strings.ToLower(name)] = value
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if name == "options" || isHarmless(name, settings[name]) || !settingName.MatchString(name) {
			continue
		}
		values := []string{settings[name]}
		if name == "search_path" {
			values = strings.Split(values[0], ",")
		}
		for i, value := range values {
			if name == "search_path" {
				value = strings.Trim(value, `" `)
			}
			values[i] = script.Literal(value)
		}
		steps = append(steps, "SET "+name+" = "+strings.Join(values, ", "))
	}
	return steps
}
