//go:build !linux

package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
)

// runTethered runs cmd to its end. If this process dies first, cmd gets the signal:
// a shell reads a pipe from us, and an end of file without a line means that we are gone.
func runTethered(cmd *exec.Cmd, signal syscall.Signal) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	watcher := exec.Command("/bin/sh", "-c", `read _ || kill "-$1" "$0"`, strconv.Itoa(cmd.Process.Pid), strconv.Itoa(int(signal)))
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return errors.Join(err, cmd.Cancel(), cmd.Wait())
	}
	err = cmd.Wait()
	fmt.Fprintln(lifeline)
	return errors.Join(err, watcher.Wait())
}
