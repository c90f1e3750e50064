package main

import (
	"math"
	"runtime"
	"syscall"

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
	limits.ServersPerSearch = min(httpd.DefaultLimits.ServersPerSearch, room/limits.Sandboxes)
	return spares
}

const (
	// filesPerRun is for its server, its log, the observer and three sessions, and the visitor's socket.
	filesPerRun = 7
	// filesBesideVisitors is for listeners, spares, verdicts, searches' further servers, and pages that are being fetched.
	filesBesideVisitors = 128
)

// openFileLimit is the hard limit, to which Go has raised the soft one.
func openFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// fitFiles lowers the limits until nobody who is let in can run out of open files. Half of them are kept for those in line.
func fitFiles(limits *httpd.Limits, files int) {
	files = max(files-filesBesideVisitors, 2*filesPerRun)
	limits.Sandboxes = min(limits.Sandboxes, files/2/filesPerRun)
	limits.Sockets = min(httpd.DefaultLimits.Sockets, files-limits.Sandboxes*(filesPerRun-1))
}
