package serverlog

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lockstep/server/format/script"
)

var parameter = regexp.MustCompile(`\$(\d+) = (NULL|'(?:[^']|'')*')`)

// filled is the statement with its parameters as literals, which is how the log writes them.
// missing has those whose values the log does not give.
func (s *statement) filled() (sql string, missing []string) {
	if !strings.Contains(s.sql, "$") {
		return s.sql, nil
	}
	if s.parameters == "" && script.WordsOf(s.sql).StartWith("prepare", "create") {
		return s.sql, nil
	}
	values := map[string]string{}
	for _, match := range parameter.FindAllStringSubmatch(s.parameters, -1) {
		values["$"+match[1]] = match[2]
	}
	sql = script.FillParameters(s.sql, func(number int) string {
		name := fmt.Sprint("$", number)
		if values[name] == "" && len(missing) < 20 && !slices.Contains(missing, name) {
			missing = append(missing, name)
		}
		return values[name]
	})
	return sql, missing
}

// advisoryCall takes or releases an advisory lock of the session.
type advisoryCall struct {
	releases, releasesAll bool
	// key is the text of its arguments.
	key string
}

var (
	advisoryFunction = regexp.MustCompile(`(?i)\bpg_(?:try_)?advisory_(lock|unlock)(_all|_shared)?"?\s*\(((?:[^()]|\([^()]*\))*)`)
	aroundKey        = regexp.MustCompile(`(?i)::\w+|['\s]`)
)

func advisoryCallIn(s *statement) (call advisoryCall, found bool) {
	if !strings.Contains(s.sql, "advisory_") && !strings.Contains(s.sql, "ADVISORY_") || len(s.sql) > maxTransactionBytes {
		return call, false
	}
	sql, _ := s.filled()
	matches := advisoryFunction.FindAllStringSubmatch(sql, -1)
	if matches == nil {
		return call, false
	}
	var keys []string
	for _, match := range matches {
		keys = append(keys, aroundKey.ReplaceAllString(match[3], ""))
	}
	last := matches[len(matches)-1]
	return advisoryCall{strings.EqualFold(last[1], "unlock"), strings.EqualFold(last[2], "_all"), strings.Join(keys, " ")}, true
}

var (
	advisoryLock = regexp.MustCompile(`advisory lock \[\d+,(\d+),(\d+),([12])\]`)
	plainKey     = regexp.MustCompile(`^-?\d+(,-?\d+)?$`)
)

// keyOf writes the key of a lock as a call would. It is empty unless the lock is advisory.
func keyOf(lock string) string {
	match := advisoryLock.FindStringSubmatch(lock)
	if match == nil {
		return ""
	}
	high, _ := strconv.ParseUint(match[1], 10, 32)
	low, _ := strconv.ParseUint(match[2], 10, 32)
	if match[3] == "2" {
		return fmt.Sprintf("%d,%d", int32(high), int32(low))
	}
	return strconv.FormatInt(int64(high<<32|low), 10)
}

// mayBeAbout is true unless the call's key is written out, and is none of these.
func (c advisoryCall) mayBeAbout(keys []string) bool {
	return len(keys) > 0 && (!plainKey.MatchString(c.key) || slices.Contains(keys, c.key))
}
