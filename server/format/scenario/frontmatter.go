package scenario

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

const (
	maxDatabases = 4
	keys         = "sessions, databases, pooler, standby, requires, workers, may_crash, max_orders or whole_statements"
	misplaced    = "%s belongs under lockstep; write lockstep: on a line above it, and indent it"
)

type frontMatter struct {
	title           string
	sessions        []Session
	databases       []string
	requires        int
	workers         []string
	wholeStatements bool
	mayCrash        []string
	Cluster
	// outerStandby is a standby key outside ours. It is a site generator's unless it names a session.
	outerStandby yaml.Node
	// These are for a name that turns out to be no session.
	mayCrashLine, standbyLine int
	maxOrders                 int
	// isPartial is true if there was a fault, so that workers or a standby may be missing.
	isPartial bool
}

func parseFrontMatter(front metadata) (frontMatter, *Error) {
	var options frontMatter
	var root struct {
		Title    yaml.Node `yaml:"title"`
		Lockstep yaml.Node `yaml:"lockstep"`
		MayCrash yaml.Node `yaml:"may_crash"`
		Pooler   yaml.Node `yaml:"pooler"`
		Standby  yaml.Node `yaml:"standby"`
	}
	if err := front.decode(&root); err != nil {
		return options, front.fault(err)
	}
	// Were one taken for a key of the site generator's, a claim would hold with no crash, pooler or standby tried.
	switch {
	case !root.MayCrash.IsZero():
		return options, errorAt(root.MayCrash.Line, misplaced, "may_crash")
	case root.Pooler.Kind == yaml.MappingNode, isPoolMode(root.Pooler.Value):
		return options, errorAt(root.Pooler.Line, misplaced, "pooler")
	case root.Standby.Kind == yaml.SequenceNode:
		return options, errorAt(root.Standby.Line, misplaced, "standby")
	}
	options.title, options.outerStandby = root.Title.Value, root.Standby
	ours := root.Lockstep
	if ours.IsZero() || ours.Tag == "!!null" {
		return options, nil
	}
	if ours.Kind != yaml.MappingNode {
		return options, errorAt(ours.Line, "lockstep must hold keys; use %s", keys)
	}
	var faults *Error
	for pair := range slices.Chunk(ours.Content, 2) {
		if fault := options.set(pair[0], pair[1]); fault != nil {
			faults = join(faults, fault.at(pair[0].Value+":"))
		}
	}
	return options, join(faults, options.checkPooledNames(ours.Line))
}

func (f *frontMatter) set(key, value *yaml.Node) *Error {
	switch key.Value {
	case "sessions":
		return f.setSessions(key, value)
	case "databases":
		if value.Decode(&f.databases) != nil || len(f.databases) > maxDatabases {
			return errorAt(key.Line, "databases must be a list of at most %d names; write databases: [billing]", maxDatabases)
		}
		for i, name := range f.databases {
			if name == "" || len(name) > 63 || name == "lockstep" || slices.Contains(f.databases[:i], name) {
				return errorAt(key.Line, "%q cannot name another database; choose a new name of 1 to 63 bytes", name)
			}
		}
	case "pooler":
		return f.setPooler(key, value)
	case "standby":
		f.standbyLine = key.Line
		if fault := decodeSessions(key, value, &f.Standby); fault != nil || len(f.Standby) == 0 {
			return errorAt(key.Line, "standby must list the sessions that connect to it; write standby: [B]")
		}
	case "workers":
		return decodeSessions(key, value, &f.workers)
	case "may_crash":
		f.mayCrashLine = key.Line
		return decodeSessions(key, value, &f.mayCrash)
	case "max_orders":
		if value.Decode(&f.maxOrders) != nil || f.maxOrders < 1 {
			return errorAt(key.Line, "max_orders must be a whole number above zero; write max_orders: 5000")
		}
	case "whole_statements":
		if value.Decode(&f.wholeStatements) != nil {
			return errorAt(key.Line, "whole_statements must be true or false")
		}
	case "requires":
		var err error
		if f.requires, err = strconv.Atoi(value.Value); err != nil || f.requires < 1 {
			return errorAt(key.Line, "requires must be a major version of PostgreSQL; write requires: 15")
		}
	default:
		return errorAt(key.Line, "unknown key %q under lockstep; use %s", key.Value, keys)
	}
	return nil
}

func decodeSessions(key, value *yaml.Node, names *[]string) *Error {
	isNotName := func(name string) bool { return !IsSessionName(name) }
	err := value.Decode(names)
	different := slices.Compact(slices.Sorted(slices.Values(*names)))
	if err != nil || slices.ContainsFunc(*names, isNotName) || len(different) != len(*names) {
		return errorAt(key.Line, "%s must be a list of different sessions; write %[1]s: [A, B]", key.Value)
	}
	return nil
}

// allowCrashes gives each scenario those of may_crash that it has. A name that none has is a typo, which would hide the crash.
func (f *frontMatter) allowCrashes(scenarios []*Scenario) *Error {
	for _, name := range f.mayCrash {
		isUsed := false
		for _, s := range scenarios {
			if hasSession(s.Sessions, name) {
				s.MayCrash, isUsed = append(s.MayCrash, name), true
			}
		}
		if !isUsed {
			return errorAt(f.mayCrashLine, "may_crash names %s, which has no step; name a session of this file", name)
		}
	}
	return nil
}

func (f *frontMatter) setSessions(key, value *yaml.Node) *Error {
	if value.Kind != yaml.MappingNode {
		return errorAt(key.Line, "sessions must map names to labels; write sessions: {A: First worker}")
	}
	for pair := range slices.Chunk(value.Content, 2) {
		name, label := pair[0], pair[1]
		if !IsSessionName(name.Value) || label.Kind != yaml.ScalarNode || hasSession(f.sessions, name.Value) {
			return errorAt(name.Line, "%q is not a session with one label; write a name of letters, digits and _, "+
				"such as A: First worker", name.Value)
		}
		f.sessions = append(f.sessions, Session{Name: name.Value, Label: label.Value})
	}
	return nil
}

func hasSession(sessions []Session, name string) bool {
	return slices.ContainsFunc(sessions, func(s Session) bool { return s.Name == name })
}
