package run

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/postgres/sandbox"
	"lockstep/server/postgres/wire"
)

// SuperuserAdvice follows an error that a superuser would not get.
const SuperuserAdvice = "if you trust this file, run verify, explore or export with --superuser"

// PassedOver has a line for each kind of thing that the setup did not run.
func (r *Run) PassedOver() []string {
	return append(r.Scenario.PassedOver.Lines(), r.side.passedOver.Lines()...)
}

func (r *Run) setUp(ctx context.Context) error {
	setup := r.Scenario.Setup
	r.side.passedOver, r.side.transaction = nil, 'I'
	dump := &restore{run: r}
	for i, query := range setup {
		words := script.WordsOf(query.SQL)
		r.timeouts.note(everySession, words)
		var err error
		if query.IsDumped {
			err = dump.send(ctx, query, words)
		} else {
			_, err = r.send(ctx, query)
		}
		if err == nil && query.IsDumped && i+1 < len(setup) && !setup[i+1].IsDumped {
			err = dump.end(ctx)
		}
		if err != nil {
			return dump.fault(query, err)
		}
	}
	if len(setup) == 0 {
		return nil
	}
	if r.side.transaction != 'I' {
		return setup[len(setup)-1].Fault(0, "setup ends inside a transaction, so its work would be lost; add COMMIT;")
	}
	if slices.ContainsFunc(setup, scenario.Query.AltersDatabase) {
		r.side.quit(ctx)
	}
	r.EndQueries(ctx)
	return nil
}

// fault is for any statement of the setup, since one that was written by hand may miss what a dump passed over.
func (d *restore) fault(query scenario.Query, err error) *scenario.Error {
	message := "setup failed: " + err.Error()
	if d.run.box.Limits.AreSet() {
		message = "setup failed: " + sandbox.ForVisitor(err)
	}
	refusal, isRefusal := errors.AsType[*wire.Error](err)
	if !isRefusal {
		return query.Fault(0, message)
	}
	if advice := d.advice(query, refusal); advice != "" {
		message += "; " + advice
	}
	fault := query.Fault(linesDown(query, refusal), message)
	fault.Code = refusal.Code
	return fault
}

func (d *restore) advice(query scenario.Query, refusal *wire.Error) string {
	couldBeSuperuser := d.run.Pool.CouldBeSuperuser()
	switch {
	case refusal.Code == insufficientPrivilege && couldBeSuperuser:
		return SuperuserAdvice
	case query.Rows != nil && strings.HasPrefix(refusal.Code, "22") && looksUntabbed(query):
		return "the rows have no tab between their values, so an editor may have turned tabs into spaces"
	case !isUndefined(refusal.Code), strings.HasPrefix(refusal.Message, "role "):
		return ""
	case query.IsDumped && (refusal.Code == undefinedTable || refusal.Code == undefinedSchema) && !strings.Contains(query.SQL, "."):
		return "a dump empties search_path, so name the schema, or put RESET search_path; before your own statements"
	}
	var causes []string
	if len(d.forbidden) > 0 {
		causes = append(causes, "it may need an extension that only a superuser can create ("+strings.Join(d.forbidden, ", ")+")")
		if couldBeSuperuser {
			causes = append(causes, SuperuserAdvice)
		}
	}
	if len(d.absent) > 0 {
		causes = append(causes, "it may need an extension that is not installed here ("+strings.Join(d.absent, ", ")+")")
	}
	return strings.Join(causes, "; ")
}

func looksUntabbed(query scenario.Query) bool {
	words := script.WordsOf(query.SQL)
	return !strings.Contains(query.Rows.Text, "\t") && strings.Contains(query.Rows.Text, " ") &&
		words.Mention(",") && !words.Mention("csv", "delimiter")
}

var copiedLine = regexp.MustCompile(`(?m)^COPY [^,]*, \pL+ (\d+)`)

// linesDown is how far below the statement's first line the error lies: at its row, or in an included file at its word.
func linesDown(query scenario.Query, refusal *wire.Error) int {
	if row := copiedLine.FindStringSubmatch(refusal.Context); row != nil && query.Rows != nil {
		number, _ := strconv.Atoi(row[1])
		return strings.Count(query.SQL, "\n") + min(number, strings.Count(query.Rows.Text, "\n"))
	}
	if text := []rune(query.SQL); query.File != "" && refusal.Position > 0 && refusal.Position <= len(text) {
		return strings.Count(string(text[:refusal.Position-1]), "\n")
	}
	return 0
}
