package main

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"lockstep/server/postgres/sandbox"
)

// unlimited also stands for a limit that cannot be read.
const unlimited = math.MaxInt32

// machine is what this process and its servers may have.
type machine struct{ openFiles, freeProcesses, memoryMiB int }

func readMachine() machine {
	return machine{
		openFiles:     softLimit(unix.RLIMIT_NOFILE), // Go has raised it to the hard one
		freeProcesses: min(softLimit(unix.RLIMIT_NPROC)-tasksOf(sandbox.ServerUserID()), freeInCgroups(os.DirFS("/"))),
		memoryMiB:     min(mebibytes(memlimit.FromCgroup), mebibytes(memlimit.FromSystem)),
	}
}

func softLimit(resource int) int {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil {
		return unlimited
	}
	return int(min(limit.Cur, unlimited))
}

func mebibytes(limit memlimit.Provider) int {
	bytes, err := limit()
	if err != nil {
		return unlimited
	}
	return int(min(bytes>>20, unlimited))
}

// tasksOf counts a user's threads, as Linux does for ulimit -u. It is 0 without /proc.
func tasksOf(user int) (count int) {
	processes, _ := procfs.AllProcs()
	for _, process := range processes {
		status, err := process.NewStatus()
		if err == nil && status.UIDs[0] == uint64(user) {
			stat, _ := process.Stat() // it may have exited
			count += stat.NumThreads
		}
	}
	return count
}

// freeInCgroups is the fewest further threads that this process's cgroup, or one above it, allows.
// A container may see only the top of its own.
func freeInCgroups(root fs.FS) int {
	number := func(folder, name string) (int, error) {
		text, _ := fs.ReadFile(root, path.Join(folder, name))
		return strconv.Atoi(strings.TrimSpace(string(text)))
	}
	free := unlimited
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		// Version 2 names no controller.
		if controller != "" && controller != "pids" {
			continue
		}
		top := path.Join("sys/fs/cgroup", controller)
		for folder := path.Join(top, group); strings.HasPrefix(folder, top); folder = path.Dir(folder) {
			if limit, err := number(folder, "pids.max"); err == nil {
				used, _ := number(folder, "pids.current")
				free = min(free, limit-used)
			}
		}
	}
	return free
}
