package scenario

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Role says what a line between two steps is.
type Role int

// The roles. They go by the line's looks and its neighbours, and not by what a run gives.
const (
	Blank Role = iota
	// Comment is the author's, and expects nothing.
	Comment
	// Row is any line of a table, whatever it looks like.
	Row
	// Marker is a line such as "-- B waits for A".
	Marker
	// Report starts an error or a notice, and Field is a line of its DETAIL, HINT or the like.
	Report
	Field
	// Other is a command tag, what a command prints, or text that should not be there.
	Other
)

// ExpectedLine is one line of a step's Expected.
type ExpectedLine struct {
	// Text is trimmed, and Indent is how much white space stood before it.
	Text   string
	Indent int
	Role   Role
	// Label is a Report's severity, or a Field's name.
	Label string
}

const (
	dots     = "..."
	blockers = `(?:\w+|\.\.\.|an? [a-z ]+|another connection|server connection \d+|the standby|the primary)`
)

var (
	markerForm = regexp.MustCompile(`^-- (?:(\w+|\.\.\.) (?:waits for (` + blockers + `(?:, ` + blockers + `)*)|resumes|keeps running|` +
		`pauses: .+|uses server connection (?:\d+|\.\.\.))|skipped|not sent: the connection was lost|` +
		`(?:\d+|\.\.\.) more rows are not shown|the rows are too large to print as a table)$`)
	// markerPattern has three dots where a marker may have its words.
	markerPattern = regexp.MustCompile(`^--(?: \w{1,2})? ?\.\.\.$|^--(?: ?\.\.\.| \w*)? ?(?:wait|resum|paus|keep|skip|not sent).*\.\.\.|` +
		`^-- ?\.\.\. ?(?:waits|resumes|pauses|keeps|for \w+$)`)
	aboutNobody = regexp.MustCompile(`^-- (?i:nobody|neither|none|nothing) `)
	reportStart = regexp.MustCompile(`^(?:psql:\S+ )?(ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|LOG|DEBUG|NOTIFY):`)
	fieldStart  = regexp.MustCompile(`^(?:(DETAIL|HINT|QUERY|CONTEXT|LOCATION|[A-Z]+ NAME):|(LINE) (?:\d+:|\.\.\.))`)
	ruleForm    = regexp.MustCompile(`^-[-+\s]*(?:\.\.\.[-+\s]*)?$`)
	footerForm  = regexp.MustCompile(`^\((\d+|\.\.\.) rows?\)$`)
	recordStart = regexp.MustCompile(`^-+\s*\[ RECORD `)
)

// ReadExpected gives the role of each line that follows a step.
func ReadExpected(lines []string) []ExpectedLine {
	all := make([]ExpectedLine, len(lines))
	var filled []*ExpectedLine
	for i, line := range lines {
		all[i] = ExpectedLine{Text: strings.TrimSpace(line), Indent: len(line) - len(strings.TrimLeft(line, " \t"))}
		if all[i].Text != "" {
			all[i].Role, filled = Other, append(filled, &all[i])
		}
	}
	markTables(filled)
	markRecords(all)
	isCut := slices.ContainsFunc(all, ExpectedLine.leavesOutRows)
	field, depth := "", 0
	for i := range all {
		line := &all[i]
		switch text := line.Text; {
		case line.Role != Other:
		case depth > 0 || strings.HasPrefix(text, "/*") && !line.mayBeValue(isCut):
			line.Role, depth = Comment, max(depth+strings.Count(text, "/*")-strings.Count(text, "*/"), 0)
		case isMarker(text):
			line.Role = Marker
		case strings.HasPrefix(text, "--") && !line.mayBeValue(isCut):
			line.Role = Comment
		case reportStart.MatchString(text):
			line.Role, line.Label = Report, reportStart.FindStringSubmatch(text)[1]
		case fieldStart.MatchString(text):
			line.Role, line.Label = Field, strings.Join(fieldStart.FindStringSubmatch(text)[1:], "")
		case field == "LINE" && text == "^", field != "" && field != "LINE":
			line.Role, line.Label = Field, field
		}
		if field = ""; line.Role == Field {
			field = line.Label
		}
	}
	// A comment that is never closed must not hide the output after it.
	for i := len(all) - 1; i >= 0 && depth > 0; i-- {
		if all[i].Role == Comment {
			all[i].Role, depth = Other, depth-strings.Count(all[i].Text, "/*")+strings.Count(all[i].Text, "*/")
		}
	}
	return all
}

func isMarker(text string) bool {
	return (markerForm.MatchString(text) || markerPattern.MatchString(text)) && !aboutNobody.MatchString(text)
}

func looksLikeComment(text string) bool {
	return strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*")
}

// leavesOutRows reports whether the line may stand for a table's rule or its count, by which rows are known.
func (l ExpectedLine) leavesOutRows() bool {
	isWords := looksLikeComment(l.Text) && !ruleForm.MatchString(l.Text) || reportStart.MatchString(l.Text) || fieldStart.MatchString(l.Text)
	return l.Role != Row && strings.Contains(l.Text, dots) && !isWords && !strings.HasPrefix(l.Text, "Time:")
}

// mayBeValue is for a line that looks like a comment. Where three dots hide a table's shape, its padding gives a row away.
func (l ExpectedLine) mayBeValue(isCut bool) bool {
	return isCut && (l.Indent > 0 || ruleForm.MatchString(l.Text) || strings.Contains(l.Text, " | "))
}

// markTables finds each header, rule, rows and count. The lines are not blank.
func markTables(lines []*ExpectedLine) {
	for start, rule := 0, 0; rule < len(lines); rule++ {
		if !isRule(lines, rule) {
			continue
		}
		end, count := tableEnd(lines, rule)
		first := rule
		if rule > start && hasHeader(lines, rule) {
			for first--; first > start && strings.Contains(lines[first-1].Text+"|", "+|"); {
				first--
			}
		}
		// Dashes with neither a count nor a header and rows are the author's, as in a banner.
		if count >= 0 || first < rule && end > rule+1 {
			markRows(lines[first:end], rule-first, count)
			start, rule = end, end-1
		}
	}
}

// isRule tells a rule from a header that is only dashes.
func isRule(lines []*ExpectedLine, at int) bool {
	isHeader := at+1 < len(lines) && lines[at+1].Indent < lines[at].Indent && ruleForm.MatchString(lines[at+1].Text)
	return ruleForm.MatchString(lines[at].Text) && !isHeader
}

// hasHeader reports whether the line before a rule can name its columns.
func hasHeader(lines []*ExpectedLine, rule int) bool {
	return !looksLikeComment(lines[rule-1].Text) || lines[rule-1].Indent > lines[rule].Indent && isPadded(lines[rule-1:])
}

// isPadded reports whether a header, a rule and the line after it are as psql prints them.
func isPadded(top []*ExpectedLine) bool {
	return len(top) >= 3 && top[0].Indent > top[1].Indent && (top[2].Indent > top[1].Indent || footerForm.MatchString(top[2].Text))
}

// tableEnd finds the line after a table's count of rows. With no count, which is then -1, the table is what has a row's padding.
func tableEnd(lines []*ExpectedLine, rule int) (end, count int) {
	end = rule + 1
	for i := rule + 1; i < len(lines); i++ {
		text, isIndented := lines[i].Text, lines[i].Indent > lines[rule].Indent
		if match := footerForm.FindStringSubmatch(text); match != nil && !isIndented {
			count, _ = strconv.Atoi(match[1])
			return i + 1, count
		}
		if !isIndented && ruleForm.MatchString(text) {
			return min(end, max(i-1, rule+1)), -1 // the count that may follow is the next table's
		}
		if i == end && (isIndented || text == dots || strings.Contains(text, " | ")) {
			end++
		}
	}
	return end, -1
}

// markRows leaves out what the author put between the rows of a padded table, unless the count needs it as a row.
func markRows(table []*ExpectedLine, rule, count int) {
	margin, padded := table[rule].Indent, 0
	for _, line := range table[rule:] {
		if line.Indent > margin {
			padded++
		}
	}
	for i, line := range table {
		isBetween := i > rule && i < len(table)-1 && line.Indent <= margin && table[0].Indent > margin
		isAbove := i < rule && line.Indent <= margin && padded > 0
		isInput := (isAbove || isBetween) && looksTyped(line.Text)
		isComment := isBetween && looksLikeComment(line.Text) && padded >= count
		if !isInput && !isComment {
			line.Role = Row
		}
	}
}

// markRecords finds the tables of expanded display, each of whose lines has a bar, and the indented SQL that \d+ shows of a view.
func markRecords(lines []ExpectedLine) {
	isInside, isView := false, false
	for i, line := range lines {
		isView = line.Text == "View definition:" || isView && line.Indent > 0 && !looksLikeComment(line.Text)
		isInside = recordStart.MatchString(line.Text) || isInside && strings.Contains(strings.ReplaceAll(line.Text, "||", ""), "|")
		if isInside || isView {
			lines[i].Role = Row
		}
	}
}

// ShowsOutput reports whether anything but comments follows the step.
func (s Step) ShowsOutput() bool {
	return slices.ContainsFunc(ReadExpected(s.Expected), func(line ExpectedLine) bool { return line.Role > Comment })
}
