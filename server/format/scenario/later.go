package scenario

import (
	"slices"
	"strings"

	"lockstep/server/format/script"
)

// The shifts change every field of a time, and the day of the week. They have no quotes, so they can stand inside any.
const (
	laterByDays     = " + 404"
	laterByInterval = " + make_interval(days => 404, hours => 13, mins => 37)"
)

var (
	clockFunctions = []string{"now ( )", "transaction_timestamp ( )", "statement_timestamp ( )", "clock_timestamp ( )"}
	clockKeywords  = []string{"current_timestamp", "localtimestamp", "current_time", "localtime"}
)

// OnAnotherDay gives the scenario with SQL that reads a later clock, or nil if it reads none or would sleep for it.
// A run of it shows which results depend on the date, as two runs in a row cannot. Its columns may have other names.
func (s *Scenario) OnAnotherDay() *Scenario {
	later := *s
	later.Setup, later.Steps = slices.Clone(s.Setup), slices.Clone(s.Steps)
	for i, query := range s.Setup {
		later.Setup[i].SQL = withLaterClock(query.SQL)
	}
	for i, step := range s.Steps {
		if inputs, fault := script.Split(withLaterClock(step.Text)); fault == nil && len(inputs) == 1 {
			later.Steps[i].Input = inputs[0]
		}
	}
	sleepsUntil := func(sql string) bool { return script.WordsOf(sql).Mention("pg_sleep_until") }
	if slices.Equal(later.SQL(), s.SQL()) || slices.ContainsFunc(s.SQL(), sleepsUntil) {
		return nil
	}
	return &later
}

func withLaterClock(sql string) string {
	var out strings.Builder
	words, done := script.WordsOf(sql), 0
	for i, word := range words {
		if word.End == 0 || word.Start < done {
			continue
		}
		if end, text := laterReading(sql, words, i); text != "" {
			out.WriteString(sql[done:word.Start] + text)
			done = end
		}
	}
	return out.String() + sql[done:]
}

// laterReading gives what replaces the SQL from this word to end, or no text if the word reads no clock.
func laterReading(sql string, words script.Words, i int) (end int, text string) {
	rest := words[i:]
	shifted := func(wordCount int, by string) (int, string) {
		last := rest[wordCount-1].End
		return last, "(" + sql[rest[0].Start:max(last, rest[0].Start)] + by + ")"
	}
	isQuoted := strings.ContainsAny(sql[rest[0].Start:rest[0].End], `'"$`)
	switch {
	case i > 0 && words[i-1:].StartWith("as", "."), isATable(words, i):
	case isQuoted && specialTime.MatchString(rest[0].Text) && isCastToTime(words, i):
		return rest[0].End, "'2001-02-03 04:05:06'"
	case isQuoted:
	case rest.StartWith(clockFunctions...):
		return shifted(3, laterByInterval)
	case rest.StartWith("current_date"):
		return shifted(1, laterByDays)
	case rest.StartWith(clockKeywords...) && len(rest) > 3 && rest[1].Text == "(":
		return shifted(4, laterByInterval)
	case rest.StartWith(clockKeywords...):
		return shifted(1, laterByInterval)
	case rest.StartWith("age (") && isAgeOfATime(rest[2:]):
		return rest[1].End, "age(current_date" + laterByDays + ", "
	}
	return 0, ""
}

// isATable tells SELECT * FROM now(), which takes no expression, from extract(year FROM now()).
func isATable(words script.Words, i int) bool {
	return i > 0 && words[i-1].Text == "from" && (i < 4 || !words[i-4:].StartWith("extract ("))
}

// isCastToTime tells 'today'::date and date 'today' from text.
func isCastToTime(words script.Words, i int) bool {
	return words[i+1:].StartWith(":: date", ":: time*", ": : date", ": : time*", "as date", "as time*") ||
		i > 0 && words[i-1:].StartWith("date", "time*")
}
