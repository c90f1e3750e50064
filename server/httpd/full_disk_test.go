package httpd

import (
	"bufio"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lockstep/server/room"
)

// smallDisk is a tmpfs of 256 KiB. It is in a mount namespace that ends with the test, and is reached through /proc.
func smallDisk(t *testing.T) string {
	folder := t.TempDir()
	const script = `mount -t tmpfs -o size=256k tmpfs "$0" && echo mounted && exec cat`
	holder := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "sh", "-c", script, folder)
	succeed(holder.StdinPipe())
	output := bufio.NewReader(succeed(holder.StdoutPipe()))
	holder.Stderr = holder.Stdout
	if err := holder.Start(); err != nil {
		t.Skip("it needs unshare:", err)
	}
	t.Cleanup(func() { _ = holder.Wait() }) // the test's end has killed it
	if said, _ := output.ReadString('\n'); said != "mounted\n" {
		t.Skip("it needs a mount namespace:", said)
	}
	// An open folder keeps the disk until the server has stopped.
	disk := succeed(os.Open(fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, folder)))
	t.Cleanup(func() { disk.Close() })
	return fmt.Sprint("/proc/self/fd/", disk.Fd())
}

func TestWithAFullDiskARefusedOpChangesNothing(t *testing.T) {
	disk := smallDisk(t)
	folder, ballast := filepath.Join(disk, "rooms"), filepath.Join(disk, "ballast")
	address, _ := listenWith(t, Options{Contents: plain(tourOnly()), RoomFolder: folder})
	trainer := openRoom(t, address)
	ada := trainer.invite("Ada")
	trainer.lead("tour", "follow", ada)
	stage, _ := trainer.watch()
	file := filepath.Join(folder, trainer.code+".json")
	state := func() string {
		_, results := trainer.request("GET", "results.csv", nil)
		return fmt.Sprint(results, ada.enter().latest["room"].text("mode", "scenario", "stage", "run", "you", "polls"))
	}
	before, stored := state(), string(succeed(os.ReadFile(file)))

	if err := os.WriteFile(ballast, make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal("the disk is not full:", err)
	}
	besideANeighbour(t, address, func(c *client) {
		refusal := room.ErrNotStored.Error()
		for path, who := range map[string]*person{"join": stranger(t, address, trainer.code), "open": stranger(t, address, room.NewCode())} {
			status, body := who.request("POST", path, url.Values{"nickname": {"Ben"}})
			if status != 500 || !strings.Contains(body, refusal) || strings.Contains(body, "/") {
				t.Errorf("%s gave %d %s", path, status, body)
			}
		}
		for _, op := range []frame{{"op": "go", "mode": "pair"}, {"op": "go", "scenario": "tour", "mode": "practise"}, {"op": "remove", "member": 2}} {
			c.expect(trainer.ask(op), refusal)
		}
		for _, op := range []frame{{"op": "fork"}, {"op": "help"}} {
			c.expect(ada.ask(op), refusal)
		}
		c.expect(state(), before)
		// A step is no op of the room: it runs, and is stored with the next change.
		c.expect(stage.step().last("checked")["matches"], "true")
		c.expect(string(succeed(os.ReadFile(file))), stored)
	})

	succeed(0, os.Remove(ballast))
	trainer.invite("Ben")
	if text := string(succeed(os.ReadFile(file))); !strings.Contains(text, `"Ben"`) || !strings.Contains(text, `"step":0`) {
		t.Errorf("the file is %s", text)
	}
	trainer.lead("tour", "pair", ada)
	trainer.expect(len(succeed(os.ReadDir(folder))), "1")
}
