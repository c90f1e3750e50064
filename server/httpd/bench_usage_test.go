package httpd

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// family is this process, and then its descendants.
func family() []string {
	children := map[string][]string{}
	for line := range strings.Lines(printedBy("ps", "-e", "-o", "pid=,ppid=")) {
		ids := strings.Fields(line)
		children[ids[1]] = append(children[ids[1]], ids[0])
	}
	found := []string{strconv.Itoa(os.Getpid())}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// numberIn reads the number after a label in a file about a process. It is 0 if the process has ended.
func numberIn(pid, file, label string) (number int64) {
	content, _ := os.ReadFile("/proc/" + pid + "/" + file)
	_, rest, _ := strings.Cut(string(content), label)
	_, _ = fmt.Sscan(rest, &number)
	return number
}

// megabytes adds up the proportional memory of the family.
func megabytes() (total float64) {
	for _, pid := range family() {
		total += float64(numberIn(pid, "smaps_rollup", "\nPss:")) * 1024 / 1e6
	}
	return total
}

// processorTime is that of the family, and of the servers that it has seen end.
func processorTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		succeed(0, syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	for _, pid := range family()[1:] {
		total += time.Duration(numberIn(pid, "schedstat", ""))
	}
	return total
}

// machineTime is the processor time of every process, and of the kernel's own threads.
func machineTime() time.Duration {
	content, _ := os.ReadFile("/proc/stat")
	var user, nice, system int64
	_, _ = fmt.Sscanf(string(content), "cpu %d %d %d", &user, &nice, &system)
	return time.Duration(user+nice+system) * 10 * time.Millisecond
}
