package explore

import (
	"fmt"
	"slices"
	"strings"

	"lockstep/server/engine/psql"
	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/format/transcript"
	"lockstep/server/protocol"
)

// noteWrongSQL keeps an order's first error of class 42: a typo, or a missing right.
// After an earlier error a variable may be unset, and the syntax error at its colon is only a consequence.
func (p *player) noteWrongSQL(failure protocol.Error) {
	at := p.sessions[failure.Session]
	isConsequence := at.hasFailed && failure.Code == "42601" && strings.HasSuffix(failure.Message, `":"`)
	at.hasFailed = true
	if p.order.wrong == nil && strings.HasPrefix(failure.Code, "42") && !isConsequence && !expects(p.scenario, failure) {
		message := fmt.Sprintf("%s fails with %s: %s", at.step.Headline(), failure.Code, failure.Message)
		if p.run.Lane(failure.Session).LacksParameters(failure) {
			message += "; " + psql.BindAdvice
		}
		p.order.wrong = &protocol.WrongSQL{Line: at.step.Line, Message: message}
	}
}

// noteJoinedStatements holds a challenge's worker to one statement at a time, also where its text does not show them.
// No other session gets a turn inside one query, so a race between them would pass.
func (p *player) noteJoinedStatements(step scenario.Step, sql string) {
	if !p.scenario.HasWorker || !step.IsUnwritten || p.order.wrong != nil || !strings.Contains(strings.TrimSuffix(sql, ";"), ";") {
		return
	}
	if joined, _ := script.SplitStatements(sql); len(joined) > 1 {
		message := step.Headline() + " sends several statements as one query; a worker sends them one at a time"
		p.order.wrong = &protocol.WrongSQL{Line: step.Line, Message: message}
	}
}

// expects reports whether the file shows this error under any step, or claims that it sometimes happens.
func expects(s *scenario.Scenario, failure protocol.Error) bool {
	isClaimed := func(fact scenario.Fact) bool {
		return fact.Object == failure.Code && transcript.Happened(fact, []protocol.Frame{failure})
	}
	return slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return transcript.ShowsError(step.Expected, failure) }) ||
		slices.ContainsFunc(s.Claims, func(claim scenario.Claim) bool {
			return claim.Kind == scenario.Sometimes && slices.ContainsFunc(slices.Concat(claim.Outcomes...), isClaimed)
		})
}
