package room

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"lockstep/server/format/scenario"
	"lockstep/server/live"
	"lockstep/server/protocol"
	"lockstep/server/site/lesson"
)

const (
	// Lifetime is how long a room lasts after its last change.
	Lifetime      = 7 * 24 * time.Hour
	maxRooms      = 1000
	sweepInterval = time.Hour
	longestWrite  = time.Minute
)

// ErrNoRoom is a code that no room has, or has any more.
var ErrNoRoom = Refusal("there is no room with this code; it may have expired")

// Options connect rooms to the rest of the server.
type Options struct {
	// Folder holds a file for each room.
	Folder string
	// Lookup returns nil for a scenario that is not there.
	Lookup func(protocol.Subject) (*scenario.Scenario, *lesson.Lesson)
	// Serve is live.Serve, once the client has been admitted.
	Serve func(ctx context.Context, client netip.Addr, options live.Options, ops <-chan protocol.Op) error
}

// Registry holds a server's rooms, and reads each from its file when it is first asked for.
// It is safe for concurrent use.
type Registry struct {
	Options
	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup

	mu    sync.Mutex
	rooms map[string]*Room
}

// NewRegistry starts nothing, and makes no folder until there is a room.
func NewRegistry(options Options) *Registry {
	g := &Registry{Options: options, rooms: map[string]*Room{}}
	g.life, g.end = context.WithCancel(context.Background())
	return g
}

// Run removes rooms as they expire. When ctx ends it saves the others, and gives their sandboxes back.
func (g *Registry) Run(ctx context.Context) {
	for tick := time.Tick(sweepInterval); ctx.Err() == nil; {
		g.mu.Lock()
		g.sweep()
		g.mu.Unlock()
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
	g.mu.Lock()
	g.end()
	for _, r := range g.rooms {
		r.mu.Lock() // whoever was about to start a run has now done so, or will see the end
		r.isClosed = true
		r.mu.Unlock()
	}
	g.mu.Unlock()
	g.tasks.Wait()
}

// Count is the number of rooms in memory.
func (g *Registry) Count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.rooms)
}

// Expected counts the learners who are online and have no sandbox. One op of a trainer's can have each of them want one.
func (g *Registry) Expected() (count int) {
	g.mu.Lock()
	rooms := slices.Collect(maps.Values(g.rooms))
	g.mu.Unlock()
	for _, r := range rooms {
		r.mu.Lock()
		for m := range r.online() {
			if m != nil && (r.shared[m.Run] == nil || r.shared[m.Run].live == nil) {
				count++
			}
		}
		r.mu.Unlock()
	}
	return count
}

func (g *Registry) pathOf(code string) string { return filepath.Join(g.Folder, code+".json") }

// sweep returns the number of rooms that are left.
func (g *Registry) sweep() (left int) {
	files, _ := os.ReadDir(g.Folder)
	for _, file := range files {
		if code, isJSON := strings.CutSuffix(file.Name(), ".json"); isJSON && IsCode(code) && g.isAlive(code) {
			left++
		}
		if isLeftover(file) {
			_ = os.Remove(filepath.Join(g.Folder, file.Name())) // the next sweep tries again
		}
	}
	return left
}

var temporaryName = regexp.MustCompile(`^\.\w+\.json\d+$`)

// isLeftover is true of a file that was being written when its server was killed. Another server may share the folder.
func isLeftover(file fs.DirEntry) bool {
	if !temporaryName.MatchString(file.Name()) {
		return false
	}
	info, err := file.Info()
	return err == nil && time.Since(info.ModTime()) > longestWrite
}

// isAlive removes a room that has expired, and forgets one whose file has gone.
func (g *Registry) isAlive(code string) bool {
	info, err := os.Stat(g.pathOf(code))
	if err == nil && time.Since(info.ModTime()) < Lifetime || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	if r := g.rooms[code]; r != nil {
		delete(g.rooms, code)
		err = r.discard("this room has expired")
	} else {
		err = os.Remove(g.pathOf(code))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Error("an expired room could not be removed", "error", err)
	}
	return false
}

// Open makes a room, and returns the trainer's secret.
func (g *Registry) Open(code, agenda string) (secret string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.life.Err() != nil:
		return "", errClosed
	case !IsCode(code) || g.isAlive(code):
		return "", Refusal("this code cannot be used; reload the page and try again")
	case len(agenda) > maxAgendaBytes:
		return "", Refusal("there is no such agenda")
	case g.sweep() >= maxRooms:
		return "", Refusal(fmt.Sprintf("this server has %d rooms already; delete one, or wait for one to expire", maxRooms))
	}
	if err := os.MkdirAll(g.Folder, 0o700); err != nil {
		return "", notStored(fmt.Errorf("start Lockstep with another --data folder: %w", err))
	}
	secret = rand.Text()
	s := state{
		Version: formatVersion, Code: code, Invite: rand.Text(), TrainerHash: hashOf(secret),
		Agenda: agenda, Item: -1, Mode: follow, Runs: map[string]*record{},
	}
	r := newRoom(g, s)
	r.Stage = r.addRun(&record{})
	if err := r.change(func() error { return nil }); err != nil {
		_ = r.discard("") // it has no file
		return "", err
	}
	g.rooms[code] = r
	return secret, nil
}

// Find returns the room with this code, or ErrNoRoom.
func (g *Registry) Find(code string) (*Room, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.life.Err() != nil:
		return nil, errClosed
	case !IsCode(code) || !g.isAlive(code):
		return nil, ErrNoRoom
	case g.rooms[code] != nil:
		return g.rooms[code], nil
	}
	text, err := os.ReadFile(g.pathOf(code))
	if err != nil {
		return nil, notStored(err)
	}
	var s state
	if err := json.Unmarshal(text, &s); s.Version > formatVersion {
		return nil, Refusal("this room was stored by a newer Lockstep; upgrade this one to open it")
	} else if err != nil || s.Code != code || s.Runs[s.Stage] == nil {
		return nil, Refusal("the file of this room is damaged; open a new room")
	}
	g.rooms[code] = newRoom(g, s)
	return g.rooms[code], nil
}
