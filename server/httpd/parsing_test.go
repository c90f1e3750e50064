package httpd

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func postText(tb testing.TB, address, route, text string) []byte {
	request := succeed(http.NewRequestWithContext(tb.Context(), http.MethodPost, "http://"+address+route, strings.NewReader(text)))
	response, err := http.DefaultClient.Do(request)
	succeed(0, err)
	defer response.Body.Close()
	return succeed(io.ReadAll(response.Body))
}

func filled(size int, unit string) string { return strings.Repeat(unit, size/len(unit)) }

var oneStep = "\n\n" + block("", "A> SELECT 1;")

// costlyProse is Markdown of about this size that costs more than its length, by what the refusal says.
func costlyProse(size int) map[string][]string {
	return map[string][]string{
		"nested more than 32 quotes or 16 lists": {filled(size, "> ") + "x", filled(size, "- ") + "x", filled(size, "1. > ") + "x"},
		"more than 500 signs of markup":          {filled(size, "[a]("), filled(size, "*a **b "), "x " + filled(size, "<!-- "), filled(size, "![")},
		"more than 20000 cells":                  {"a|b\n-|-\n" + filled(size, "1|2\n"), filled(size/4, "|a") + "\n" + filled(size/4, "|-") + "\n" + filled(size/2, "x\n")},
		"add up to more than 8 times":            {"[a]: /" + filled(size/2, "x") + "\n\n" + filled(size/2, "[a]\n\n")},
	}
}

func TestCostlyMarkdownIsRefusedByLine(t *testing.T) {
	address, _ := listen(t, tourOnly())
	besideANeighbour(t, address, func(c *client) {
		all := costlyProse(100 << 10)
		all["more than 100000 lines, items and cells"] = []string{filled(150<<10, "- a\n")}
		for want, texts := range all {
			for _, text := range texts {
				var parsed ParsedScenario
				succeed(0, json.Unmarshal(postText(t, address, "/play/parse", "# Title\n\n"+text+oneStep), &parsed))
				if parsed.Fault == nil || !strings.Contains(parsed.Fault.Message, want) || parsed.Fault.Line < 3 || parsed.Lesson != nil {
					t.Errorf("%.20q gave %v, want %q", text, parsed.Fault, want)
				}
			}
		}
		for text, want := range map[string]string{filled(100<<10, "a: b\n"): "more than 1000 keys", filled(1000, "a: b\n"): "again and again"} {
			if answer := string(postText(t, address, "/play/parse", "---\n"+text+"---\n"+oneStep)); !strings.Contains(answer, want) {
				t.Errorf("front matter gave %.200s", answer)
			}
		}
		refusal := c.refusalOf(frame{"op": "load", "markdown": filled(100<<10, "> ") + "x" + oneStep})
		c.expect(refusal, "this is nested more than 32 quotes or 16 lists deep; nest it less")
	})
}

func TestMarkdownAtTheLimitsIsShown(t *testing.T) {
	address, _ := listen(t, tourOnly())
	for text, want := range map[string]string{
		filled(1000<<10, "Words on a line.\n") + "last":                 "line.\nlast",
		strings.Repeat("> ", 32) + "deep":                               "<blockquote>\n<p>deep",
		strings.Repeat("- ", 16) + "deep":                               "<li>deep",
		strings.Repeat("`a` ", 499) + "`last`":                          "<code>last</code>",
		"a|b\n-|-\n" + strings.Repeat("`1`|*2*\n", 5000) + "`last`|2\n": "<td><code>last</code></td>",
	} {
		var parsed ParsedScenario
		succeed(0, json.Unmarshal(postText(t, address, "/play/parse", text+oneStep), &parsed))
		if parsed.Fault != nil || !strings.Contains(fmt.Sprint(parsed.Lesson), want) {
			t.Errorf("%.20q gave %v, and no %q", text, parsed.Fault, want)
		}
	}
}

// BenchmarkParsing gives the slowest text of each size beside plain paragraphs of that size.
func BenchmarkParsing(b *testing.B) {
	address, _ := listen(b, tourOnly())
	took := func(route, text string) float64 {
		start := time.Now()
		postText(b, address, route, text)
		return float64(time.Since(start).Microseconds()) / 1000
	}
	for _, size := range []int{10 << 10, 100 << 10, 1000 << 10} {
		b.Run(fmt.Sprint(size>>10, "KiB"), func(b *testing.B) {
			texts := []string{
				filled(size, "- a\n"), filled(size, "[a]: b\n"), filled(size, "# h\n"), filled(size, "!!! a\n"), filled(size, ">\n"),
				filled(size, filled(2000, "[a](")+filled(size/8, "a")+"\n\n"), filled(size, "<a>\n"), filled(size, "```\n"),
				filled(size, "> **Hint:** a\n\n"), filled(size, block("setup", "")), filled(size, block("", "A> SELECT 1;")),
				block("", filled(size, "A> SELECT 1;\n")), block("", filled(size, "A> SELECT $a$\n")), block("", "A> SELECT 1;\n"+filled(size, "-- x\n")),
				block("", filled(size, "A> \\if true\n")), block("setup", filled(size, "SELECT 1;")), block("never", filled(size, "A fails\n")),
				block("worker", filled(size, "SELECT 1;")), "---\na: " + filled(size, "[") + "\n---\n", "---\n" + filled(size, "a: b\n") + "---\n",
			}
			for _, costly := range costlyProse(size) {
				texts = append(texts, costly...)
			}
			slowest := 0.0
			for _, text := range texts {
				slowest = max(slowest, took("/play/parse", text+oneStep))
			}
			b.ReportMetric(took("/play/parse", filled(size, "Some words, and `code`.\n\n")+oneStep), "plain-ms")
			b.ReportMetric(slowest, "slowest-markdown-ms")
			slowest = 0
			const logged = "2026-03-02 08:00:00.000 UTC [5] "
			for _, text := range []string{
				filled(size, logged+"LOG:  statement: SELECT 1\n"), filled(size, logged+"ERROR:  deadlock detected\n"),
				filled(size, logged+"LOG:  process 5 still waiting for ShareLock on transaction 7 after 1000.0 ms\n"),
				filled(size, "db=# SELECT 1;\n"), filled(size, "db=# SELECT '\n"), filled(size, "SELECT 1; -- T1\n"), filled(size, "SELECT ( -- T1\n"),
				"session a\nstep s { SELECT 1; }\n" + filled(size, "permutation s\n"), "session a\n" + filled(size, "step s { SELECT 1; }\n"),
				"session a\nstep s { SELECT 1; }\npermutation " + filled(size, "s(s) "), filled(size, "setup { }\n"),
			} {
				slowest = max(slowest, took("/play/spec", text))
			}
			b.ReportMetric(slowest, "slowest-import-ms")
		})
	}
}
