package live

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"lockstep/server/scenario"
	"lockstep/server/script"
	"lockstep/server/verify"
)

// history is the run so far, as steps that give the same run again.
type history struct {
	moves []move
	// leftOut counts statements that were cancelled while they ran, which a file cannot say.
	leftOut  int
	branches map[string]script.Branches
}

type move struct{ session, text string }

func (h *history) add(session string, input script.Input, isRunning bool) {
	if isRunning { // so it is \wait or \cancel
		if input.Is(script.Cancel) {
			h.dropLastOf(session)
		}
		return
	}
	branches := slices.Clone(h.branches[session])
	for _, action := range input.Actions {
		if action.Verb.IsBranching() && branches.Apply(action.Verb, func() bool { return true }) != nil {
			return // a stray \else or \endif would make the file malformed
		}
	}
	if h.branches == nil {
		h.branches = map[string]script.Branches{}
	}
	h.branches[session] = branches
	h.moves = append(h.moves, move{session, input.Complete})
}

func (h *history) dropLastOf(session string) {
	for i, m := range slices.Backward(h.moves) {
		if m.session == session {
			h.moves = slices.Concat(h.moves[:i], h.moves[i+1:])
			h.leftOut++
			return
		}
	}
}

var signalsBackend = regexp.MustCompile(`(?i)pg_(terminate|cancel)_backend`)

// noteResume adds a \wait where a wait ended on the clock, or a moment after a signal.
func (h *history) noteResume(session string, byItself bool) {
	for _, m := range slices.Backward(h.moves) {
		if m.text != `\wait` {
			byItself = byItself || signalsBackend.MatchString(m.text)
			break
		} else if m.session == session {
			return
		}
	}
	if byItself {
		h.moves = append(h.moves, move{session, `\wait`})
	}
}

// draft is the scenario file without its output. It ends every wait and every \if that is open.
func (p *performance) draft() (string, error) {
	h := p.history
	var sessions []string
	for _, m := range h.moves {
		if !slices.Contains(sessions, m.session) {
			sessions = append(sessions, m.session)
		}
	}
	var ending []move
	for _, session := range sessions {
		if p.stage.IsRunning(session) {
			h.dropLastOf(session)
		} else if p.stage.Blockers(session) != nil {
			ending = slices.Insert(ending, 0, move{session, `\cancel`})
		}
		for range h.branches[session] {
			ending = append(ending, move{session, `\endif`})
		}
	}
	if len(h.moves) == 0 {
		return "", Refused{Message: "nothing has run yet; run a statement first"}
	}
	var setup, steps []string
	for _, query := range p.scenario.Setup {
		setup = append(setup, query.Complete())
	}
	for _, m := range slices.Concat(h.moves, ending) {
		steps = append(steps, m.session+"> "+script.Indent(m.text, strings.Repeat(" ", len(m.session)+2)))
	}
	file, err := frontMatter(p.scenario)
	if h.leftOut > 0 {
		file += fmt.Sprintf("Statements that were cut short while they ran are left out: %d.\n\n", h.leftOut)
	}
	if len(setup) > 0 {
		file += scenario.Fenced("sql lockstep setup", strings.Join(setup, "\n")) + "\n"
	}
	return file + scenario.Fenced("sql lockstep", strings.Join(steps, "\n")), err
}

func frontMatter(s *scenario.Scenario) (string, error) {
	labels := map[string]string{}
	for _, session := range s.Sessions {
		if session.Label != "" {
			labels[session.Name] = session.Label
		}
	}
	if len(labels) == 0 && len(s.Databases) == 0 && s.Requires == 0 {
		return "", nil
	}
	text, err := yaml.Marshal(map[string]any{"lockstep": struct {
		Sessions  map[string]string `yaml:"sessions,omitempty"`
		Databases []string          `yaml:"databases,omitempty,flow"`
		Requires  int               `yaml:"requires,omitempty"`
	}{labels, s.Databases, s.Requires}})
	return "---\n" + string(text) + "---\n\n", err
}

// writeMarkdown takes the output from runs of its own, so the file is known to verify.
func (p *performance) writeMarkdown(ctx context.Context, verifier verify.Verifier) error {
	draft, err := p.draft()
	if err != nil {
		return err
	}
	answer := Markdown{Text: draft}
	filled, err := verifier.Fill(ctx, []byte(draft))
	if err == nil {
		answer.Text = string(filled)
		err = check(ctx, verifier, filled)
	}
	if failure, ok := errors.AsType[*verify.Failure](err); ok {
		answer.Problem = "line " + failure.Error()
	} else if err != nil {
		return err
	}
	p.send(answer)
	return nil
}

func check(ctx context.Context, verifier verify.Verifier, text []byte) error {
	file, fault := scenario.Parse(text)
	if fault != nil {
		return &verify.Failure{Line: fault.Line, Message: fault.Message}
	}
	result, err := verifier.Check(ctx, file.Scenarios[0])
	if result.Failure != nil {
		return result.Failure
	}
	return err
}
