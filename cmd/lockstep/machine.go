package main

import (
	"cmp"
	"runtime"

	"lockstep/server/httpd"
)

// Each PostgreSQL server takes a System V shared memory segment, and macOS has only 32 for all its programs.
const (
	// segmentsPerCore is for two scenarios at once, each searched on two servers that have a standby.
	segmentsPerCore = 8
	// segmentsBesideVisitors is for a verdict, a recording and a run that starts again, each with a standby.
	segmentsBesideVisitors = 6
	spareServers           = 3
)

// fitCores lowers the count of cores, by which every command but serve decides how many servers it runs at once.
func fitCores(freeSegments int) {
	if cores := max(1, freeSegments/segmentsPerCore); cores < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(cores)
	}
}

// fitVisitors lowers the limits until whoever is let in can have a server, and says how many to start ahead.
func fitVisitors(limits *httpd.Limits, freeSegments int) (spares int) {
	spares = min(spareServers, freeSegments/segmentsPerCore)
	room := max(1, freeSegments-segmentsBesideVisitors-spares)
	limits.Sandboxes = min(limits.Sandboxes, room)
	limits.ServersPerSearch = min(cmp.Or(limits.ServersPerSearch, httpd.DefaultLimits.ServersPerSearch), room/limits.Sandboxes)
	return spares
}

// What a run takes. Files and processes are enough for eight sessions, or for three and the next server of a run that starts again.
const (
	filesPerRun     = 12
	processesPerRun = 16
	mebibytesPerRun = 16
)

// What is kept for Lockstep itself: its spares, verdicts and recordings, and pages that are being fetched.
const (
	filesBesideVisitors     = 128
	processesBesideVisitors = 96
	mebibytesBesideVisitors = 256
)

// warning is a line of the log, with its keys and values.
type warning struct {
	message string
	values  []any
}

// fit lowers the limits until whoever is let in finds what a run takes. It warns of each thing that allows too few.
func (m machine) fit(limits *httpd.Limits) (warnings []warning) {
	files := max(m.openFiles-filesBesideVisitors, 2*filesPerRun)
	// Half of the files are for those in line, and each core has a thread.
	byFiles := files / 2 / filesPerRun
	byProcesses := max(1, (m.freeProcesses-processesBesideVisitors-runtime.GOMAXPROCS(0))/processesPerRun)
	byMemory := max(1, (m.memoryMiB-mebibytesBesideVisitors)/mebibytesPerRun)
	asked, room := limits.Sandboxes, min(byFiles, byProcesses, byMemory)
	limits.Sandboxes = min(asked, room)
	limits.Sockets = min(httpd.DefaultLimits.Sockets, files-limits.Sandboxes*(filesPerRun-1))
	if room < asked {
		limits.ServersPerSearch = 1
	}
	if byFiles < asked {
		warnings = append(warnings, warning{
			"this process may open few files, so visitors wait in line sooner; raise ulimit -n",
			[]any{"open_files", m.openFiles, "max_sandboxes", limits.Sandboxes, "max_sockets", limits.Sockets},
		})
	}
	if byProcesses < asked {
		warnings = append(warnings, warning{
			"few more processes may be started, so visitors wait in line sooner; raise ulimit -u or the cgroup's pids.max",
			[]any{"free_processes", m.freeProcesses, "max_sandboxes", limits.Sandboxes},
		})
	}
	if byMemory < asked {
		warnings = append(warnings, warning{
			"this machine or container has little memory, so visitors wait in line sooner",
			[]any{"memory_mib", m.memoryMiB, "max_sandboxes", limits.Sandboxes},
		})
	}
	return warnings
}
