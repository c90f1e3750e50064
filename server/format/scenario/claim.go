package scenario

import (
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

// The kinds of claim.
const (
	Always    = "always"
	Sometimes = "sometimes"
	Never     = "never"
)

// Claim is about every order of the steps, or about at least one. It is a query that is asked after the order,
// or outcomes that are looked for in it.
type Claim struct {
	Kind string
	// Query holds the text of the outcomes, if there are any.
	Query
	// Outcomes are alternatives: it is enough that one comes true.
	Outcomes []Outcome
	// Text is the comment that the block starts with: the claim in words.
	Text string
	// Otherwise is the rest of that comment, from a line that starts with "Otherwise:": what has gone wrong if the claim is broken.
	Otherwise string
}

// Anyone stands for any session in the outcomes of a claim.
const Anyone = "anyone"

// LockIsLeft is true of an order at whose end a session holds a lock.
var LockIsLeft = Fact{Session: Anyone, Verb: "keeps a lock"}

const lockIsLeftText = "a lock is left"

// Read as a part of what a session gets, an alternative would never come true.
var nextAlternative = regexp.MustCompile(`(?:,? or|[,;]) ` + startOfFact)

func (s *Scenario) addClaim(block fence) *Error {
	kind := map[blockKind]string{alwaysBlock: Always, sometimesBlock: Sometimes, neverBlock: Never}[block.kind]
	claim := Claim{Kind: kind, Query: Query{Line: block.Open}}
	claim.Text, claim.Otherwise = claimWords(block.body)
	fault := claim.readOutcomes(block)
	isQuery := fault != nil || script.WordsOf(block.body).StartWith("select", "with", "values", "table")
	if kind == Always || kind == Sometimes && isQuery {
		fault = claim.readQuery(block)
	}
	s.Claims = append(s.Claims, claim)
	return fault
}

func (c *Claim) readQuery(block fence) *Error {
	queries, fault := parseQueries(block)
	if fault != nil {
		return fault
	}
	if len(queries) != 1 {
		return errorAt(block.Open, "a claim is one query that returns one boolean; this block has %d", len(queries))
	}
	c.SQL, c.Outcomes = queries[0].SQL, nil
	return nil
}

func (c *Claim) readOutcomes(block fence) (faults *Error) {
	var written []string
	for i, line := range strings.Split(block.body, "\n") {
		line, _, _ = strings.Cut(" "+strings.Join(strings.Fields(line), " "), " --")
		if line = strings.Trim(line, " ;`"); line == "" {
			continue
		}
		for text := range strings.SplitSeq(nextAlternative.ReplaceAllString(line, "\n$1"), "\n") {
			outcome, fault := parseOutcome(text, block.Open+1+i)
			if fault != nil {
				fault.Message += "; or write " + lockIsLeftText
				faults = join(faults, fault)
			}
			c.Outcomes, written = append(c.Outcomes, outcome), append(written, text)
		}
	}
	if len(written) == 0 {
		return errorAt(block.Open, "this claim is empty; write an outcome, such as anyone fails 40P01")
	}
	c.SQL = strings.Join(written, "\n")
	return faults
}

var otherBlockers = []string{protocol.PreparedTransaction, protocol.FreeServer, protocol.TheStandby, protocol.ThePrimary}

// checkSessions also refuses an unknown blocker, since a fact about one would never come true.
func (c Claim) checkSessions(sessions []Session) (faults *Error) {
	for _, outcome := range c.Outcomes {
		for _, fact := range outcome {
			names := []string{fact.Session}
			if fact.Verb == "waits" && fact.Object != "" {
				names = append(names, strings.Split(fact.Object, ", ")...)
			}
			for _, name := range names {
				if name != Anyone && !slices.Contains(otherBlockers, name) && !hasSession(sessions, name) {
					faults = join(faults, errorAt(c.Line, "the scenario has no session %s; name one that has steps, or write anyone", name))
				}
			}
		}
	}
	return faults
}

var otherwiseLine = regexp.MustCompile(`(?m)^[ \t]*--[ \t]*Otherwise:`)

// claimWords divides the comment that a claim starts with.
func claimWords(body string) (text, otherwise string) {
	whole := leadingComment(body)
	at := otherwiseLine.FindStringIndex(body)
	if at == nil {
		return whole, ""
	}
	text = leadingComment(body[:at[0]])
	if text == whole {
		// The line is further down, in the query.
		return whole, ""
	}
	return text, leadingComment("--" + body[at[1]:])
}

func leadingComment(body string) (text string) {
	for line := range strings.Lines(body) {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "--")
		if !isComment {
			break
		}
		text = strings.TrimSpace(text + " " + strings.TrimSpace(comment))
	}
	return text
}
