package room

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAnOpThatCannotBeStoredChangesNothing(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "rooms")
	rooms, _ := open(t, folder)
	secret := must(rooms.Open(code, ""))
	r := must(rooms.Find(code))
	trainer, _ := r.AsTrainer(secret)
	seats := []string{must(r.Join("Ada")), must(r.Join("Ben"))}
	ada, _ := r.AsLearner(seats[0])
	r.Do(trainer, []byte(`{"op": "go", "scenario": "queue"}`))
	r.Do(ada, []byte(`{"op": "fork"}`))
	dismissed := ""
	defer must(r.Listen(ada, Peer{Send: func([]byte) {}, Dismiss: func(reason string) { dismissed = reason }}))()
	before := describe(t, r, secret, seats)

	must(0, os.Rename(folder, folder+".away"))
	if _, err := r.Join("Cy"); !errors.Is(err, ErrNotStored) {
		t.Errorf("a join gave %v", err)
	}
	for op, v := range map[string]Visitor{
		`{"op": "go", "mode": "pair"}`: trainer, `{"op": "go", "scenario": "queue", "mode": "practise"}`: trainer,
		`{"op": "remove", "member": 2}`: trainer, `{"op": "gather"}`: trainer, `{"op": "agenda", "agenda": "x"}`: trainer,
		`{"op": "return"}`: ada, `{"op": "fork"}`: ada, `{"op": "help"}`: ada,
	} {
		if answer := string(r.Do(v, []byte(op))); !strings.Contains(answer, `"message":"`+ErrNotStored.Error()+`"`) {
			t.Errorf("%s gave %s", op, answer)
		}
	}
	must(0, os.Rename(folder+".away", folder))
	if after := describe(t, r, secret, seats); after != before || dismissed != "" {
		t.Errorf("the room was\n%s\nand is\n%s\n%s", before, after, dismissed)
	}
	must(r.Join("Cy"))
}

func TestADeletedRoomAndAnAbandonedWriteLeaveNothing(t *testing.T) {
	folder := t.TempDir()
	for name, age := range map[string]time.Duration{".BCDFGH.json123": time.Hour, ".BCDFGJ.json456": 0, "notes.json123": time.Hour} {
		path := filepath.Join(folder, name)
		must(0, os.WriteFile(path, nil, 0o600))
		must(0, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
	rooms, _ := open(t, folder)
	secret := must(rooms.Open(code, ""))
	r := must(rooms.Find(code))
	trainer, _ := r.AsTrainer(secret)
	r.Do(trainer, []byte(`{"op": "delete"}`))
	left := must(os.ReadDir(folder))
	if rooms.Count() != 0 || len(left) != 2 || left[0].Name() != ".BCDFGJ.json456" || left[1].Name() != "notes.json123" {
		t.Errorf("%d rooms are in memory, and the folder has %v", rooms.Count(), left)
	}
}
