package room

import (
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// ErrNotStored stands for an error of the disk, whose own words have the server's paths.
var ErrNotStored = errors.New("the server cannot store rooms; its log says why")

func notStored(err error) error {
	slog.Error("a room's file cannot be used", "error", err)
	return ErrNotStored
}

// edit is an op that waits for its turn. It changes nothing but the state, and nothing at all if it fails.
type edit struct {
	apply func() error
	err   error
}

// change returns once the change is on disk, so what was acknowledged survives a crash. After an error nothing has changed.
// Whoever comes first writes for all who are waiting, so 300 votes need not be 300 writes.
func (r *Room) change(apply func() error) error {
	own := &edit{apply: apply}
	r.queueing.Lock()
	r.edits = append(r.edits, own)
	r.queueing.Unlock()
	r.saving.Lock()
	defer r.saving.Unlock()
	r.queueing.Lock()
	edits := r.edits
	r.edits = nil
	r.queueing.Unlock()
	if len(edits) > 0 {
		r.commit(edits)
	}
	return own.err
}

// commit holds the room's lock across the write, since nobody may see a change that could still be taken back.
func (r *Room) commit(edits []*edit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	undo := r.checkpoint()
	var applied []*edit
	for _, e := range edits {
		e.err = errClosed
		if !r.isClosed {
			e.err = e.apply()
		}
		if e.err == nil {
			applied = append(applied, e)
		}
	}
	if len(applied) == 0 {
		return
	}
	r.dropUnusedRuns()
	text, err := json.Marshal(r.state)
	if err == nil {
		err = r.write(text)
	}
	if err != nil {
		undo()
		err = notStored(err)
		for _, e := range applied {
			e.err = err
		}
		return
	}
	r.touch()
	r.saved = r.revision
	r.dismiss("the trainer has removed you from this room", func(v Visitor) bool { return !r.admits(v) })
	for id, s := range r.shared {
		if r.Runs[id] == nil {
			s.close()
			delete(r.shared, id)
		}
	}
}

// checkpoint gives the means to take back what ops have done since. Members and polls are restored in place, since sockets point to them.
// An op never alters a run's record or a member's results.
func (r *Room) checkpoint() (undo func()) {
	before := r.state
	before.Members, before.Polls = slices.Clone(r.Members), slices.Clone(r.Polls)
	before.Runs, before.Parked = maps.Clone(r.Runs), slices.Clone(r.Parked)
	members, polls := make([]member, len(r.Members)), make([]poll, len(r.Polls))
	for i, m := range r.Members {
		members[i] = *m
		members[i].Sessions = slices.Clone(m.Sessions)
	}
	for i, p := range r.Polls {
		polls[i] = *p
		polls[i].Votes = maps.Clone(p.Votes)
	}
	return func() {
		// The room's code and secrets are read without the lock, so they are not written.
		r.Agenda, r.Item, r.Mode, r.Stage, r.Projected = before.Agenda, before.Item, before.Mode, before.Stage, before.Projected
		r.Serial, r.Members, r.Polls, r.Runs, r.Parked = before.Serial, before.Members, before.Polls, before.Runs, before.Parked
		for i, m := range r.Members {
			*m = members[i]
		}
		for i, p := range r.Polls {
			*p = polls[i]
		}
	}
}

// note is for what has happened whether or not it can be stored. It returns once that has been tried.
func (r *Room) note(apply func()) error {
	r.mu.Lock()
	if r.isClosed {
		r.mu.Unlock()
		return errClosed
	}
	apply()
	r.touch()
	r.mu.Unlock()
	if err := r.save(); err != nil {
		return notStored(err)
	}
	return nil
}

// save writes the changes that no op has made, such as steps.
func (r *Room) save() error {
	r.saving.Lock()
	defer r.saving.Unlock()
	r.mu.Lock()
	revision := r.revision
	if r.saved >= revision || r.isDiscarded {
		r.mu.Unlock()
		return nil
	}
	text, err := json.Marshal(r.state)
	r.mu.Unlock()
	if err == nil {
		err = r.write(text)
	}
	if err == nil {
		r.saved = revision
	}
	return err
}

func (r *Room) write(text []byte) error {
	path := r.registry.pathOf(r.Code)
	return renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
