package httpd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lockstep/server/postgres/sandbox/sandboxtest"
	"lockstep/server/site/folder"
)

func TestALessonWithASchemaFromAFileRunsIsCopiedAndIsSharedWithItsSQL(t *testing.T) {
	const lesson = "```lockstep setup\n\\i schema.sql\n```\n```lockstep\nA> TABLE t;\nn\n---\n7\n(1 row)\n```\n"
	const schema = "\\restrict k\nCREATE TABLE t (n int);\nALTER TABLE t OWNER TO \"<b>\";\nCOPY t FROM stdin;\n7\n\\.\n"
	dir := writeFiles(t, map[string]string{"one.md": lesson, "schema.sql": schema})
	address, s := listenWith(t, Options{Contents: succeed(folder.Read(dir, "")), Pool: sandboxtest.Pool})
	pageHas := func(path, want string) {
		t.Helper()
		if got := answerOf(t, s, path).Body.String(); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s:\n%s", path, want, got)
		}
	}
	pageHas("/verdict/one", `"state":"verified"`)
	pageHas("/s/one", "owns what was theirs: &lt;b&gt;</li>")

	c := connect(t, address, "scenario=one")
	c.until("ready")
	c.expect(c.step().last("checked")["matches"], "true")
	c.op(frame{"op": "markdown"})
	copied := c.until("markdown").last("markdown")
	c.expect(copied["problem"], "<nil>")

	sent := connect(t, address, "")
	sent.until("ready")
	for _, markdown := range []any{copied["text"], answerOf(t, s, "/source/one.md").Body.String()} {
		sent.op(frame{"op": "load", "markdown": markdown})
		sent.until("ready")
		sent.expect(sent.step().last("checked")["matches"], "true")
	}
	sent.op(frame{"op": "load", "markdown": lesson})
	if refusal := sent.until("refused").last("refused").text("message"); !strings.Contains(refusal, "not in text from a browser") {
		t.Errorf("a browser's \\i gave %s", refusal)
	}

	succeed(0, os.WriteFile(filepath.Join(dir, "schema.sql"), []byte(strings.Replace(schema, "7", "8", 1)), 0o644))
	s.Replace(succeed(folder.Read(dir, "")))
	pageHas("/verdict/one", `"state":"failed"`)
}
