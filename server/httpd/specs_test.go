package httpd

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"lockstep/server/format/spec"
)

const twoStepSpec = "session a\nstep a1 { SELECT 1 }\nsession b\nstep b1 { SELECT current_setting('is_superuser') AS super }\n"

const loneEntry = `[7] ERROR:  deadlock detected
[7] DETAIL:  Process 7 waits for ShareLock on transaction 2; blocked by process 8.
	Process 8 waits for ShareLock on transaction 1; blocked by process 7.`

func TestListingASpecsPermutations(t *testing.T) {
	address, _ := listen(t, tourOnly())
	for _, c := range []struct {
		text   string
		status int
		want   string
	}{
		{twoStepSpec, 200, `{"kind":"spec","permutations":["a1 b1","b1 a1"]}`},
		{"db=# SELECT 1;", 200, `{"kind":"transcript"}`},
		{loneEntry, 200, `{"kind":"log","incidents":["line 1: deadlock of processes 7 and 8"],"chosen":1}`},
		{"SELECT 1;", 200, `{"fault":{"line":1,"message":"this is nothing that can be imported`},
		{"\nsession a", 200, `{"fault":{"line":2,"message":"syntax error: expected a step`},
		{strings.Repeat(" ", spec.MaxFileBytes+1), 413, "larger than 1 MiB"},
	} {
		request := succeed(
			http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address+"/play/spec", strings.NewReader(c.text)),
		)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body := string(succeed(io.ReadAll(response.Body)))
		if response.Body.Close(); response.StatusCode != c.status || !strings.Contains(body, c.want) {
			t.Errorf("got %d %.300s, want %d with %s", response.StatusCode, body, c.status, c.want)
		}
	}
}

func TestAVisitorsSpecRunsAsAVisitor(t *testing.T) {
	address, _ := listen(t, tourOnly())
	for _, c := range []struct {
		op                frame
		kind, field, want string
	}{
		{frame{"op": "import", "spec": twoStepSpec, "permutation": 2}, "markdown", "text",
			"-- b1\n super\n-------\n off\n(1 row)\n\na> SELECT 1;"},
		{frame{"op": "import", "spec": "setup { CREATE ROLE r }\n" + twoStepSpec}, "refused", "message", "the playground has no superuser"},
		{frame{"op": "import", "spec": twoStepSpec, "permutation": 3}, "refused", "message", "this spec has 2"},
		{frame{"op": "import", "spec": "db=# TABLE t;", "setup": "CREATE TABLE t AS SELECT 7 AS n"}, "markdown", "text", "db> TABLE t;\n n\n---\n 7\n"},
		{frame{"op": "import", "spec": "db=# TABLE t;", "setup": "\nCREATE ROLE r;"}, "refused", "message", "line 2 of the setup: setup failed"},
		{frame{"op": "import", "spec": loneEntry}, "markdown", "problem", "this is a draft"},
		{frame{"op": "import", "spec": loneEntry, "incident": 2}, "refused", "message", "this log has 1"},
		{frame{"op": "import", "spec": 7}, "refused", "message", "this socket takes one frame"},
	} {
		visitor := dial(t, "ws://"+address+"/ws/spec")
		visitor.op(c.op)
		if answer := visitor.next(); answer["type"] != c.kind || !strings.Contains(fmt.Sprint(answer[c.field]), c.want) {
			t.Errorf("got %v, want %s with %q", answer, c.kind, c.want)
		}
	}
}
