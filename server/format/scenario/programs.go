package scenario

import "slices"

// ParseForPrograms is ParseIn for a search whose sessions are real programs, with these names. The file's own steps are left out.
func ParseForPrograms(folder Folder, data []byte, names []string) (*File, *Error) {
	return parse(folder, data, names)
}

// usePrograms comes before the claims are checked, so that one about a session which no program plays is refused.
func (s *Scenario) usePrograms(names []string, options frontMatter) *Error {
	switch {
	case s.Challenge != nil:
		return errorAt(s.Challenge.Starter.Line, "a challenge has workers of its own; copy its setup and claims to a file for your programs")
	case s.Standby != nil:
		return errorAt(options.standbyLine, "real programs connect only to the primary; take out standby, or record them and search that")
	case len(options.mayCrash) > 0:
		return errorAt(options.mayCrashLine, "a search does not crash real programs; take out may_crash, or record them and search that")
	}
	s.Steps, s.Blocks, s.Sessions, s.openingComments = nil, nil, nil, nil
	for _, name := range names {
		s.Sessions = append(s.Sessions, Session{Name: name})
	}
	for _, claim := range s.Claims {
		if fault := claim.checkSessions(s.Sessions); fault != nil {
			fault.Message = "this claim is about a session that no --run names; name a program, or write anyone"
			return fault
		}
	}
	s.Limited = slices.DeleteFunc(s.Limited, func(name string) bool { return !slices.Contains(names, name) })
	return nil
}
