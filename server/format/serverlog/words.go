package serverlog

import (
	"fmt"
	"strconv"
	"strings"

	"lockstep/server/format/scenario"
)

func processes(pids []int) string {
	var numbers []string
	for _, pid := range pids[:min(len(pids), scenario.MaxSessions)] {
		numbers = append(numbers, strconv.Itoa(pid))
	}
	switch last := len(numbers) - 1; last {
	case -1:
		return "a process that the log does not name"
	case 0:
		return "process " + numbers[0]
	default:
		return "processes " + strings.Join(numbers[:last], ", ") + " and " + numbers[last]
	}
}

// inWords says who waited for whom, a paragraph for each wait.
func (in *incident) inWords(names map[int]string) []string {
	who := func(pid int) string {
		switch {
		case pid == 0:
			return names[pid]
		case names[pid] == "":
			return fmt.Sprintf("process %d", pid)
		}
		return fmt.Sprintf("%s (process %d)", names[pid], pid)
	}
	words := []string{fmt.Sprintf("The log has a lock wait at %s.", in.Place)}
	if in.isDeadlock {
		words[0] = fmt.Sprintf("The log has a deadlock at %s, which PostgreSQL ended by failing the statement of %s.", in.Place, who(in.victim))
	}
	for _, w := range in.waits {
		if w.lock == "" {
			continue
		}
		blockers := processes(nil)
		for i, pid := range w.blockers {
			if i == 0 {
				blockers = who(pid)
			} else {
				blockers += " and " + who(pid)
			}
		}
		lock := strings.TrimSpace(w.lock + " " + w.context)
		text := fmt.Sprintf("%s waited for %s: it wanted %s (%s).", who(w.pid), blockers, meaningOf(w.lock), lock)
		if w.statement != nil {
			sql, _ := w.statement.filled()
			text += " It was running “" + scenario.Abridged(sql) + "”."
		}
		words = append(words, text)
	}
	if in.isDeadlock {
		words = append(words, "These are the statements that waited. The locks that they waited for may have been taken by earlier ones.")
	}
	return words
}

func meaningOf(lock string) string {
	_, object, _ := strings.Cut(lock, " on ")
	switch kind, _, _ := strings.Cut(object, " "); kind {
	case "transaction", "speculative":
		return "a row or a key that the other's transaction had written or locked"
	case "tuple":
		return "its turn at a row"
	case "relation":
		return "a lock on a table or an index"
	case "virtual":
		return "the other's transaction to end"
	case "advisory":
		return "the advisory lock " + keyOf(lock)
	}
	return "a lock"
}
