package script

import (
	"fmt"
	"slices"
	"strings"
)

// Verb says what an action does.
type Verb int

// The verbs. Query is plain SQL or \g, Store is \gset, QueryExpanded is \gx and Execute is \gexec.
const (
	Query Verb = iota
	Store
	Bind
	Set
	Unset
	Echo
	If
	Elif
	Else
	Endif
	Retry
	Endretry
	Connect
	Quit
	Cancel
	Crash
	Advance
	Wait
	Background
	Pause
	Next
	Continue
	Describe
	ListTables
	Help
	QueryExpanded
	Execute
	Expand
	Timing
	SetDisplay
	DescribeFully
	ListIndexes
	ShowError
	Replicate
	Promote
	Restart
)

type command struct {
	verb             Verb
	names            []string
	minArgs, maxArgs int
	usage, help      string
}

const anyNumber = 1 << 30

var commands = []command{
	{Query, []string{"g"}, 0, 0, `\g`, "send the statement"},
	{QueryExpanded, []string{"gx"}, 0, 0, `\gx`, "send it, and print each column on a line of its own"},
	{Execute, []string{"gexec"}, 0, 0, `\gexec`, "send it, and run each value that it returns as a statement"},
	{Store, []string{"gset"}, 0, 1, `\gset [PREFIX]`, "send it, and store its one row in variables"},
	{Bind, []string{"bind"}, 0, anyNumber, `\bind VALUE...`, "give the statement its $1, $2, ..."},
	{Set, []string{"set"}, 1, anyNumber, `\set NAME VALUE`, "set a variable; use it as :name or :'name'. AUTOCOMMIT is as in psql"},
	{Unset, []string{"unset"}, 1, 1, `\unset NAME`, "remove a variable"},
	{Echo, []string{"echo"}, 0, anyNumber, `\echo TEXT`, "print text"},
	{If, []string{"if"}, 1, anyNumber, `\if CONDITION`, "start a branch"},
	{Elif, []string{"elif"}, 1, anyNumber, `\elif CONDITION`, "start another branch"},
	{Else, []string{"else"}, 0, 0, `\else`, "start the last branch"},
	{Endif, []string{"endif"}, 0, 0, `\endif`, "end the branches"},
	{Retry, []string{"retry"}, 0, anyNumber, `\retry N on CODE...`, "start a stretch that these errors make run again, at most N times"},
	{Endretry, []string{"endretry"}, 0, 0, `\endretry`, "end the stretch; after such an error, roll back and run it again"},
	{Connect, []string{"connect", "c"}, 0, 1, `\connect [DATABASE]`, "end the connection and open a new one"},
	{Quit, []string{"quit", "q"}, 0, 0, `\quit`, "end the connection"},
	{Cancel, []string{"cancel"}, 0, 0, `\cancel`, "cancel this session's waiting statement"},
	{Crash, []string{"crash"}, 0, 0, `\crash`, "cut the connection, even while it waits or is paused"},
	{Advance, []string{"advance"}, 1, 2, `\advance DURATION`, "move the clock on for every session, such as by 30s or 5min"},
	{Replicate, []string{"replication"}, 1, 1, `\replication hold|resume`, "keep the primary's changes from the standby, or send them again"},
	{Promote, []string{"promote"}, 0, 0, `\promote`, "make the standby a primary; the old one runs on"},
	{Restart, []string{"restart"}, 0, 0, `\restart`, "stop the primary, which ends its connections, and start it again"},
	{Wait, []string{"wait"}, 0, 1, `\wait [disconnect]`, "let this session's waiting statement end, or its connection"},
	{Background, []string{"background"}, 0, 0, `\background`, "after a statement: go on while it runs"},
	{Pause, []string{"pause"}, 0, 1, `\pause [N|commit]`, "after a statement: stop it at its first place, its Nth, or before it commits"},
	{Next, []string{"next"}, 0, 1, `\next [N|commit]`, "let a paused statement go on to another place"},
	{Continue, []string{"continue"}, 0, 0, `\continue`, "let a paused statement go on to its end"},
	{Describe, []string{"d"}, 0, 1, `\d [TABLE]`, "describe a table"},
	{DescribeFully, []string{"d+"}, 0, 1, `\d+ [TABLE]`, "describe it with its constraints, triggers and comments"},
	{ListTables, []string{"dt"}, 0, 0, `\dt`, "list the tables"},
	{ListIndexes, []string{"di"}, 0, 1, `\di [PATTERN]`, "list the indexes"},
	{Expand, []string{"x"}, 0, 1, `\x [on|off|auto]`, "print each column on a line of its own"},
	{SetDisplay, []string{"pset"}, 1, 2, `\pset null TEXT`, "print this text for a null"},
	{Timing, []string{"timing"}, 0, 1, `\timing [on|off]`, "print how long each statement took"},
	{ShowError, []string{"errverbose"}, 0, 0, `\errverbose`, "print all that the server said of the last error"},
	{Help, []string{"?"}, 0, 0, `\?`, "show this list"},
}

// HelpText lists the commands.
func HelpText() string {
	lines := make([]string, len(commands))
	for i, c := range commands {
		lines[i] = fmt.Sprintf("%-24s %s", c.usage, c.help)
	}
	return strings.Join(lines, "\n")
}

// IsBranching reports whether the verb is \if, \retry or one of their kin.
func (v Verb) IsBranching() bool {
	return slices.Contains([]Verb{If, Elif, Else, Endif, Retry, Endretry}, v)
}

// ClusterVerbs act on the servers, and use no session's connection.
var ClusterVerbs = []Verb{Replicate, Promote, Restart}

// IsLocal reports whether the verb does its work without the server. \endretry does, unless its attempt has failed.
func (v Verb) IsLocal() bool {
	return v.IsBranching() || slices.Contains([]Verb{Bind, Set, Unset, Echo, Help, Expand, Timing, SetDisplay, ShowError}, v)
}

// commandAt finds the command whose backslash is text[start]. Its index is -1 if there is none of that name.
func commandAt(text string, start int) (name string, index int) {
	end := start + 1
	for end < len(text) && !isBlank(text[end]) && !strings.ContainsRune("\\;\n", rune(text[end])) {
		end++
	}
	name = text[start+1 : end]
	return name, slices.IndexFunc(commands, func(c command) bool { return slices.Contains(c.names, name) })
}

func isLocalCommand(text string, start int) bool {
	_, index := commandAt(text, start)
	return index >= 0 && commands[index].verb.IsLocal()
}

// readCommand reads the command whose backslash is text[start], and returns where it ends.
func readCommand(text string, start int) (Action, int, *Error) {
	line := text[:lineEnd(text, start)]
	name, index := commandAt(text, start)
	at := start + 1 + len(name)
	if index < 0 {
		return Action{}, 0, &Error{start, fmt.Sprintf(`unknown command \%s; the commands are %s`, name, commandNames())}
	}
	c := commands[index]
	end, problem := argumentsEnd(line, at, c.verb != Echo)
	if problem != "" {
		return Action{}, 0, &Error{start, problem}
	}
	args := strings.TrimSpace(line[at:end])
	if c.maxArgs != anyNumber || c.verb.IsBranching() {
		args = strings.TrimRight(args, "; \t") // people end commands as they end SQL
	}
	words := Variables(nil).Arguments(args)
	if strings.HasPrefix(args, "(") && (c.verb == Query || c.verb == QueryExpanded) {
		const format = `\%s takes no options here, so %.60s is refused; remove it, or use \x or \pset null before the statement`
		return Action{}, 0, &Error{start, fmt.Sprintf(format, name, args)}
	}
	// What a variable holds is known only when the command runs.
	if refusal := Unsupported(c.verb, words); refusal != "" && !strings.Contains(args, ":") {
		return Action{}, 0, &Error{start, refusal}
	}
	if len(words) < c.minArgs || len(words) > c.maxArgs {
		return Action{}, 0, &Error{start, fmt.Sprintf(`wrong number of arguments to \%s; write %s`, name, c.usage)}
	}
	if c.verb == Wait && args != "" && args != "disconnect" {
		return Action{}, 0, &Error{start, `wrong argument to \wait; write \wait, or \wait disconnect`}
	}
	if c.verb == Replicate && args != "hold" && args != "resume" {
		return Action{}, 0, &Error{start, `wrong argument to \replication; write \replication hold, or \replication resume`}
	}
	if _, isDuration := ParseAdvance(args); c.verb == Advance && !isDuration {
		return Action{}, 0, &Error{start, `wrong argument to \advance; write a number and one of ms, s, min, h and d, such as \advance 30s`}
	}
	if c.verb == Retry {
		if _, problem := ParseRetry(args); problem != "" {
			return Action{}, 0, &Error{start, problem}
		}
	}
	if _, isStop := ParseStop(args); (c.verb == Pause || c.verb == Next) && !isStop {
		const format = `wrong argument to \%s; write \%[1]s alone, with a number of places up to %d, or with commit`
		return Action{}, 0, &Error{start, fmt.Sprintf(format, name, maxStop)}
	}
	if strings.HasPrefix(line[end:], `\\`) {
		end += 2
	}
	return Action{Verb: c.verb, Args: args, Offset: start}, end, nil
}

// argumentsEnd finds the next command, a comment or the end of the line.
func argumentsEnd(line string, from int, allowsComment bool) (end int, problem string) {
	for at := from; at < len(line); at++ {
		switch c := line[at]; {
		case c == '\\':
			return at, ""
		case c == '`':
			return 0, "a command cannot start a program; remove the backticks, or put them in single quotes"
		case c == '\'' || c == '"':
			quoted := quote(line, at, c == '\'')
			if quoted.unclosed != "" {
				return 0, fmt.Sprintf("the %s is never closed; close it on the same line", quoted.unclosed)
			}
			at = quoted.end - 1
		case allowsComment && isBlank(line[at-1]) && (strings.HasPrefix(line[at:], "--") || strings.HasPrefix(line[at:], "/*")):
			return at - 1, ""
		}
	}
	return len(line), ""
}

func commandNames() string {
	names := make([]string, len(commands))
	for i, c := range commands {
		names[i] = `\` + c.names[0]
	}
	return strings.Join(names, " ")
}
