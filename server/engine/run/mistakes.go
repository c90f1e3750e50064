package run

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// maxMistakes bounds what a program that makes one in a loop leaves behind.
const maxMistakes = 20

// Mistake is what a client did with an advisory lock that is wrong in any order.
type Mistake struct {
	Session, Key string
	// IsLeft is true for a lock that it had when its connection closed, and false for an unlock that missed.
	IsLeft bool
}

func (m Mistake) String() string {
	if m.IsLeft {
		return m.Session + " still holds " + m.Key + " at the end"
	}
	return m.Session + " unlocks " + m.Key + ", which it does not hold"
}

// Mistakes are those of the clients so far.
func (r *Run) Mistakes() []Mistake { return r.mistakes }

func (r *Run) noteMistake(mistake Mistake) {
	ofItsKind := slices.DeleteFunc(slices.Clone(r.mistakes), func(other Mistake) bool { return other.IsLeft != mistake.IsLeft })
	if len(ofItsKind) < maxMistakes && !slices.Contains(ofItsKind, mistake) {
		r.mistakes = append(r.mistakes, mistake)
	}
}

// noteLeaving is called as a client's connection is about to close.
func (r *Run) noteLeaving(ctx context.Context, session string) (holdsNothing bool, err error) {
	keys, holdsNothing, err := r.keysOf(ctx, session)
	for _, key := range keys {
		r.noteMistake(Mistake{Session: session, Key: key.Name, IsLeft: true})
	}
	return holdsNothing, err
}

// quotedNumber is a key as a parameter's value is written.
var quotedNumber = regexp.MustCompile(`^\((-\d+)\)$|'(-?\d+)'(?:::\w+)?`)

var unlocks = []string{"pg_advisory_unlock (", "pg_advisory_unlock_shared ("}

// noteUnlock goes by PostgreSQL's warning or, since a client can silence that, by the call's result.
func (r *Run) noteUnlock(event protocol.Frame) {
	var session string
	isWarned := false
	switch e := event.(type) {
	case protocol.Notice:
		session, isWarned = e.Session, strings.HasPrefix(e.Message, "you don't own a lock of type")
	case protocol.Result:
		if len(e.Rows) == 1 && len(e.Columns) == 1 && *cmp.Or(e.Rows[0][0], new("")) == "f" {
			session = e.Session
		}
	}
	if !r.IsClient(session) || r.clients[session].sent == nil {
		return
	}
	sql := r.clients[session].sent.Input.Text
	key, isWholeResult := unlockedKey(sql)
	if _, isResult := event.(protocol.Result); isWarned || isResult && isWholeResult {
		r.noteMistake(Mistake{Session: session, Key: cmp.Or(key, "a key in "+scenario.Abridged(sql))})
	}
}

// unlockedKey is the arguments of the one unlock in the SQL, or empty. isWholeResult is true if the SQL only returns that call's value.
func unlockedKey(sql string) (key string, isWholeResult bool) {
	words := script.WordsOf(sql).Outer()
	if words.Count(unlocks...) != 1 {
		return "", false
	}
	at, depth := 0, 0
	for !words[at:].StartWith(unlocks...) {
		at++
	}
	for end := at + 1; end < len(words); end++ {
		if depth += map[string]int{"(": 1, ")": -1}[words[end].Text]; depth == 0 {
			key = quotedNumber.ReplaceAllString(sql[words[at+1].End:words[end].Start], "$1$2")
			return scenario.Abridged(key), words[:at].Are("select", "select pg_catalog .") && words[end+1:].Are(";", "as * ;", "* ;")
		}
	}
	return "", false
}
