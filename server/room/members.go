package room

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lockstep/server/format/scenario"
)

const (
	maxMembers = 500
	// MaxNameLength is in characters.
	MaxNameLength = 32
	// largestGroup leaves room for those who are left over.
	largestGroup = scenario.MaxSessions / 2
)

func tidyName(typed string) (string, error) {
	name := norm.NFC.String(strings.Join(strings.Fields(typed), " "))
	isHidden := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	switch {
	case !strings.ContainsFunc(name, unicode.IsGraphic):
		return "", Refusal("type a nickname")
	case utf8.RuneCountInString(name) > MaxNameLength:
		return "", Refusal(fmt.Sprintf("a nickname has at most %d characters; shorten it", MaxNameLength))
	case !utf8.ValidString(name) || strings.ContainsFunc(name, isHidden):
		return "", Refusal("this nickname holds a character that cannot be shown; type it again")
	}
	return name, nil
}

// Join seats a learner, and returns the secret that brings them back to the seat.
func (r *Room) Join(nickname string) (seat string, err error) {
	name, err := tidyName(nickname)
	if err != nil {
		return "", err
	}
	seat = rand.Text()
	return seat, r.change(func() error {
		switch {
		case len(r.Members) >= maxMembers:
			return Refusal(fmt.Sprintf("this room is full: it holds %d people", maxMembers))
		case slices.ContainsFunc(r.Members, func(m *member) bool { return strings.EqualFold(m.Name, name) }):
			return Refusal("somebody here already has this nickname; add a letter to yours")
		}
		r.Serial++
		m := &member{ID: r.Serial, Name: name, SeatHash: hashOf(seat)}
		r.Members = append(r.Members, m)
		r.place(m)
		return nil
	})
}

// AsLearner checks the secret of a seat.
func (r *Room) AsLearner(seat string) (Visitor, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	hash := hashOf(seat)
	m := find(r.Members, func(m *member) bool { return m.SeatHash == hash })
	return Visitor{member: m}, m != nil
}

// find gives the first item that matches, or nil.
func find[T any](items []*T, matches func(*T) bool) *T {
	if at := slices.IndexFunc(items, matches); at >= 0 {
		return items[at]
	}
	return nil
}

// admits is false for a member who has been removed since their secret was checked.
func (r *Room) admits(v Visitor) bool {
	return !r.isClosed && (v.isTrainer || slices.Contains(r.Members, v.member))
}

func (r *Room) membersOf(run string) []*member {
	return slices.DeleteFunc(slices.Clone(r.Members), func(m *member) bool { return m.Run != run })
}

func (r *Room) memberWith(id int) (*member, error) {
	if m := find(r.Members, func(m *member) bool { return m.ID == id }); m != nil {
		return m, nil
	}
	return nil, Refusal("that person has left already")
}

func (r *Room) remove(id int) error {
	m, err := r.memberWith(id)
	if err != nil {
		return err
	}
	r.Members = slices.DeleteFunc(r.Members, func(other *member) bool { return other == m })
	for _, p := range r.Polls {
		delete(p.Votes, id)
	}
	if partners := r.membersOf(m.Run); r.Mode == pair && len(partners) > 0 {
		partners[0].Sessions = append(partners[0].Sessions, m.Sessions...)
	}
	return nil
}

// place gives a member who has no run the one that the room's mode calls for.
func (r *Room) place(m *member) {
	m.Run, m.Sessions, m.activeAt = "", nil, time.Now()
	switch r.Mode {
	case practise:
		m.Run = r.addRun(&record{Subject: r.subject()})
	case pair:
		r.joinSmallestGroup(m)
	}
}

// pairUp deals those who are here into groups as large as the scenario has sessions.
// Whoever is away joins a group on coming back.
func (r *Room) pairUp() {
	online := r.online()
	here := slices.DeleteFunc(slices.Clone(r.Members), func(m *member) bool { return !online[m] })
	size := min(max(len(r.materialOf(r.subject()).scenario.Sessions), 2), largestGroup)
	groups := make([][]*member, max(1, len(here)/size))
	for i, m := range here {
		at := i / size % len(groups)
		if i >= size*len(groups) {
			at = i % len(groups)
		}
		groups[at] = append(groups[at], m)
	}
	for _, group := range groups {
		r.formGroup(group)
	}
}

// formGroup deals the scenario's sessions round. Anyone left without gets a new one to type in.
func (r *Room) formGroup(group []*member) {
	if len(group) == 0 {
		return
	}
	run := r.addRun(&record{Subject: r.subject()})
	for i, session := range r.materialOf(r.subject()).scenario.Sessions {
		owner := group[i%len(group)]
		owner.Run, owner.Sessions = run, append(owner.Sessions, session.Name)
	}
	for _, m := range group {
		if m.Run == "" {
			m.Run, m.Sessions = run, []string{r.freeSession(run)}
		}
	}
}

// freeSession is empty if the run has no room for another.
func (r *Room) freeSession(run string) string {
	var taken []string
	for _, m := range r.membersOf(run) {
		taken = append(taken, m.Sessions...)
	}
	for letter := 'A'; len(taken) < scenario.MaxSessions; letter++ {
		if !slices.Contains(taken, string(letter)) {
			return string(letter)
		}
	}
	return ""
}

func (r *Room) joinSmallestGroup(m *member) {
	var smallest []*member
	for _, other := range r.Members {
		if group := r.membersOf(other.Run); other.Run != "" && (smallest == nil || len(group) < len(smallest)) {
			smallest = group
		}
	}
	if giver := find(smallest, func(other *member) bool { return len(other.Sessions) > 1 }); giver != nil {
		last := len(giver.Sessions) - 1
		m.Run, m.Sessions, giver.Sessions = giver.Run, []string{giver.Sessions[last]}, giver.Sessions[:last]
	} else if smallest != nil && len(smallest) < largestGroup && r.freeSession(smallest[0].Run) != "" {
		m.Run, m.Sessions = smallest[0].Run, []string{r.freeSession(smallest[0].Run)}
	} else if r.materialOf(r.subject()) != nil {
		r.formGroup([]*member{m})
	}
}

func (r *Room) online() map[*member]bool {
	online := map[*member]bool{}
	for l := range r.listeners {
		online[l.member] = true
	}
	return online
}
