// Package program runs a command that the user has named on the command line, and ends all that it started.
package program

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// outputDelay is how long a child that has outlived the command may keep its output open.
const outputDelay = 100 * time.Millisecond

// Options say how to start a program.
type Options struct {
	// Environment is added to ours.
	Environment    []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// SharesTerminal leaves it in our process group, where it can read the terminal and gets its Ctrl-C.
	SharesTerminal bool
	// OnExit is called from another goroutine.
	OnExit func()
}

// Program is a command and its descendants. It is safe for concurrent use.
type Program struct {
	cmd     *exec.Cmd
	isGroup bool
	done    chan struct{}
	// These are set once done is closed.
	failure     error
	hasChildren bool
	// guard kills the group if we die first. lifeline is its input.
	guard    *exec.Cmd
	lifeline io.WriteCloser
	ending   sync.Once
}

// Start does not wait for the program. End must follow.
func Start(command []string, options Options) (*Program, error) {
	cmd := exec.Command(command[0], command[1:]...) //nolint:noctx // End stops the whole group
	cmd.Env, cmd.WaitDelay = append(os.Environ(), options.Environment...), outputDelay
	cmd.Stdin, cmd.Stdout, cmd.Stderr = options.Stdin, options.Stdout, options.Stderr
	p := &Program{cmd: cmd, isGroup: !options.SharesTerminal, done: make(chan struct{})}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: p.isGroup}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	err := p.startGuard()
	go func() {
		if p.failure = cmd.Wait(); errors.Is(p.failure, exec.ErrWaitDelay) {
			p.failure = nil
		}
		p.hasChildren = p.isGroup && syscall.Kill(-cmd.Process.Pid, 0) == nil
		close(p.done)
		options.OnExit()
	}()
	if err != nil {
		p.End()
		return nil, err
	}
	return p, nil
}

// startGuard leaves a shell reading from us. An end of file without a line means that we are gone.
func (p *Program) startGuard() (err error) {
	if !p.isGroup {
		return nil
	}
	guard := exec.Command("/bin/sh", "-c", `read _ || kill -s KILL -- "-$0"`, strconv.Itoa(p.cmd.Process.Pid)) //nolint:noctx // it outlives us
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p.lifeline, err = guard.StdinPipe(); err == nil {
		err = guard.Start()
	}
	if err == nil {
		p.guard = guard
	}
	return err
}

// HasExited reports whether the command itself has.
func (p *Program) HasExited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Failure says how a command that has exited failed, such as "exited with status 1". It is empty if it did not.
func (p *Program) Failure() string {
	status, isStatus := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case p.failure == nil:
		return ""
	case isStatus && status.Signaled():
		return fmt.Sprintf("was ended by a signal (%s)", status.Signal())
	}
	return fmt.Sprint("exited with status ", p.cmd.ProcessState.ExitCode())
}

// HasLeftChildren reports whether processes of a command that has exited were still there then.
func (p *Program) HasLeftChildren() bool { return p.hasChildren }

// Signal reaches all its processes. It sends nothing once they have gone, since their ids may then be those of others.
func (p *Program) Signal(signal syscall.Signal) {
	switch {
	case !p.isGroup:
		_ = p.cmd.Process.Signal(signal) // it may have exited
	case !p.HasExited() || p.hasChildren:
		_ = syscall.Kill(-p.cmd.Process.Pid, signal) // likewise
	}
}

// End kills whatever is left, and waits for the command. It is safe to call twice.
func (p *Program) End() {
	p.ending.Do(func() {
		p.Signal(syscall.SIGKILL)
		<-p.done
		if p.guard != nil {
			fmt.Fprintln(p.lifeline)
			_ = p.guard.Wait() // it has nothing to report
		}
	})
}
