package room

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"lockstep/server/protocol"
)

// NoteCheck records how a check of the room's challenge ended. One that was stopped says nothing of its worker.
func (r *Room) NoteCheck(v Visitor, subject protocol.Subject, check protocol.Check) error {
	check.Worker = strings.ToValidUTF8(check.Worker[:min(len(check.Worker), maxTypedBytes)], "")
	keep := func(latest **protocol.Check) {
		if *latest == nil || check.Verdict != protocol.CheckStopped {
			*latest = &check
		}
	}
	return r.note(func() {
		if v.member == nil {
			if subject == r.subject() {
				keep(&r.Runs[r.Stage].Check)
			}
			return
		}
		result := v.member.beginResult(subject)
		keep(&result.Check)
		if check.Verdict != protocol.CheckStopped {
			result.Checks++
		}
		result.Passed, v.member.activeAt = result.Passed || check.Verdict == protocol.CheckPassed, time.Now()
	})
}

// checkOf is the latest check by whoever has the run, or nil. A fork's is its owner's, and not the trainer's.
func (r *Room) checkOf(run string, owners []*member) *protocol.Check {
	if run == r.Stage {
		return r.Runs[run].Check
	}
	if len(owners) == 1 && owners[0].resultOf(r.subject()) != nil {
		return owners[0].resultOf(r.subject()).Check
	}
	return nil
}

// CurrentSubject is the scenario that the room is at.
func (r *Room) CurrentSubject() protocol.Subject {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.subject()
}

// noteProgress leaves out a fork, whose steps were the trainer's, a challenge, which is judged by its checks,
// and the steps of a replay, which were only watched.
func (r *Room) noteProgress(run string, moved protocol.Moved) {
	subject := r.Runs[run].Subject
	lesson := r.materialOf(subject).scenario
	for _, m := range r.membersOf(run) {
		m.activeAt = time.Now()
		if r.Mode == follow || len(lesson.Steps) == 0 || lesson.Challenge != nil {
			continue
		}
		result := m.beginResult(subject)
		if step := moved.Move.Step; step != nil && !moved.IsReplayed && !slices.Contains(result.Ran, *step) {
			result.Ran = append(result.Ran, *step)
		}
		result.Steps = len(lesson.Steps)
		result.Done = min(max(result.Done, len(result.Ran)), result.Steps)
	}
}

// WriteCSV writes a row for each member's vote, lesson and challenge, after one that says that they were there.
func (r *Room) WriteCSV(out io.Writer) error {
	// Excel reads UTF-8 only after a byte order mark.
	if _, err := io.WriteString(out, "\ufeff"); err != nil {
		return err
	}
	rows := r.resultRows()
	for _, row := range rows {
		for i, cell := range row {
			row[i] = asText(cell)
		}
	}
	writer := csv.NewWriter(out)
	writer.UseCRLF = true
	return writer.WriteAll(rows)
}

func (r *Room) resultRows() [][]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	yesNo := map[bool]string{true: "yes", false: "no"}
	rows := [][]string{{"nickname", "kind", "scenario", "question", "vote", "success", "steps_done", "steps", "checks"}}
	for _, m := range r.Members {
		rows = append(rows, []string{m.Name, "joined", "", "", "", "", "", "", ""})
		for _, p := range r.Polls {
			if choice, hasVoted := p.Votes[m.ID]; hasVoted && p.Answer != nil {
				isRight := *p.Answer == choice
				rows = append(rows, []string{m.Name, "vote", p.String(), p.Question, p.Choices[choice], yesNo[isRight], "", "", ""})
			}
		}
		for _, result := range m.Results {
			if result.Checks > 0 {
				rows = append(rows, []string{m.Name, "challenge", result.String(), "", "", yesNo[result.Passed], "", "", strconv.Itoa(result.Checks)})
			} else if result.Steps > 0 {
				done, steps := strconv.Itoa(result.Done), strconv.Itoa(result.Steps)
				rows = append(rows, []string{m.Name, "lesson", result.String(), "", "", yesNo[done == steps], done, steps, ""})
			}
		}
	}
	return rows
}

// asText keeps a spreadsheet from reading a cell as a formula, also one that splits cells at semicolons.
func asText(cell string) string {
	parts := strings.Split(cell, ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, `" `), "=+-@\t\r＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
