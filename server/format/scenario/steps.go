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

func (s *Scenario) addSteps(block fence, story string) (faults *Error) {
	first := len(s.Steps)
	line := block.Open + 1
	var opening []string
	isAfterFault := false // what follows a step that cannot be read is passed over, up to the next prompt
	for rest := block.body; rest != "" && !faults.isFull(); line++ {
		text, after, _ := strings.Cut(rest, "\n")
		match, mistyped := prompt.FindStringSubmatch(text), mistypedPrompt.FindStringSubmatch(text)
		switch {
		case match != nil:
			rest = rest[len(match[0]):]
			input, end, fault := script.Scan(rest, prompt.MatchString)
			isAfterFault = fault != nil
			if fault != nil {
				faults = join(faults, faultIn(rest, line, fault), s.passOverStep(match[1], line))
				break
			}
			step := Step{Session: match[1], Input: input, Line: line, LastLine: lineIn(rest, line, end)}
			if fault := s.add(step); fault != nil {
				faults = join(faults, fault)
			}
			line, after = step.LastLine, strings.TrimPrefix(rest[end:], "\n")
		case mistyped != nil:
			isAfterFault = true
			fault := errorAt(line, "there is no space after the prompt; write %s> and a space (or, if this is output, indent it)", mistyped[1])
			faults = join(faults, fault.at(text[len(mistyped[1])+1:]), s.passOverStep(mistyped[1], line))
		case isAfterFault:
		case len(s.Steps) > first:
			last := &s.Steps[len(s.Steps)-1]
			last.Expected = append(last.Expected, text)
		default:
			opening = append(opening, text)
		}
		rest = after
	}
	faults = join(faults, s.addOpeningComments(opening, block.Open+1))
	if len(s.Steps) == first {
		s.lacksBlock = true
		return cmp.Or(faults, errorAt(block.Open, "this block has no steps; add one, such as A> SELECT 1;"))
	}
	s.Blocks = append(s.Blocks, Block{Story: story, Prediction: block.prediction, First: first, End: len(s.Steps), Fence: block.Fence})
	return faults
}

// passOverStep keeps the session of a step that cannot be read, since other lines may name it.
func (s *Scenario) passOverStep(session string, line int) *Error {
	s.lacksStep = true
	return s.addSession(session, line)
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

// finish checks what spans blocks, and puts the labelled sessions first.
func (s *Scenario) finish(labelled []Session) (faults *Error) {
	used := s.Sessions
	s.Sessions = slices.DeleteFunc(slices.Clone(labelled), func(session Session) bool { return !hasSession(used, session.Name) })
	for _, session := range used {
		if !hasSession(s.Sessions, session.Name) {
			s.Sessions = append(s.Sessions, session)
		}
		if !s.lacksBlock && !s.lacksStep {
			faults = join(faults, checkBranches(s.Steps, session.Name))
		}
	}
	faults = join(faults, s.checkStrays(), s.checkClock(), s.finishWorkers())
	if s.lacksBlock {
		return faults
	}
	for _, block := range s.Blocks {
		faults = join(faults, block.Prediction.checkSessions(s.Sessions))
	}
	for _, claim := range s.Claims {
		faults = join(faults, claim.checkSessions(s.Sessions))
	}
	return join(faults, s.checkClaims())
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
