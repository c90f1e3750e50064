package run

import (
	"context"
	"slices"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
)

// statement has the words of some SQL that stand outside quotes. A quoted name or value is one word.
type statement struct {
	script.Words
	sql string
}

// name is a word as PostgreSQL reads a name: in lower case unless it is quoted.
func (s statement) name(i int) string {
	written := s.sql[s.Words[i].Start:s.Words[i].End]
	if mark := written[:1]; (mark == `"` || mark == "'") && len(written) > 1 {
		return strings.ReplaceAll(written[1:len(written)-1], mark+mark, mark)
	}
	return s.Words[i].Text
}

// namesAfter gives the list that follows a phrase, where that first stands unquoted.
func (s statement) namesAfter(phrase string) (names []string) {
	for i, word := range s.Words {
		if s.sql[word.Start] == '"' || !s.Words[i:].StartWith(phrase) {
			continue
		}
		for at := i + len(strings.Fields(phrase)); at < len(s.Words); at += 2 {
			if names = append(names, s.name(at)); !s.Words[at+1:].StartWith(",") {
				break
			}
		}
		break
	}
	return names
}

// nameAfter goes by the first of the phrases that stands anywhere.
func (s statement) nameAfter(phrases ...string) string {
	for _, phrase := range phrases {
		if names := s.namesAfter(phrase); len(names) > 0 {
			return names[0]
		}
	}
	return ""
}

const (
	ownersKind = "owners, so that the sessions' role owns what was theirs"
	grantsKind = "grants and policies for roles that do not exist here"
)

// passOverRights is for a statement about roles that no session can have. If it names one that exists too, it must fail.
func (d *restore) passOverRights(ctx context.Context, s statement, code string) bool {
	exists := func(role string) bool { return d.roleExists(ctx, role) }
	kind, roles := grantsKind, []string(nil)
	switch {
	case s.StartWith("alter default privileges for role") && (code == insufficientPrivilege || !exists(s.nameAfter("for role"))):
		kind, roles = "the default privileges of other roles", s.namesAfter("for role")
	case s.StartWith("alter default privileges"):
		roles = append(s.namesAfter("to"), s.namesAfter("from")...)
	case s.StartWith("set session authorization"):
		kind, roles = ownersKind, s.namesAfter("authorization")
	case s.StartWith("alter") && s.Mention("owner to"):
		kind, roles = ownersKind, s.namesAfter("owner to")
	case s.StartWith("grant"), s.StartWith("create policy") && code == undefinedObject:
		roles = s.namesAfter("to")
	case s.StartWith("revoke"):
		roles = s.namesAfter("from")
	}
	// The role postgres exists nearly everywhere, but an ordinary role cannot act for it.
	isForeign := kind != grantsKind && code == insufficientPrivilege
	isMissing := isUndefined(code) || code == invalidValue
	if len(roles) == 0 || !isForeign && (!isMissing || slices.ContainsFunc(roles, exists)) || slices.Contains(roles, scenario.WorkerRole) {
		return false
	}
	d.lacksObjects = d.lacksObjects || s.StartWith("create")
	d.lacksOwners = d.lacksOwners || kind == ownersKind
	for _, role := range roles {
		d.note(kind, role)
	}
	return true
}

// roleExists is true if it cannot be told.
func (d *restore) roleExists(ctx context.Context, role string) bool {
	if slices.Contains([]string{"public", "current_user", "current_role", "session_user"}, role) {
		return true
	}
	result, err := d.run.Query(ctx, "SELECT FROM pg_catalog.pg_roles WHERE rolname = E'"+literalEscapes.Replace(role)+"'")
	return err != nil || len(result.Rows) > 0
}

var literalEscapes = strings.NewReplacer(`\`, `\\`, `'`, `''`)
