package psql_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestANumberThatEqualsAProcessIDStaysANumber(t *testing.T) {
	output := fromLockstep(t, `CREATE TABLE member AS SELECT pg_backend_pid() AS groupid, pg_backend_pid() AS owner_pid;
SELECT groupid, owner_pid, pg_backend_pid() AS me FROM member;`)
	if !regexp.MustCompile(`(?m)^ +\d+ \| +<A> \| +<A>$`).MatchString(output) {
		t.Error(output)
	}
}

func TestOnlyAParameterThatBindCouldGiveIsToldAboutIt(t *testing.T) {
	for sql, isTold := range map[string]bool{"SELECT $1;": true, "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT $1';": false} {
		if output := fromLockstep(t, sql); !strings.Contains(output, "42P02") || strings.Contains(output, `\bind`) != isTold {
			t.Error(output)
		}
	}
}
