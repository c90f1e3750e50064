package scenario

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// Cluster is what a scenario has beside its server.
type Cluster struct {
	// Pooler is nil if the sessions connect directly.
	Pooler *protocol.Pooler
	// Standby are the sessions that connect to a replica, and not through the pooler. With none there is no replica.
	Standby []string
}

// Sandboxes is how many of a server's places a run takes.
func (c Cluster) Sandboxes() int {
	count := 1
	if c.Pooler != nil {
		count++
	}
	if c.Standby != nil {
		count++
	}
	return count
}

// IsPlain reports whether the scenario has one server, which runs from its start to its end.
func (s *Scenario) IsPlain() bool {
	return s.Sandboxes() == 1 && !slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Has(script.Restart) })
}

const (
	defaultPoolSize = 2
	poolerExample   = "write pooler: {mode: transaction, size: 2}"
)

func isPoolMode(word string) bool {
	return word == protocol.TransactionMode || word == protocol.SessionMode
}

func (f *frontMatter) setPooler(key, value *yaml.Node) *Error {
	f.Pooler = &protocol.Pooler{Mode: protocol.TransactionMode, Size: defaultPoolSize}
	if value.Kind != yaml.MappingNode {
		return errorAt(key.Line, "pooler must have a mode and a size; %s", poolerExample)
	}
	for pair := range slices.Chunk(value.Content, 2) {
		switch name, setting := pair[0], pair[1]; name.Value {
		case "mode":
			f.Pooler.Mode = setting.Value
			if !isPoolMode(f.Pooler.Mode) {
				return errorAt(name.Line, "a pooler's mode is transaction or session; %s", poolerExample)
			}
		case "size":
			if setting.ShortTag() != "!!int" || setting.Decode(&f.Pooler.Size) != nil || f.Pooler.Size < 1 || f.Pooler.Size > MaxSessions {
				return errorAt(name.Line, "a pooler's size is a whole number from 1 to %d; %s", MaxSessions, poolerExample)
			}
		default:
			return errorAt(name.Line, "unknown key %q under pooler; %s", name.Value, poolerExample)
		}
	}
	return nil
}

// checkStandbyNames finds a typo, with which a claim would be proved on the primary. With no claim, a session may be yet to be typed in.
func (f *frontMatter) checkStandbyNames(scenarios []*Scenario) *Error {
	isUsed := func(name string) bool {
		return slices.ContainsFunc(scenarios, func(s *Scenario) bool { return hasSession(s.Sessions, strings.TrimSpace(name)) })
	}
	if slices.ContainsFunc(strings.Split(f.outerStandby.Value, ","), isUsed) {
		return errorAt(f.outerStandby.Line, misplaced, "standby")
	}
	for _, name := range f.Standby {
		if !isUsed(name) && slices.ContainsFunc(scenarios, func(s *Scenario) bool { return len(s.Claims) > 0 || s.sessionLike(name) != "" }) {
			return errorAt(f.standbyLine, "standby names %s, which has no step; name a session of this file", name)
		}
	}
	return nil
}

// NoStandby is why a command about the standby cannot run.
const NoStandby = "there is no standby; name its sessions in the front matter, as in lockstep: {standby: [B]}"

func (s *Scenario) checkStandby() *Error {
	for _, step := range s.Steps {
		if s.Standby == nil && step.Has(script.Replicate, script.Promote) {
			return errorAt(step.Line, NoStandby)
		}
	}
	return nil
}

// checkPooledNames keeps to what can stand in PgBouncer's file as it is.
func (f *frontMatter) checkPooledNames(line int) *Error {
	for _, name := range f.databases {
		if f.Pooler != nil && (!IsSessionName(name) || name == "pgbouncer") {
			return errorAt(line, "%q cannot name a database behind a pooler; choose another name, of letters, digits and _", name)
		}
	}
	return nil
}

// ClaimSession asks a claim's query at the end of an example, and so connects as claims do.
const ClaimSession = "Claim"

// ExampleNeedsFrontMatter is false if an order would run the same without.
func (s *Scenario) ExampleNeedsFrontMatter() bool {
	return len(s.Databases)+len(s.Limited) > 0 || s.Sandboxes() > 1
}
