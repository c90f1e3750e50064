package scenario

import (
	"fmt"
	"strings"
	"testing"
)

func TestEveryKindInEveryFormOfInfoString(t *testing.T) {
	for _, form := range []string{
		`sql lockstep KIND title="Two buyers, never setup" {1,3}`, `sql lockstep title='a b' KIND`, `sql title="x" lockstep KIND`,
		"lockstep-KIND {linenos=inline,hl_lines=[1, \"3-4\"]}", "lockstep-KIND{1,3-5}", "sql{2} lockstep KIND showLineNumbers",
		"{.sql .lockstep .KIND}", `{ .lockstep-KIND .sql #id .wide startFrom="3" }`, "sql {.lockstep .KIND}", `sql {class="lockstep KIND"}`,
		"{lockstep} KIND", "{lockstep-KIND}", "{lockstep KIND}", "{lockstep, KIND, echo=FALSE}", "{code-block} sql lockstep KIND",
		"sql,lockstep,KIND", "sql, lockstep-KIND", "sql:line-numbers lockstep KIND [Window one]", "sql lockstep KIND /FOR UPDATE/",
	} {
		for word, want := range blockKinds {
			info := strings.ReplaceAll(form, "KIND", word)
			if word == "" {
				info = strings.NewReplacer("-KIND", "", ".KIND", "", "KIND", "").Replace(form)
			}
			if got, fault := kindOf(info, 1); got != want || fault != nil {
				t.Errorf("%s is %v, want %v: %v", info, got, want, fault)
			}
		}
		for _, typo := range []string{"setpu", "allways", "nevr"} {
			info := strings.ReplaceAll(form, "KIND", typo)
			if _, fault := kindOf(info, 1); fault == nil || !strings.Contains(fault.Message, fmt.Sprintf("unknown word %q", typo)) {
				t.Errorf("%s: got %v", info, fault)
			}
		}
	}
	for _, info := range []string{`sh title="run lockstep now"`, "yaml [lockstep]", "{tab-item} Lockstep", "sql {#lockstep}", "sh:lockstep.sh"} {
		if got, fault := kindOf(info, 1); got != notOurs || fault != nil {
			t.Errorf("%s is %v: %v", info, got, fault)
		}
	}
}

func indented(indent, text string) string {
	return indent + strings.ReplaceAll(text, "\n", "\n"+indent)
}

func TestBlocksInContainersRunAndLeaveAPlainStory(t *testing.T) {
	const body = "Before.\n'''sql lockstep\nA> SELECT\n   1;\n n\n\nB> SELECT 2;\n'''\n\nAfter."
	for _, c := range []struct{ text, indent, story string }{
		{"!!! note \"Mind\"\n\n" + indented("    ", body), "    ", "**Mind** Before."},
		{"Text\n???+ tip\n" + indented("\t", body), "\t", "Text **Tip** Before."},
		{"!!! note \"\"\n    === \"One\"\n\n" + indented("        ", body), "        ", "**One** Before."},
		{"- item\n\n  ??? note\n" + indented("      ", body), "      ", "- item **Note** Before."},
		{":::tip[Mind]\n" + body + "\n:::", "", "**Mind** Before."},
		{":::: code-group\n::: details Mind this\n" + indented("    ", body) + "\n:::\n::::", "    ", "**Mind this** Before."},
		{"<Tabs>\n  <TabItem value=\"a\" label=\"One\">\n" + indented("    ", body) + "\n  </TabItem>\n</Tabs>", "    ", "**One** Before."},
		{"'''´{note}\n:class: wide\n" + body + "\n'''´", "", "**Note** Before."},
		{"'''´´{tab-set}\n'''´{tab-item} Lockstep\n" + body + "\n'''´\n'''´´", "", "**Lockstep** Before."},
		{"{{< tabs >}}\n{{% tab header=\"One\" %}}\n" + body + "\n{{% /tab %}}\n{{< /tabs >}}", "", "**One** Before."},
		{"'''´admonish tip title=\"Mind\"\n" + body + "\n'''´", "", "**Mind** Before."},
	} {
		file := mustParse(t, markdown(c.text+"\n\n'''lockstep\nC> SELECT 3;\n'''\n"))
		s := file.Scenarios[0]
		if len(s.Steps) != 3 || s.Steps[0].Text != "SELECT\n   1;" || s.Steps[0].Written() != " n" || s.Blocks[0].Fence.Indent != c.indent {
			t.Errorf("%q gives %+v", c.text, s)
			continue
		}
		story := s.Blocks[0].Story
		if strings.Join(strings.Fields(story), " ") != c.story || strings.Contains(story, "    B") || strings.TrimSpace(s.Blocks[1].Story) != "After." {
			t.Errorf("%q has the stories %q and %q", c.text, story, s.Blocks[1].Story)
		}
	}
}

func TestABlockThatIsOnlyShownDoesNotRun(t *testing.T) {
	const block = "'''lockstep\nA> SELECT 1;\n'''"
	for _, text := range []string{
		"'''´{code-block} markdown\n" + block + "\n'''´",
		"'''´´markdown\n'''´{note}\n" + block + "\n'''´\n'''´´",
		"'''´´{note}\n'''´\n" + block + "\n'''´\n'''´´",
		"'''´md\n!!! note\n" + indented("    ", block) + "\n'''´",
	} {
		if got := len(mustParse(t, markdown(text)).Scenarios); got != 0 {
			t.Errorf("%q has %d scenarios", text, got)
		}
	}
}

func TestNoBlockIsPassedOverInSilence(t *testing.T) {
	const block = "'''lockstep\nA> SELECT 1;\n'''"
	for text, want := range map[string]string{
		"'''´{spoiler}\n" + block + "\n'''´":                                               "1: Lockstep does not know the directive {spoiler}",
		"'''{note}\n" + block + "\n'''":                                                    "1: this fence ends with the block inside it",
		strings.Repeat("'''´{note}\n", 5000) + block:                                       "17: this stands inside more than 15 others",
		":::{lockstep}\nA> SELECT 1;\n:::":                                                 "1: a block needs a code fence",
		":::{code-block} lockstep-setup\nSELECT 1;\n:::":                                   "1: a block needs a code fence",
		"'''{code-block} sql\n:linenos:\n:class: wide lockstep\nA> SELECT 1;\n'''":         "3: a block needs a code fence",
		":::{code-block} sql\n:class: lockstep\nA> SELECT 1;\n:::":                         "2: a block needs a code fence",
		"'''{eval-rst}\n.. code-block:: lockstep\n\n   A> SELECT 1;\n'''":                  "2: a block needs a code fence",
		"{{< highlight lockstep \"linenos=table\" >}}\nA> SELECT 1;\n{{< /highlight >}}":   "1: a block needs a code fence",
		"<CodeBlock language=\"sql\" metastring=\"lockstep\">\nA> SELECT 1;\n</CodeBlock>": "1: a block needs a code fence",
		"!!! note\n\n" + indented("        ", block):                                       "3: Markdown does not read this as a code block",
		indented("    ", "'''´{note}\n"+block+"\n'''´"):                                    "2: Markdown does not read this as a code block",
		"!!! note\n    '''lockstep\n    A> SELECT 1;\n'''":                                 "4: this line opens a new block",
		"!!! note\n    '''lockstep\nA> SELECT 1;\n    '''":                                 "2: this fence is never closed",
		"'''sql lockstep title=\"´x´\"\nA> SELECT 1;\n'''":                                 "1: Markdown does not read this as a code block; remove the backticks",
		"'''sql-lockstep\nA> SELECT 1;\n'''":                                               `1: "sql-lockstep" is not a lockstep info string`,
		"'''{.sql .setup .lockstep}\nCREATE TABLE t (n int);\n'''":                         `1: "{.sql .setup .lockstep}" is not a lockstep info string`,
	} {
		if _, fault := Parse(markdown(text)); fault == nil || !strings.HasPrefix(fault.Error(), want) {
			t.Errorf("%q\n got %v\nwant %s", text, fault, want)
		}
	}
}

func TestADirectivesOptionsAreNoCode(t *testing.T) {
	for _, options := range []string{":caption: Two buyers\n:class: lockstep\n:linenos:\n", "---\ncaption: Two buyers\n---\n"} {
		text := "'''{lockstep} setup\n" + options + "SELECT 0;\n'''\n\n> '''{code-block} lockstep\n" +
			indented("> ", options+"A> SELECT 1;\n'''")
		s := mustParse(t, markdown(text)).Scenarios[0]
		if len(s.Setup) != 1 || strings.TrimSpace(s.Setup[0].SQL) != "SELECT 0;" || len(s.Steps) != 1 || s.Steps[0].Line != 12 {
			t.Errorf("%q gives %+v", options, s)
		}
	}
	s := mustParse(t, markdown("'''{lockstep}\n---\nA> SELECT 1;\n---\nA> SELECT 2;\n'''")).Scenarios[0]
	if len(s.Steps) != 2 {
		t.Errorf("a step between two comments was taken for an option: %+v", s.Steps)
	}
}
