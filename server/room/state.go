// Package room is a trainer's class: who is in it, what it is doing, and the runs that it shares.
// It knows no HTTP. docs/room-protocol.md describes its frames and its file.
package room

import (
	"crypto/sha256"
	"fmt"
	"time"

	"lockstep/server/protocol"
)

// formatVersion is that of the stored state. A change that an older reader would misread needs a new one.
const formatVersion = 1

// What a room can be doing.
const (
	follow   = "follow"
	pair     = "pair"
	practise = "practise"
)

// state is all that survives a restart.
type state struct {
	Version int    `json:"version"`
	Code    string `json:"code"`
	// Invite is in the room's link, and spares whoever has it the limit on guessing codes.
	Invite      string `json:"invite"`
	TrainerHash string `json:"trainer_hash"`

	Agenda string `json:"agenda"`
	Item   int    `json:"item"`
	Mode   string `json:"mode"`
	// Stage is the trainer's run, and Projected another one that the projector shared instead.
	Stage     string `json:"stage"`
	Projected string `json:"projected,omitempty"`

	// Serial numbers members and runs.
	Serial  int                `json:"serial"`
	Members []*member          `json:"members"`
	Polls   []*poll            `json:"polls"`
	Runs    map[string]*record `json:"runs"`
	// Parked are the stages that the room has left, the latest last.
	Parked []parkedStage `json:"parked,omitempty"`
}

type member struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	SeatHash string `json:"seat_hash"`
	// Run is empty while the member follows the stage. In a pair, Sessions are theirs alone.
	Run       string    `json:"run,omitempty"`
	Sessions  []string  `json:"sessions,omitempty"`
	WantsHelp bool      `json:"wants_help,omitempty"`
	Results   []*result `json:"results,omitempty"`

	activeAt time.Time
}

// result is what a member has done of one scenario.
type result struct {
	protocol.Progress
	// Ran has the steps that they ran themselves, or with a partner.
	Ran []int `json:"ran,omitempty"`
	// Check is their latest, of a challenge.
	Check *protocol.Check `json:"check,omitempty"`
}

func (m *member) resultOf(subject protocol.Subject) *result {
	return find(m.Results, func(r *result) bool { return r.Subject == subject })
}

func (m *member) beginResult(subject protocol.Subject) *result {
	if m.resultOf(subject) == nil {
		m.Results = append(m.Results, &result{Progress: protocol.Progress{Subject: subject}})
	}
	return m.resultOf(subject)
}

// poll is a prediction that the room was asked. It keeps the words, in case the file changes.
type poll struct {
	protocol.Subject
	Step     int      `json:"step"`
	Question string   `json:"question"`
	Choices  []string `json:"choices"`
	// Votes maps a member's id to a choice.
	Votes    map[int]int `json:"votes"`
	IsClosed bool        `json:"closed"`
	// Answer is the choice that came true, or -1 if none did. A closed poll has none while its step runs.
	Answer *int `json:"answer,omitempty"`
}

// hashOf is what is stored of a secret. The secrets are random, so a plain hash will do.
func hashOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Refusal is a request that the room turned down. Nothing has changed.
type Refusal string

func (r Refusal) Error() string { return string(r) }
