package scenario

import (
	"strings"
	"testing"
)

// faultsOf reads three apostrophes as a fence.
func faultsOf(text string) (list []string) {
	_, faults := Parse([]byte(strings.ReplaceAll(text, "'''", "```")))
	for _, fault := range faults.All() {
		list = append(list, fault.Position()+": "+fault.Message)
	}
	return list
}

func TestEveryFaultIsListedWithItsColumnAndNoneIsMadeUp(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"each part of a file": {`---
lockstep:
  sesions: {A: One}
  requires: new
---
'''sql lockstep setup
\copy t from x
CREATE TABLE t (n int);
\watch
'''

'''sql lockstep
A>SELECT 1;
B> SELECT 'é', "open
  FROM t;
B> SELECT 2;
COMMIT;
-- B is blocked
'''

'''sql lockstep never
A explodes
Z fails
'''
`, []string{"3:3: unknown key", "4:3: requires must", `7:1: a setup has no \copy`, "9:1: a setup holds plain SQL", "13:3: there is no space",
			"14:16: ", "17:1: this statement has no prompt", "18:1: this is close to", "21:1: the scenario has no session Z", "22:1: unknown outcome"}},
		"inside a list and a quote": {`- item

  > '''sql lockstep
  > A> SELECT 'open;
  > '''
`, []string{"4:15: "}},
		"a misnamed starter costs one fault": {`'''sql lockstep startr
SELECT 1;
'''
'''sql lockstep always
SELECT true;
'''
'''sql lockstep solution
SELECT 2;
'''
`, []string{"1:17: unknown word"}},
		"a misnamed block keeps its prediction, sessions and branches out of it": {`---
lockstep: {may_crash: [C]}
---
'''sql lockstep
A> \if true
'''

> **Predict:** Well?
>
> - [x] Yes (` + "`C waits`" + `)
> - [ ] No (` + "`C fails`" + `)
>   - Why.

'''sql lockstep stesp
C> SELECT 1;
A> \endif
'''

'''sql lockstep never
C fails
'''
`, []string{"14:17: unknown word"}},
		"a statement of several lines without a prompt": {`'''sql lockstep
A> BEGIN;
UPDATE t
SET n = 1;
COMMIT;
'''
`, []string{"3:1: this statement has no prompt", "5:1: this statement has no prompt"}},
		"bad workers leave their claims alone": {`---
lockstep: {workers: [A, C, C]}
---
'''sql lockstep worker
SELECT 1;
'''
'''sql lockstep never
B fails
'''
`, []string{"2:12: workers must be"}},
		"two hidden blocks": {"text\n\n    '''sql lockstep\n    A> SELECT 1;\n    '''\n\ntext\n\n    '''sql lockstep\n    A> SELECT 1;\n    '''\n",
			[]string{"3:5: Markdown does not read", "9:5: Markdown does not read"}},
		"a byte that is not UTF-8": {"'''sql lockstep\nA> SELECT 'caf\xe9';\n'''\n", []string{"2:15: this line is not UTF-8"}},
	} {
		got := faultsOf(c.text)
		isRight := len(got) == len(c.want)
		for i := 0; isRight && i < len(got); i++ {
			isRight = strings.HasPrefix(got[i], c.want[i])
		}
		if !isRight {
			t.Errorf("%s: got\n%s\nwant\n%s", name, strings.Join(got, "\n"), strings.Join(c.want, "\n"))
		}
	}
}

func TestALongListOfFaultsSaysThatItIsCut(t *testing.T) {
	got := faultsOf("'''sql lockstep\n" + strings.Repeat("A>SELECT 1;\n", 10000) + "'''\n")
	if len(got) != maxFaults+1 || got[maxFaults] != "52:3: only 50 faults are listed; mend those, and check again" {
		t.Errorf("got %d faults, the last %q", len(got), got[len(got)-1])
	}
}
