package scenario

import (
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/script"
)

// Stray is a line after a step that looks like the author's own, and is no comment.
type Stray struct {
	Line int
	Text string
	// Problem says what it looks like, and how to mend that.
	Problem string
	// mayBeOutput is true if only a run can tell.
	mayBeOutput bool
}

// CommentAfterOutput is the problem of a line that is both.
const CommentAfterOutput = "a comment cannot follow output; give it a line of its own"

var (
	psqlPrompt   = regexp.MustCompile(`^(?:\S+ )?[\w@:./\[\]-]*[=(^'"$-][*!?]?[#>](?:\s|$)|^[\w-]+\*[#>](?:\s|$)`)
	statementEnd = regexp.MustCompile(`;\s*(?:--.*|/\*.*|\\\w.*)?$|\s\\g\w*(?: \w+)?$`)
	sqlStart     = regexp.MustCompile(`^\(*(?i:abort|alter|analy[sz]e|begin|call|checkpoint|close|cluster|comment on|commit|copy|create|` +
		`deallocate|declare|delete|discard|do|drop|end|execute|explain|fetch|grant|insert|listen|lock|merge|move|notify|prepare|refresh|` +
		`reindex|release|reset|revoke|rollback|savepoint|select|set|show|start|table|truncate|unlisten|update|vacuum|values|with)(?:[\s(]|$)`)
	commandTag = regexp.MustCompile(`^(?:(?:SELECT|INSERT|UPDATE|DELETE|MERGE|FETCH|MOVE|COPY)(?: (?:\d+|\.\.\.))+|[A-Z]+ ?\.\.\.|` +
		`(?:CREATE|ALTER|DROP|REFRESH|DISCARD)(?: [A-Z]+| ?\.\.\.)+|(?:START|PREPARE) TRANSACTION|` +
		`(?:LOCK|TRUNCATE) TABLE|(?:GRANT|REVOKE) ROLE|` +
		`(?:COMMIT|ROLLBACK) PREPARED|(?:DECLARE|CLOSE) CURSOR(?: ALL)?|DEALLOCATE ALL|SET CONSTRAINTS|SELECT INTO|[A-Z]+)$`)
	commandStart = regexp.MustCompile(`^\\[a-zA-Z?!]`)
	otherComment = regexp.MustCompile(`^(?:#|//|<!--|[–—])`)
	lateComment  = regexp.MustCompile(`[^:\s]\s+-- `)
	// ownLine is what Lockstep says of a retry or an exit.
	ownLine    = regexp.MustCompile(`^(?:Again: |ON_ERROR_STOP ends )`)
	helpLine   = regexp.MustCompile(`^\\.{19} `)
	threeWords = regexp.MustCompile(`\pL\S*\s+\S*\pL\S*\s+\S*\pL`)

	// quietVerbs print nothing but tables, tags, reports and markers.
	quietVerbs = []script.Verb{
		script.Query, script.Store, script.Bind, script.Set, script.Unset, script.If, script.Elif, script.Else, script.Endif,
		script.QueryExpanded, script.Execute, script.Retry, script.Connect, script.Quit, script.Crash,
	}
)

// looksTyped reports whether a line is input for psql, going by its looks.
func looksTyped(text string) bool {
	if looksLikeComment(text) || commandTag.MatchString(text) && !slices.Contains([]string{"SELECT", "UPDATE", "WITH"}, text) {
		return false
	}
	isSQL := !strings.Contains(text, " | ") && (sqlStart.MatchString(text) || statementEnd.MatchString(text))
	return isSQL || commandStart.MatchString(text) || psqlPrompt.MatchString(text)
}

// printsText reports whether the step's output can be any text at all, as that of \echo and COPY can.
func (s Step) printsText() bool {
	return script.WordsOf(s.Text).Mention("stdout") ||
		slices.ContainsFunc(s.Actions, func(action script.Action) bool { return !slices.Contains(quietVerbs, action.Verb) })
}

// Strays lists them for the steps in order. One that a run does not print must not be taken for stale output.
func (s *Scenario) Strays() [][]Stray {
	all := make([][]Stray, len(s.Steps))
	prints := map[string]bool{}
	echoes := false // psql's ECHO makes it print each statement
	for i, step := range s.Steps {
		if !step.Is(script.Wait, script.Cancel, script.Next, script.Continue) { // these show what the step before them prints
			prints[step.Session] = step.printsText()
		}
		echoes = echoes || strings.Contains(step.Text, `\set ECHO`)
		lines := ReadExpected(step.Expected)
		isFree := prints[step.Session] || echoes
		isUnsure := slices.ContainsFunc(lines, ExpectedLine.leavesOutRows)
		for n, line := range lines {
			if session, resumes := strings.CutSuffix(strings.TrimPrefix(line.Text, "-- "), " resumes"); resumes && line.Role == Marker {
				isFree = isFree || prints[session]
			}
			isUnsure = isUnsure || line.Role == Field
			stray := Stray{Line: step.LastLine + 1 + n, Text: line.Text, mayBeOutput: isFree || isUnsure}
			switch {
			case line.Role == Other && ownLine.MatchString(line.Text), step.Is(script.Help) && helpLine.MatchString(line.Text):
				continue
			case line.Role == Comment || line.Role == Marker:
				stray.Problem = s.nearMiss(line)
				stray.mayBeOutput = isFree && strings.Contains(step.Text, strings.Trim(line.Text, "- "))
			case line.Role == Other, line.Role == Field && !fieldStart.MatchString(line.Text):
				stray.Problem = inputProblem(line.Text, step.Session)
			}
			switch {
			case stray.Problem != "":
			case line.Role > Marker && lateComment.MatchString(line.Text):
				stray.Problem, stray.mayBeOutput = CommentAfterOutput, true
			case line.Role == Other && !isFree && isProse(line.Text):
				stray.Problem, stray.mayBeOutput = "this text is neither output nor a comment; start it with --", true
			}
			if stray.Problem != "" {
				all[i] = append(all[i], stray)
			}
		}
	}
	return all
}

func isProse(text string) bool {
	return threeWords.MatchString(text) && !commandTag.MatchString(text) && !strings.Contains(text, dots) && !strings.Contains(text, "|")
}

func inputProblem(text, session string) string {
	switch {
	case prompt.MatchString(text):
		return "this step is indented; start it in the block's first column"
	case looksLikeComment(text) && !ruleForm.MatchString(text):
		return "this is not read as a comment; start it in the first column with --"
	case otherComment.MatchString(text):
		return "this is no comment in SQL; start it with --"
	case !looksTyped(text):
		return ""
	case psqlPrompt.MatchString(text):
		return "this is psql's prompt, which names no session; write " + session + "> in its place, or give the transcript to lockstep import"
	case commandStart.MatchString(text):
		return "this command has no prompt; start it with its session, such as " + session + "> "
	}
	return "this statement has no prompt; start it with its session, such as " + session + "> "
}

// checkStrays refuses the lines that no run could print.
func (s *Scenario) checkStrays() (faults *Error) {
	if len(s.Steps) == 0 {
		return nil
	}
	var previous Stray
	for _, stray := range slices.Concat(s.Strays()...) {
		isContinuation := stray.Line == previous.Line+1 && !previous.mayBeOutput && looksTyped(previous.Text) &&
			!statementEnd.MatchString(previous.Text) && !commandStart.MatchString(previous.Text)
		if !stray.mayBeOutput && !isContinuation {
			faults = join(faults, &Error{Line: stray.Line, Message: stray.Problem})
		}
		previous = stray
	}
	for _, line := range s.openingComments {
		if problem := s.nearMiss(line.ExpectedLine); problem != "" {
			faults = join(faults, &Error{Line: line.number, Message: problem})
		}
	}
	return faults
}

// openingComment stands before the first step of a block.
type openingComment struct {
	ExpectedLine
	number int
}

func (s *Scenario) addOpeningComments(lines []string, firstLine int) *Error {
	for n, line := range ReadExpected(lines) {
		if line.Role > Comment {
			return errorAt(firstLine+n, "this text belongs to no session; start the step in the first column with a name, such as A> ")
		}
		s.openingComments = append(s.openingComments, openingComment{line, firstLine + n})
	}
	return nil
}
