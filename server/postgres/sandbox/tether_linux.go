package sandbox

import (
	"os/exec"
	"runtime"
	"syscall"
)

// runTethered runs cmd to its end. If this process dies first, cmd gets the signal.
func runTethered(cmd *exec.Cmd, signal syscall.Signal) error {
	// The kernel watches the thread that started the child, so that thread must not end.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr.Pdeathsig = signal
	return cmd.Run()
}
