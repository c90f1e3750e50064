package capture

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/script"
)

const (
	// promptName is the database, perhaps with a user, a host or one more word before it.
	promptName = `(?:[\pL\d_\[(][\pL\d_.@:/\[\]()-]{0,63} )?[\pL\d_\[(][\pL\d_.@:/\[\]()-]{0,127}`
	afterSign  = `[#>](?: |$)`
	verbs      = `select|insert|update|delete|merge|with|values|table|begin|start|commit|end|rollback|abort|savepoint|release|prepare|` +
		`execute|set|reset|show|lock|create|alter|drop|truncate|vacuum|analyze|explain|do|call|declare|fetch|listen|notify|grant`
)

var (
	firstPrompt = regexp.MustCompile(`^([ \t]*)(` + promptName + `)=([*!?]?)` + afterSign)
	laterSign   = regexp.MustCompile(`^[-'"($*][*!?]?` + afterSign)
	startsSQL   = regexp.MustCompile(`(?i)^\s*(\\[a-z]|(` + verbs + `)\b)`)
	commandTag  = regexp.MustCompile(`^[A-Z]+( [A-Z]+)*( \d+)*\s*$`)
	fileHeading = regexp.MustCompile(`^==> (.+) <==$`)
	heading     = regexp.MustCompile(`(?i)^[-#=*/\[(\s]*(?:in )?(?:((?:t|tx|txn|s)\d{1,2})|(?:session|transaction|terminal|window|` +
		`connection|client|console|tab|psql) ?#?(\d{1,2}|[a-h]))\b(?:[-#=*/\]):.\s]*$|\s*[:,(-])`)
	notInName = regexp.MustCompile(`\W+`)
)

// Window is the text of one file.
type Window struct{ Name, Text string }

// IsPrompt reports whether the line is one of psql's prompts, with a statement or a command after it.
func IsPrompt(line string) bool {
	prompt := firstPrompt.FindString(line)
	return prompt != "" && startsSQL.MatchString(line[len(prompt):])
}

// IsFileHeading reports whether the line is what tail prints between files.
func IsFileHeading(line string) bool {
	return strings.HasPrefix(line, "==> ") && fileHeading.MatchString(line)
}

// exchange is a prompt and the lines up to the next.
type exchange struct {
	Place
	// window is the file or the heading that it stands under.
	window, prompt string
	inTransaction  bool
	lines          []string
}

// ReadTranscript reads what psql showed. A session is a file, or else a heading, or else a prompt.
func ReadTranscript(windows []Window) (*Capture, *Fault) {
	var exchanges []exchange
	for _, window := range windows {
		if len(windows) == 1 {
			window.Name = ""
		}
		exchanges = append(exchanges, exchangesIn(window)...)
	}
	c := &Capture{Kind: Transcript}
	names := sessionNames{}
	// psql shows a transaction in its prompt from version 13 on.
	showsState := slices.ContainsFunc(exchanges, func(e exchange) bool { return e.inTransaction })
	isOpen := map[string]bool{}
	for _, e := range exchanges {
		session := names.of(e)
		if showsState && isOpen[session] && !e.inTransaction {
			return nil, FaultAt(e.Place, "this prompt is outside the transaction of the one before it, so it is another window's; "+
				"give each window a file, or put a line such as -- Session 2 wherever the window changes")
		}
		isOpen[session] = e.inTransaction
		for _, step := range c.stepsOf(e, session) {
			if fault := c.Add(step); fault != nil {
				return nil, fault
			}
			isOpen[session] = isOpenAfter(isOpen[session], step)
		}
	}
	if len(c.Steps) == 0 {
		return nil, FaultAt(Place{Line: 1}, "no prompt has a whole statement after it; a statement ends with a semicolon")
	}
	c.markUnanswered()
	changes := slices.CompactFunc(slices.Clone(c.Steps), func(a, b Step) bool { return a.Session == b.Session })
	c.IsOrderOpen = len(c.Sessions) > 1 && len(changes) == len(c.Sessions)
	return c, nil
}

// markUnanswered takes a window to be waiting if it ends in a statement with no output, where all others have some.
func (c *Capture) markUnanswered() {
	last := map[string]int{}
	for i, step := range c.Steps {
		last[step.Session] = i
	}
	var unanswered []int
	for i, step := range c.Steps {
		isSilent := strings.TrimSpace(strings.Join(step.Shown, "")) == "" && !step.SharesOutput && !step.GivesUp
		switch {
		case !isSilent || strings.Contains(step.SQL, `\`) || script.WordsOf(step.SQL).StartWith("commit", "end", "rollback"):
		case last[step.Session] != i:
			return
		default:
			unanswered = append(unanswered, i)
		}
	}
	for _, i := range unanswered {
		c.Steps[i].Waits = len(unanswered) < len(c.Sessions)
	}
}

// isOpenAfter is true only if the session is sure to be in a transaction.
func isOpenAfter(isOpen bool, step Step) bool {
	inputs, _ := script.SplitStatements(step.SQL)
	for _, input := range inputs {
		isOpen = InTransactionAfter(isOpen, script.WordsOf(input.Text)) && !input.Is(script.Quit, script.Connect)
	}
	shown := strings.Join(step.Shown, "\n")
	return isOpen && !strings.Contains(shown, "FATAL:") && !strings.Contains(shown, "closed the connection")
}

func exchangesIn(file Window) (exchanges []exchange) {
	window, margin, isReading := file.Name, "", false
	isKnown := map[string]bool{}
	for i, line := range strings.Split(file.Text, "\n") {
		// A line of SQL may start like a prompt, as name=> 1 does.
		match := firstPrompt.FindStringSubmatch(line)
		if match != nil && (IsPrompt(line) || match[1] == margin && (isKnown[match[2]] || !strings.Contains(match[0], "=>"))) {
			margin, isReading, isKnown[match[2]] = match[1], true, true
			exchanges = append(exchanges, exchange{Place{file.Name, i + 1}, window, match[2], match[3] != "", nil})
			line = line[len(match[0]):]
		} else {
			line = strings.TrimPrefix(line, margin)
			if name := headingIn(line); name != "" {
				window, isReading = name, false
			}
		}
		if isReading {
			last := &exchanges[len(exchanges)-1]
			if rest, isOwn := strings.CutPrefix(line, last.prompt); isOwn && len(last.lines) > 0 && laterSign.MatchString(rest) {
				line = rest[len(laterSign.FindString(rest)):]
			}
			last.lines = append(last.lines, line)
		}
	}
	return exchanges
}

// headingIn takes no row of a result for a heading: those start with a space.
func headingIn(line string) string {
	if match := fileHeading.FindStringSubmatch(line); match != nil {
		return match[1]
	}
	if match := heading.FindStringSubmatch(line); match != nil && !strings.HasPrefix(line, " ") {
		return sessionOf(match[1] + match[2])
	}
	return ""
}

// sessionNames has the session of each window or prompt.
type sessionNames map[string]string

func (n sessionNames) of(e exchange) string {
	key, wanted := cmp.Or(e.window, e.prompt), e.prompt
	if n[key] != "" {
		return n[key]
	}
	if e.window != "" {
		wanted = strings.TrimSuffix(path.Base(e.window), path.Ext(e.window))
	}
	base := fmt.Sprintf("%.40s", cmp.Or(strings.Trim(notInName.ReplaceAllString(wanted, "_"), "_"), "session"))
	name := base
	for count := len(n)/2 + 1; n["\n"+name] != ""; count++ {
		name = fmt.Sprintf("%s_%d", base, count)
	}
	n[key], n["\n"+name] = name, name // no key has a line end, so these mark the names that are taken
	return name
}
