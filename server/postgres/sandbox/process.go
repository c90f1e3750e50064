package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"
)

// process is a program that runs in a sandbox's folder, as its user and under its limits.
type process struct {
	cmd    *exec.Cmd
	kill   context.CancelFunc
	exited chan struct{}
	// isDismissed is true once the sandbox is to go on without it.
	isDismissed atomic.Bool
}

// launch returns once the log says that the program is ready. It gets the signal when the sandbox closes, or we die.
func (s *Sandbox) launch(ctx context.Context, log *serverLog, signal syscall.Signal, program ...string) (*process, error) {
	life, kill := context.WithCancel(s.life)
	line := s.Limits.commandLine(program...)
	p := &process{cmd: s.user.command(life, line[0], line[1:]...), kill: kill, exited: make(chan struct{})}
	p.cmd.Stderr, p.cmd.WaitDelay = log, stopDeadline
	p.cmd.Cancel = func() error { return syscall.Kill(-p.cmd.Process.Pid, signal) }
	ready := log.nextReady()
	var exit error
	s.processes.Go(func() {
		defer close(p.exited)
		exit = runTethered(p.cmd, signal)
		if state := p.cmd.ProcessState; state == nil || !state.Success() {
			s.mayHaveStrays.Store(true)
		}
		select {
		case <-ready:
			if !p.isDismissed.Load() {
				s.markStopped()
			}
		default: // the caller gets an error, and may try again
		}
	})
	select {
	case <-ready:
		return p, nil
	case <-p.exited:
		kill()
		return nil, fmt.Errorf("%w: %w", exit, log.tail())
	case <-ctx.Done():
		kill()
		return nil, ctx.Err()
	}
}

// dismiss ends the process by this signal or, if that takes too long, by its usual one.
func (p *process) dismiss(signal syscall.Signal) {
	p.isDismissed.Store(true)
	p.signal(signal)
	select {
	case <-p.exited:
	case <-time.After(stopDeadline):
	}
	p.kill()
	<-p.exited
}

func (p *process) signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // if it has exited, the sandbox says that it has stopped
}

// Folder has the server's files and its socket.
func (s *Sandbox) Folder() string { return s.folder }

// Give makes a file in the folder belong to the server's user.
func (s *Sandbox) Give(name string) error { return s.user.give(filepath.Join(s.folder, name)) }

// WriteFile replaces a file in the folder in one go, since the server may be reading it.
func (s *Sandbox) WriteFile(name, content string) error {
	path := filepath.Join(s.folder, name)
	if err := errors.Join(os.WriteFile(path+".new", []byte(content), 0o600), s.Give(name+".new")); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (s *Sandbox) writeFiles(files map[string]string) error {
	for name, content := range files {
		if err := s.WriteFile(name, content); err != nil {
			return err
		}
	}
	return nil
}

// StartPgBouncer runs one with this file of the folder, until stop is called or the sandbox closes.
func (s *Sandbox) StartPgBouncer(ctx context.Context, configuration string) (stop func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, startDeadline)
	defer cancel()
	// It has nothing to clean up, and older versions dump core on SIGQUIT.
	p, err := s.launch(ctx, newServerLog(), syscall.SIGKILL, s.PgBouncer, filepath.Join(s.folder, configuration))
	if err != nil {
		return nil, StartError{fmt.Errorf("PgBouncer did not start: %w", err)}
	}
	s.renice(p)
	return func() { p.dismiss(syscall.SIGKILL) }, nil
}

// Restart does a fast shutdown, which ends every connection, and starts the server again. Observer is then a new one.
func (s *Sandbox) Restart(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startDeadline)
	defer cancel()
	closeConnection(s.Observer)
	s.server.dismiss(syscall.SIGINT)
	s.uses = maxUses
	// Another server may take its segment meanwhile.
	if err := s.shortage.outlast(ctx, func() error { return s.startServer(ctx, Database, nil) }); err != nil {
		s.markStopped()
		return err
	}
	if s.Standby != nil {
		return s.Standby.awaitConnections(ctx)
	}
	return nil
}
