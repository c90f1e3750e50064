package record

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lockstep/server/check/isolation"
	"lockstep/server/engine/run"
	"lockstep/server/format/script"
	"lockstep/server/postgres/proxy"
)

// Findings are the recording's mistakes, each as a sentence.
func (r *Recording) Findings() (findings []string) {
	for _, mistake := range r.Mistakes {
		advice := "A session lock belongs to the connection that took it, so take and release it on the same one."
		if mistake.IsLeft {
			advice = "Only the closing of its connection freed it, and a pool would have kept that open."
		}
		findings = append(findings, mistake.String()+". "+advice)
	}
	return findings
}

// Write gives the recording as a file. The error is a *verify.Failure if the file does not verify,
// or goes otherwise than the program did. The text is then as good as it could be made.
func (j Job) Write(ctx context.Context, recording *Recording, title string) (string, error) {
	draft := recording.Draft
	paragraphs := recording.Findings()
	if recording.Failure != "" {
		paragraphs = append(paragraphs, "The program "+recording.Failure+".")
	}
	if recording.Cutoff != "" {
		paragraphs = append(paragraphs, recording.Cutoff)
	}
	if folded := foldChatter(draft); folded == 1 {
		paragraphs = append(paragraphs, "One statement that the driver sent for itself is left out.")
	} else if folded > 1 {
		paragraphs = append(paragraphs, fmt.Sprintf("%d statements that the driver sent for itself are left out.", folded))
	}
	head := "# " + isolation.AsProse(title) + "\n\n"
	for _, paragraph := range paragraphs {
		head += isolation.AsProse(paragraph) + "\n\n"
	}
	if len(draft.Notes) > 0 {
		head += strings.Join(draft.Notes, " ") + "\n\n"
	}
	if len(j.Scenario.Setup) > 0 {
		head += j.Scenario.SetupBlock() + "\n"
	}
	return j.Verifier.Copy(ctx, head, draft)
}

// foldChatter leaves a draft that has nothing else as it is.
func foldChatter(draft *run.Draft) (count int) {
	isFolded := make([]bool, len(draft.Steps))
	// opened has the steps at which each session began a transaction or a savepoint that has held only chatter so far.
	opened := map[string][]int{}
	for i, step := range draft.Steps {
		words, begins := script.WordsOf(step.Text).Outer(), opened[step.Session]
		last := len(begins) - 1
		switch {
		case step.IsEventful():
			delete(opened, step.Session)
		case isChatter(step.Text, words):
			isFolded[i] = true
		case words.Are("begin ;", "savepoint * ;"):
			opened[step.Session] = append(begins, i)
		case last >= 0 && closes(step.Text, draft.Steps[begins[last]].Text) && slices.Contains(isFolded[begins[last]:i], true):
			isFolded[begins[last]], isFolded[i] = true, true
			opened[step.Session] = begins[:last]
		default:
			delete(opened, step.Session)
		}
	}
	if !slices.Contains(isFolded, false) {
		return 0
	}
	return draft.LeaveOut(func(i int) bool { return isFolded[i] })
}

// closes reports whether a statement ends just what a BEGIN or a SAVEPOINT began.
func closes(sql, begin string) bool {
	if name, isSavepoint := strings.CutPrefix(begin, "SAVEPOINT "); isSavepoint {
		return sql == "RELEASE "+name
	}
	return script.WordsOf(begin).Are("begin ;") && script.WordsOf(sql).Are("commit ;", "rollback ;")
}

// isChatter reports whether a statement only asks about the server or its types, or sets what is so already.
func isChatter(sql string, words script.Words) bool {
	if name, _ := proxy.HarmlessSet(sql); name != "" || words.Mention("; *") {
		return name != ""
	}
	return words.Are(questions...) || words.StartWith("select", "with") && readsOnlyTypes(words)
}

var questions = []string{
	"select version ( ) ;", "select pg_catalog . version ( ) ;", "select current_schema ( ) ;", "select current_schema ;",
	"show server_version* ;", "show standard_conforming_strings ;", "show max_identifier_length ;", "show search_path ;",
	"show transaction isolation level ;", "show transaction_read_only ;", "show time zone ;", "deallocate all ;",
}

// readsOnlyTypes finds a query of the catalogs that describe types and partitions, which names no table of the user's.
func readsOnlyTypes(words script.Words) bool {
	if !words.Mention("pg_type", "pg_partitioned_table") || words.Mention("pg_advisory*", "pg_try_advisory*", "into", "update", "delete") {
		return false
	}
	for i := range words {
		if words[i:].StartWith("from", "join") && !words[i+1:].StartWith("pg_*", "(", "lateral", "generate_series", "unnest") {
			return false
		}
	}
	return true
}
