//go:build adoption

package adoption

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// step is one of a workflow or of a composite action.
type step struct {
	ID, If, Uses, Run string
	With, Env         map[string]string
}

// runner plays GitHub's part, as far as our steps need it. It panics at whatever it does not know.
type runner struct {
	shell
	// values are those of the expressions, by name.
	values map[string]string
	// standIns do the work of other people's actions, and give their outputs.
	standIns map[string]func(with map[string]string) map[string]string
}

var (
	expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)
	condition  = regexp.MustCompile(`^(\S+) != '(.*)'$`)
)

func (r *runner) value(name string) string {
	value, isKnown := r.values[name]
	if !isKnown {
		panic("nothing has set " + name)
	}
	return value
}

func (r *runner) fill(settings map[string]string) map[string]string {
	filled := map[string]string{}
	for name, text := range settings {
		filled[name] = expression.ReplaceAllStringFunc(text, func(whole string) string { return r.value(expression.FindStringSubmatch(whole)[1]) })
	}
	return filled
}

// play stops at the first step that fails.
func (r *runner) play(steps []step) (all outcome) {
	for _, step := range steps {
		if step.If != "" {
			match := condition.FindStringSubmatch(step.If)
			if r.value(match[1]) == match[2] {
				continue
			}
		}
		var outputs map[string]string
		if step.Uses != "" {
			name, _, _ := strings.Cut(step.Uses, "@")
			outputs = r.standIns[name](r.fill(step.With))
		} else {
			var got outcome
			got, outputs = r.runScript(step)
			all = outcome{got.status, all.output + got.output}
		}
		if all.status != 0 {
			break
		}
		for name, value := range outputs {
			r.values["steps."+step.ID+".outputs."+name] = value
		}
	}
	return all
}

func (r *runner) runScript(step step) (outcome, map[string]string) {
	if strings.Contains(step.Run, "${{") {
		panic("an expression in a script would be run as code:\n" + step.Run)
	}
	folder := newFolder()
	script, outputFile := filepath.Join(folder, "step.sh"), filepath.Join(folder, "outputs")
	write(script, step.Run)
	s := r.with("GITHUB_OUTPUT=" + outputFile)
	for name, value := range r.fill(step.Env) {
		s = s.with(name + "=" + value)
	}
	got, outputs := s.run("bash", "--noprofile", "--norc", "-eo", "pipefail", script), map[string]string{}
	written, _ := os.ReadFile(outputFile)
	for line := range strings.Lines(string(written)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		outputs[name] = value
	}
	return got, outputs
}

// alreadyDone stands in for an action whose work the test has done: the checkout is there, and so is Go.
func alreadyDone(map[string]string) map[string]string { return nil }
