package main

import (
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
	limits.ServersPerSearch = min(httpd.DefaultLimits.ServersPerSearch, room/limits.Sandboxes)
	return spares
}
