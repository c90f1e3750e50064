package explore

import (
	"fmt"
	"slices"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
)

// mirrorsAmong groups the sessions that are alike and have not begun.
// Whichever of them goes first, the orders that follow are mirror images.
func (p *player) mirrorsAmong(candidates []choice) (groups [][]choice) {
	for _, alike := range p.alike {
		group := slices.DeleteFunc(slices.Clone(candidates), func(c choice) bool {
			return !slices.Contains(alike, c.session) || p.sessions[c.session].hasBegun
		})
		if len(group) > 1 {
			groups = append(groups, group)
		}
	}
	return groups
}

// alikeIn finds the groups of sessions that run the same steps, and that no claim can tell apart.
func (d *depth) alikeIn(s *scenario.Scenario, tables *schema) (groups [][]string) {
	if !d.isReduced || d.isWatched || d.clock.all.Mention("application_name", "pg_backend_pid", "pg_settings", "show all") {
		return nil
	}
	scripts, byScript := []string{}, map[string][]string{}
	for _, session := range s.Sessions {
		name := session.Name
		isNamed := slices.ContainsFunc(slices.Concat(outcomesOf(s)...), func(fact scenario.Fact) bool {
			return fact.Session == name || strings.Contains(fact.Object, name)
		})
		if text := scriptOf(s, name); !isNamed {
			scripts, byScript[text] = with(scripts, text), append(byScript[text], name)
		}
	}
	for _, text := range scripts {
		group := byScript[text]
		if len(group) >= d.mergesMirrors && (!usesName(text) || tables.hidesNames(s, group)) {
			groups = append(groups, group)
		}
	}
	return groups
}

const ownName = ":'me'"

// scriptOf is the same for sessions that have the same rights and steps, but for their own names.
func scriptOf(s *scenario.Scenario, name string) string {
	text := fmt.Sprint(slices.Contains(s.Limited, name), slices.Contains(s.MayCrash, name), slices.Contains(s.Standby, name))
	for _, step := range s.Steps {
		if step.Session == name {
			text += "\n" + strings.ReplaceAll(step.Text, "'"+name+"'", ownName)
		}
	}
	return text
}

func usesName(text string) bool { return script.WordsOf(text).Mention(": me", ": { ? me") }
