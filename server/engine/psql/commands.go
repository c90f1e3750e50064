package psql

import (
	"cmp"
	"fmt"
	"strings"

	"lockstep/server/format/script"
	"lockstep/server/format/transcript"
)

// These keep variables that are made of one another from filling our memory.
const (
	maxVariableBytes     = 1 << 20
	maxVariables         = 2000
	maxAllVariablesBytes = 4 << 20
)

func (l *Lane) branch(verb script.Verb, condition string) {
	err := l.branches.Apply(verb, func() bool {
		value, ok := script.ParseCondition(condition)
		if !ok {
			l.complain(`unrecognized value "%s" for "\if expression": Boolean expected`, condition)
		}
		return value
	})
	if err != nil {
		l.complain("%v", err)
	}
}

// refusal is the error that a command which sends nothing would give, or is empty.
func (l *Lane) refusal(verb script.Verb, args []string) string {
	if verb == script.Set {
		return cmp.Or(script.Unsupported(verb, args), l.refusalToSet(script.Assignment(args)))
	}
	_, _, problem := l.after(verb, args)
	return cmp.Or(script.Unsupported(verb, args), problem)
}

func (l *Lane) performLocally(verb script.Verb, args []string) {
	if refusal := l.refusal(verb, args); refusal != "" {
		l.fail("%s", refusal)
		return
	}
	switch verb {
	case script.Bind:
		l.parameters = append([]string{}, args...)
	case script.Set:
		l.setVariable(script.Assignment(args))
	case script.Unset:
		l.variables.Unset(args[0])
	case script.Expand, script.Timing, script.SetDisplay:
		var answer string
		l.settings, answer, _ = l.after(verb, args)
		l.echo(answer)
	case script.ShowError:
		if l.lastError == nil {
			l.echo("There is no previous error.")
		} else {
			l.echo(transcript.Verbose(*l.lastError))
		}
	case script.Echo:
		if len(args) > 0 && args[0] == "-n" {
			args = args[1:]
		}
		l.echo(strings.Join(args, " "))
	case script.Help:
		l.echo(script.HelpText())
	default:
	}
}

func (l *Lane) advanceClock(text string) error {
	by, _ := script.ParseAdvance(text) // the scanner has checked it
	l.echo("The clock moves on by " + strings.Trim(text, "'") + ".")
	return l.stage.AdvanceClock(by)
}

func (l *Lane) refusalToSet(name, value string) string {
	switch {
	case !script.IsVariableName(name):
		return fmt.Sprintf(`invalid variable name: "%s"`, name)
	case script.WrongValue(name, value) != "":
		return script.WrongValue(name, value)
	case len(value) > maxVariableBytes:
		return fmt.Sprintf("the value of %s is larger than %d MiB", name, maxVariableBytes>>20)
	case len(l.variables) >= maxVariables || l.variables.Bytes()+len(value) > maxAllVariablesBytes:
		return fmt.Sprintf("a session has at most %d variables and %d MiB in them", maxVariables, maxAllVariablesBytes>>20)
	}
	return ""
}

func (l *Lane) setVariable(name, value string) bool {
	if refusal := l.refusalToSet(name, value); refusal != "" {
		l.fail("%s", refusal)
		return false
	}
	l.variables[name] = value
	return true
}
