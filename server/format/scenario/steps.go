package scenario

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/script"
)

var (
	// Text copied from a web page often has a no-break space after the prompt.
	prompt         = regexp.MustCompile(`^(\w+)>(?:[ \t\x{a0}]+|$)`)
	mistypedPrompt = regexp.MustCompile(`^(\w+)>\S`)
)

// StartsStep reports whether a line of a block would be read as the start of a step.
func StartsStep(line string) bool {
	return prompt.MatchString(line) || mistypedPrompt.MatchString(line)
}

func (s *Scenario) addSteps(block fence, story string) *Error {
	first := len(s.Steps)
	line := block.Open + 1
	var opening []string
	for rest := block.body; rest != ""; line++ {
		text, after, _ := strings.Cut(rest, "\n")
		if match := prompt.FindStringSubmatch(text); match != nil {
			rest = rest[len(match[0]):]
			input, end, fault := script.Scan(rest, prompt.MatchString)
			if fault != nil {
				return faultIn(rest, line, fault)
			}
			step := Step{Session: match[1], Input: input, Line: line, LastLine: lineIn(rest, line, end)}
			if fault := s.add(step); fault != nil {
				return fault
			}
			line, rest = step.LastLine, strings.TrimPrefix(rest[end:], "\n")
			continue
		}
		rest = after
		if match := mistypedPrompt.FindStringSubmatch(text); match != nil {
			return errorAt(line, "there is no space after the prompt; write %s> and a space (or, if this is output, indent it)", match[1])
		}
		if len(s.Steps) > first {
			last := &s.Steps[len(s.Steps)-1]
			last.Expected = append(last.Expected, text)
		} else {
			opening = append(opening, text)
		}
	}
	if fault := s.addOpeningComments(opening, block.Open+1); fault != nil {
		return fault
	}
	if len(s.Steps) == first {
		return errorAt(block.Open, "this block has no steps; add one, such as A> SELECT 1;")
	}
	s.Blocks = append(s.Blocks, Block{Story: story, Prediction: block.prediction, First: first, End: len(s.Steps), Fence: block.Fence})
	return nil
}

func (s *Scenario) add(step Step) *Error {
	s.Steps = append(s.Steps, step)
	return s.addSession(step.Session, step.Line)
}

func (s *Scenario) addSession(name string, line int) *Error {
	switch {
	case hasSession(s.Sessions, name):
		return nil
	case !IsSessionName(name):
		return errorAt(line, "this session's name is longer than 63 characters; shorten it")
	case len(s.Sessions) == MaxSessions:
		return errorAt(line, "%s is a ninth session; a scenario has at most %d", name, MaxSessions)
	}
	s.Sessions = append(s.Sessions, Session{Name: name})
	return nil
}

func lineIn(text string, firstLine, offset int) int {
	return firstLine + strings.Count(text[:offset], "\n")
}

func faultIn(text string, firstLine int, fault *script.Error) *Error {
	return &Error{Line: lineIn(text, firstLine, fault.Offset), Message: fault.Message}
}

// finish checks what spans blocks, and puts the labelled sessions first.
func (s *Scenario) finish(labelled []Session) *Error {
	used := s.Sessions
	s.Sessions = slices.DeleteFunc(slices.Clone(labelled), func(session Session) bool { return !hasSession(used, session.Name) })
	for _, session := range used {
		if !hasSession(s.Sessions, session.Name) {
			s.Sessions = append(s.Sessions, session)
		}
		if fault := checkBranches(s.Steps, session.Name); fault != nil {
			return fault
		}
	}
	for _, block := range s.Blocks {
		if fault := block.Prediction.checkSessions(s.Sessions); fault != nil {
			return fault
		}
	}
	for _, claim := range s.Claims {
		if fault := claim.checkSessions(s.Sessions); fault != nil {
			return fault
		}
	}
	return cmp.Or(s.checkStrays(), s.checkClock(), s.finishWorkers(), s.checkClaims())
}

// checkBranches takes no session for the steps of a worker.
func checkBranches(steps []Step, session string) *Error {
	var branches script.Branches
	var openedAt []int
	for _, step := range steps {
		for _, action := range step.Actions {
			if step.Session != session || !action.Verb.IsBranching() {
				continue
			}
			if err := branches.Apply(action.Verb, func() bool { return true }); err != nil {
				return errorAt(step.Line, "%v", err)
			}
			openedAt = append(openedAt, step.Line)[:len(branches)]
		}
	}
	if len(openedAt) > 0 {
		opening, closing := branches[0].Names()
		if session != "" {
			closing = "the step " + session + "> " + closing
		}
		return errorAt(openedAt[0], "this %s is never closed; add %s", opening, closing)
	}
	return nil
}

// PredictionAt returns the prediction about the step with this index, or nil.
func (s *Scenario) PredictionAt(step int) *Prediction {
	if at, found := slices.BinarySearchFunc(s.Blocks, step, func(b Block, step int) int { return b.First - step }); found {
		return s.Blocks[at].Prediction
	}
	return nil
}
