package scenario

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/script"
)

const keepTheTime = "keep the time in a table, from now()"

// unmovedClocks are the readings that \advance cannot move, each with what to do instead. A ( marks a function.
var unmovedClocks = map[string]string{
	"current_timestamp":          "write now()",
	"localtimestamp":             "write now()::timestamp",
	"current_date":               "write now()::date",
	"current_time":               "write now()::timetz",
	"localtime":                  "write now()::time",
	"timeofday (":                "write clock_timestamp()",
	"pg_sleep_until (":           "write pg_sleep(seconds)",
	"uuid_extract_timestamp (":   keepTheTime,
	"pg_xact_commit_timestamp (": keepTheTime,
	"backend_start":              keepTheTime,
	"xact_start":                 keepTheTime,
	"query_start":                keepTheTime,
	"state_change":               keepTheTime,
	"waitstart":                  keepTheTime,
}

var (
	// specialTime is a literal that PostgreSQL reads from its own clock, such as 'now', 'tomorrow 9:00' or '[now,)'.
	specialTime = regexp.MustCompile(`^(?:\s*[\[({](?:.*,)?)?` +
		`[\s\d:."+-]*(now|today|tomorrow|yesterday)[\s\d:."+-]*` + `(?:(?:,.*)?[\])}]\s*)?$`)
	specialTimes = map[string]string{"now": "now()", "today": "now()::date", "tomorrow": "now()::date + 1", "yesterday": "now()::date - 1"}
	// transactionID is a name whose age() is a count of transactions.
	transactionID = regexp.MustCompile(`(xid|xmin|xmax)$`)
)

// checkClock refuses a scenario that has \advance and reads a clock that stays behind. Its lease would never run out,
// so a claim would hold that real time breaks.
func (s *Scenario) checkClock() (faults *Error) {
	queries, steps := slices.Clone(s.Setup), slices.Clone(s.Steps)
	for _, variant := range s.Variants {
		queries, steps = append(queries, variant.Setup...), append(steps, variant.Steps...)
	}
	if !slices.ContainsFunc(steps, Step.AdvancesClock) {
		return nil
	}
	for _, step := range steps {
		queries = append(queries, Query{Line: step.Line, SQL: step.Text})
	}
	for _, query := range queries {
		if offset, problem := findUnmovedClock(query.SQL); problem != "" {
			faults = join(faults, query.Fault(lineIn(query.SQL, 0, offset), problem).at(query.SQL[offset:]))
		}
	}
	for _, claim := range s.Claims {
		if _, problem := findUnmovedClock(claim.SQL); problem != "" && claim.Outcomes == nil {
			faults = join(faults, &Error{Line: claim.Line, Message: problem})
		}
	}
	return faults
}

// checkWorkerClock also keeps a learner's worker from ending another's lease. steps are the worker's own.
func (s *Scenario) checkWorkerClock(steps []Step) *Error {
	if at := slices.IndexFunc(steps, Step.AdvancesClock); at >= 0 {
		return errorAt(steps[at].Line, `a worker cannot move the clock; remove \advance`)
	}
	whole := *s
	whole.Steps = slices.Concat(s.Steps, steps)
	return whole.checkClock()
}

// findUnmovedClock gives the first place where a step reads a clock that \advance does not move, and what to say of it.
// It also looks inside quotes, which may hold a function's body. problem is empty if there is none.
func findUnmovedClock(sql string) (offset int, problem string) {
	words := script.WordsOf(sql)
	for i, word := range words {
		if word.End > 0 {
			offset = word.Start
		}
		if name, advice := unmovedClockAt(words, i, sql[word.Start:word.End]); name != "" {
			return offset, `\advance does not move ` + name + "; " + advice
		}
	}
	return 0, ""
}

// unmovedClockAt is given the word as it was written, which is empty inside a quote whose marks are doubled.
func unmovedClockAt(words script.Words, i int, written string) (name, advice string) {
	text := words[i].Text
	if words[i+1:].StartWith("(") {
		if text == "age" && isAgeOfATime(words[i+2:]) {
			return "age() with one argument", "write age(now(), ...)"
		}
		if advice := unmovedClocks[text+" ("]; advice != "" {
			return text + "()", advice
		}
	}
	if advice := unmovedClocks[text]; advice != "" && (i == 0 || words[i-1].Text != "as") {
		return cmp.Or(written, text), advice
	}
	isLiteral := strings.HasSuffix(written, "'") || strings.HasSuffix(written, "$") ||
		written == "" && !words[i+1:].StartWith("(") || i >= 3 && words[i-3:].StartWith(`\ set`)
	if match := specialTime.FindStringSubmatch(text); match != nil && isLiteral {
		return "'" + match[1] + "'", "write " + specialTimes[match[1]] + ", or other words if this is only text"
	}
	return "", ""
}

// isAgeOfATime is given what follows "age(". It is true of a single argument that is no transaction id.
func isAgeOfATime(words script.Words) bool {
	depth := 0
	for i, word := range words {
		switch {
		case word.Text == "(":
			depth++
		case word.Text == ")" && depth > 0:
			depth--
		case word.Text == ")":
			return i > 0 && !transactionID.MatchString(words[i-1].Text)
		case word.Text == "," && depth == 0:
			return false
		}
	}
	return false
}
