package program

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// IsComputing reports whether a thread of the program or of a descendant is at work. Only Linux tells; elsewhere it is false.
func (p *Program) IsComputing() bool {
	return !p.HasExited() && isComputing(strconv.Itoa(p.cmd.Process.Pid))
}

func isComputing(pid string) bool {
	threads, _ := filepath.Glob("/proc/" + pid + "/task/*") // the pattern is well formed
	for _, thread := range threads {
		// A thread that has gone meanwhile gives no text. The state follows the name, which is in parentheses.
		stat, _ := os.ReadFile(thread + "/stat")
		if state := string(stat[strings.LastIndexByte(string(stat), ')')+1:]); strings.HasPrefix(state, " R") || strings.HasPrefix(state, " D") {
			return true
		}
		children, _ := os.ReadFile(thread + "/children")
		for child := range strings.FieldsSeq(string(children)) {
			if isComputing(child) {
				return true
			}
		}
	}
	return false
}
