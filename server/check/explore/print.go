package explore

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"lockstep/server/protocol"
)

const (
	shownOutcomes = 12
	shownRows     = 6
)

var cutoffs = map[protocol.Cutoff]string{
	protocol.OutOfOrders: "the budget ran out", protocol.OutOfTime: "the time ran out", byProgram: "a program cannot be relied on",
}

// placeIn is the file alone for what has no line in it.
func placeIn(path string, line int) string {
	if line == 0 {
		return path
	}
	return fmt.Sprint(path, ":", line)
}

// Print writes the report as Markdown. Its examples are scenarios, so the whole of it verifies.
func (r *Report) Print(out io.Writer, path string) {
	extent := "every one"
	if !r.Complete {
		extent = "incomplete: " + cmp.Or(cutoffs[r.EndedBy], r.hang, "it was stopped")
		if r.EndedBy == protocol.OutOfTime && r.hang != "" {
			extent += "; " + r.hang
		}
		if r.Switches != nil {
			extent += "; it ran " + r.reach()
		}
	} else if r.Reduced {
		extent = "every one that can differ"
	}
	if r.Isolation != "" {
		extent += ", at " + r.Isolation
	}
	fmt.Fprintf(out, "# %s: %s (%s), %d stuck\n\n", path, orders(r.Orders), extent, r.Stuck)
	for _, outcome := range r.Outcomes[:min(len(r.Outcomes), shownOutcomes)] {
		fmt.Fprintf(out, "- %s, such as %s\n", orders(outcome.Orders), strings.Join(outcome.Simplest, " "))
		for _, fact := range r.describe(outcome) {
			fmt.Fprintf(out, "  - %s\n", strings.Join(strings.Fields(fact), " "))
		}
	}
	if more := len(r.Outcomes) - shownOutcomes; more > 0 {
		fmt.Fprintf(out, "- and %d more outcomes, which --json lists\n", more)
	}
	for _, group := range r.Alike {
		fmt.Fprintf(out, "\n%s are alike, so each order also stands for those in which they change places.\n", strings.Join(group, ", "))
	}
	if r.Raced > 0 {
		fmt.Fprintf(out, "\nRaced: %s. One step woke several sessions and PostgreSQL picked who ran first, "+
			"so one outcome of each was tried.\n", orders(r.Raced))
	}
	if r.WholeStatements {
		fmt.Fprintf(out, "\nNote: %s.\n", wholeStepsOnly)
	}
	if len(r.Undivided) > 0 {
		fmt.Fprint(out, "\nNot divided, so real clients may reach other outcomes:\n\n")
	}
	for _, note := range r.Undivided {
		fmt.Fprintf(out, "- %s: %s\n", cite(note.Line, note.Statement), note.Reason)
	}
	if wrong := r.WrongSQL; wrong != nil {
		fmt.Fprintf(out, "\n%s: %s\n", placeIn(path, wrong.Line), wrong.Message)
	}
	r.printPrograms(out)
	for _, claim := range r.Claims {
		fmt.Fprintf(out, "\n%s: %s\n", placeIn(path, claim.Line), r.Verdict(claim))
		if claim.Reason != nil {
			fmt.Fprintf(out, "\n%s\n", claim.Reason.Text)
		}
		if claim.Example != "" {
			fmt.Fprintf(out, "\n%s", claim.Example)
		}
	}
}

func (r *Report) printPrograms(out io.Writer) {
	for _, note := range r.Notes {
		fmt.Fprintf(out, "\nNote: %s\n", note)
	}
	// A claim that is not proved gives the fault as its reason.
	if r.Fault != "" && !slices.ContainsFunc(r.Claims, func(claim *ClaimReport) bool { return claim.Status == protocol.Unproved }) {
		fmt.Fprintf(out, "\nNote: %s.\n", r.Fault)
	}
}

func (r *Report) describe(outcome *Outcome) (facts []string) {
	if outcome.Stuck {
		facts = append(facts, "stuck: a session waits, and nobody has a turn")
	}
	if outcome.IsVoid {
		facts = append(facts, "a program failed, so no claim is judged")
	}
	for i, claim := range r.Claims {
		if !outcome.Stuck && !outcome.IsVoid {
			facts = append(facts, fmt.Sprintf("%t: %s", outcome.Claims[i], cmp.Or(claim.Text, fmt.Sprintf("the claim on line %d", claim.Line))))
		}
	}
	for _, failure := range outcome.Errors {
		facts = append(facts, fmt.Sprintf("%s gets %s: %s", failure.Session, cmp.Or(failure.Code, "an error"), failure.Message))
	}
	for _, table := range outcome.Tables {
		facts = append(facts, fmt.Sprintf("table %s: %s", table.Name, describeRows(table)))
	}
	if outcome.IsMixed {
		facts = append(facts, "various errors and rows")
	}
	if outcome.Raced > 0 {
		facts = append(facts, "raced: "+orders(outcome.Raced))
	}
	return facts
}

func describeRows(table protocol.Table) string {
	var rows []string
	for _, row := range table.Rows[:min(len(table.Rows), shownRows)] {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = *cmp.Or(cell, new("NULL"))
		}
		rows = append(rows, "("+strings.Join(cells, ", ")+")")
	}
	if more := len(table.Rows) + table.Omitted - len(rows); more > 0 {
		rows = append(rows, fmt.Sprintf("and %d more", more))
	}
	if table.Digest != "" {
		rows = append(rows, "[digest "+table.Digest+"]")
	}
	return cmp.Or(table.Stale, strings.Join(rows, " "), "no rows")
}

// PrintLevels compares searches of one scenario at several isolation levels.
func PrintLevels(out io.Writer, path string, reports []*Report) error {
	fmt.Fprintf(out, "# %s\n\n", path)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "Level\tOrders\tStuck\tRaced\tWith an error")
	for _, claim := range slices.MaxFunc(reports, func(a, b *Report) int { return len(a.Claims) - len(b.Claims) }).Claims {
		if claim.Line == 0 {
			fmt.Fprint(table, "\t", claim.Text)
		} else {
			fmt.Fprintf(table, "\t%s, line %d", claim.Kind, claim.Line)
		}
	}
	for _, r := range reports {
		count, failing := strconv.Itoa(r.Orders), 0
		if !r.Complete {
			count += " (incomplete)"
		}
		for _, outcome := range r.Outcomes {
			failing += outcome.Orders * min(len(outcome.Errors), 1)
		}
		fmt.Fprintf(table, "\n%s\t%s\t%d\t%d\t%d", r.Isolation, count, r.Stuck, r.Raced, failing)
		for _, claim := range r.Claims {
			status := map[protocol.ClaimStatus]string{protocol.Holds: "holds", protocol.Unchecked: "not checked"}[claim.Status]
			if claim.Status == protocol.Unproved && r.Fault != "" {
				status = "not proved"
			}
			fmt.Fprintf(table, "\t%s (true in %d)", cmp.Or(status, "does not hold"), claim.TrueIn)
		}
	}
	fmt.Fprintln(table)
	err := table.Flush()
	for _, r := range reports {
		for _, caveat := range []string{Caveat(r.Coverage), r.Fault, r.hang} {
			if caveat != "" {
				fmt.Fprintf(out, "\nAt %s, %s.\n", r.Isolation, caveat)
			}
		}
	}
	return err
}
