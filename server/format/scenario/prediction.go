package scenario

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// Prediction is a question about a step, asked before it runs. Its texts are inline Markdown.
type Prediction struct {
	Line     int
	Question string
	Choices  []Choice
}

// Choice is one answer to a prediction.
type Choice struct {
	Line        int
	Text        string
	Explanation string
	Right       bool
	Outcome     Outcome
}

// Outcome comes true when all of its facts do.
type Outcome []Fact

// Fact is one thing that a session does in a step, such as "B waits for A".
type Fact struct {
	Session string
	// Verb is waits, resumes, succeeds, fails, warns or gets.
	Verb string
	// Object is the blockers, the SQLSTATE or the result. Only gets must have one.
	Object string
}

const (
	predictionLead = "**Predict:**"
	startOfFact    = `(\w+ (?:resumes|succeeds|warns|waits|fails|gets)\b|` + lockIsLeftText + `)`
)

var (
	choiceForm = regexp.MustCompile("^\\[([ xX])\\]\\s+(.+?)\\s+\\(`([^`]+)`\\)$")
	factForm   = regexp.MustCompile(`^(\w+) (?:(resumes|succeeds|warns|waits|fails)|(waits) for (.+)|(fails) ([0-9A-Z]{5})|(gets) (.+))$`)
	nextFact   = regexp.MustCompile(` and ` + startOfFact)
)

func (d *document) quoteLead(node ast.Node) string {
	if node.Kind() != ast.KindBlockquote || node.FirstChild() == nil || node.FirstChild().Kind() != ast.KindParagraph {
		return ""
	}
	return d.inlineText(node.FirstChild())
}

func (d *document) isPrediction(node ast.Node) bool {
	return strings.HasPrefix(d.quoteLead(node), predictionLead)
}

// quoteLines spans a quote that starts with a paragraph.
func (d *document) quoteLines(quote ast.Node) (first, last int) {
	first = d.lineAt(quote.FirstChild().Lines().At(0).Start)
	last = first
	for node := quote; node != nil && node.Type() == ast.TypeBlock; node = node.LastChild() {
		if count := node.Lines().Len(); count > 0 {
			last = d.lineAt(node.Lines().At(count - 1).Start)
		}
	}
	return first, last
}

func (d *document) addPrediction(quote ast.Node) *Error {
	first, last := d.quoteLines(quote)
	mark(d.taken, first, last)
	p := &Prediction{Line: first, Question: strings.TrimSpace(strings.TrimPrefix(d.quoteLead(quote), predictionLead))}
	if d.prediction != nil {
		return errorAt(p.Line, "this is a second prediction before one block; split the block, so that each has its own step")
	}
	list := quote.LastChild()
	if quote.ChildCount() != 2 || list.Kind() != ast.KindList || list.ChildCount() < 2 || list.ChildCount() > 4 {
		return errorAt(p.Line, "a prediction is a question and a list of 2 to 4 choices; write each as - [ ] It waits (`B waits`)")
	}
	right := 0
	var faults *Error
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		choice, fault := d.readChoice(item, p.Line)
		faults = join(faults, fault)
		if choice.Right {
			right++
		}
		p.Choices = append(p.Choices, choice)
	}
	if faults != nil {
		return faults
	}
	if right != 1 {
		return errorAt(p.Line, "%d choices are marked right; mark exactly one with [x]", right)
	}
	d.prediction = p
	return nil
}

func (d *document) readChoice(item ast.Node, line int) (Choice, *Error) {
	var match []string
	if text := item.FirstChild(); text != nil && text.Lines().Len() > 0 {
		line = d.lineAt(text.Lines().At(0).Start)
		match = choiceForm.FindStringSubmatch(d.inlineText(text))
	}
	if match == nil {
		return Choice{}, errorAt(line, "a choice is a box, its text and its outcome; write - [ ] It waits (`B waits`)")
	}
	choice := Choice{Line: line, Text: match[2], Right: match[1] != " "}
	var sentences []string
	for node := item.FirstChild().NextSibling(); node != nil; node = node.NextSibling() {
		_ = ast.Walk(node, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			if entering && n.Type() == ast.TypeBlock && n.Lines().Len() > 0 {
				sentences = append(sentences, d.inlineText(n))
			}
			return ast.WalkContinue, nil
		})
	}
	choice.Explanation = strings.Join(sentences, " ")
	if choice.Explanation == "" && !choice.Right {
		return Choice{}, errorAt(line, "this wrong choice has no explanation; add one as an item under it")
	}
	var fault *Error
	choice.Outcome, fault = parseOutcome(match[3], line)
	return choice, fault
}

func parseOutcome(written string, line int) (outcome Outcome, _ *Error) {
	for text := range strings.SplitSeq(nextFact.ReplaceAllString(written, "\n$1"), "\n") {
		if text == lockIsLeftText {
			outcome = append(outcome, LockIsLeft)
			continue
		}
		fact := factForm.FindStringSubmatch(strings.TrimSpace(text))
		if fact == nil {
			return nil, errorAt(line, "unknown outcome %q; write a session, then waits, resumes, succeeds, fails, warns or gets", text).at(text)
		}
		verb, object := fact[2]+fact[3]+fact[5]+fact[7], fact[4]+fact[6]+fact[8]
		outcome = append(outcome, Fact{Session: fact[1], Verb: verb, Object: object})
	}
	return outcome, nil
}

func (p *Prediction) checkSessions(sessions []Session) (faults *Error) {
	if p == nil {
		return nil
	}
	for _, choice := range p.Choices {
		for _, fact := range choice.Outcome {
			if !hasSession(sessions, fact.Session) {
				fault := errorAt(choice.Line, "the scenario has no session %s; name one that has steps", fact.Session)
				faults = join(faults, fault.at(fact.Session+" "+fact.Verb))
			}
		}
	}
	return faults
}
