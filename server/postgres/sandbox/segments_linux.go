package sandbox

import (
	"bytes"
	"math"
	"os"
	"strconv"
	"strings"
)

// FreeSegments counts the System V shared memory segments that the system has left. Each server takes one.
// It is math.MaxInt where the system does not tell.
func FreeSegments() int {
	setting, _ := os.ReadFile("/proc/sys/kernel/shmmni")
	limit, err := strconv.Atoi(strings.TrimSpace(string(setting)))
	if err != nil {
		return math.MaxInt
	}
	table, _ := os.ReadFile("/proc/sysvipc/shm")
	_, rows, _ := bytes.Cut(table, []byte("\n"))
	return max(0, limit-bytes.Count(rows, []byte("\n")))
}
