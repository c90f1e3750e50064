package explore

import (
	"slices"
	"strings"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
)

// plainSQL is all that a scenario's sessions and claims can send, if its text alone tells what that does to which table.
// Locks show only whole tables. This lets a search go by rows, and by what can be told of their order on disk.
type plainSQL struct {
	steps, claims []script.Words
	// skeletons are those of the steps. A statement with another has had more than a value put into it.
	skeletons map[string]bool
	// hidesResults is true if no claim and no variable can tell what a query returned, unless \gset takes it.
	hidesResults bool
	// showsLevels is true if only BEGIN and SET TRANSACTION choose an isolation level.
	showsLevels bool
}

// plainSQLOf is nil if a statement may do more than it says.
func plainSQLOf(s *scenario.Scenario) *plainSQL {
	all := &plainSQL{skeletons: map[string]bool{implicitBegin: true}, hidesResults: true}
	var text script.Words
	for _, sql := range s.SQL() {
		text = append(text, script.WordsOf(sql)...)
	}
	if text.Mention("view", "partition", "inherit*", "schema", "search_path", "public .", "only",
		"domain", "operator", "collation", "extension") {
		return nil
	}
	// A savepoint gives a transaction several ids, and lets it live on after an error.
	if text.Mention(strings.ToLower(script.OnErrorRollback)) {
		return nil
	}
	for _, step := range s.Steps {
		for _, action := range step.Actions {
			outline := script.OutlineOf(script.Variables{"me": step.Session}.Fill(action.SQL))
			switch {
			case action.Verb == script.Set && isSQLFragment(action.Args, text), action.Verb == script.Connect:
				return nil
			case action.Verb == script.Execute, action.IsInBranch:
				return nil
			case !action.Sends():
			case !isPlainStatement(outline) || outline.Mention("table"):
				return nil
			default:
				all.steps, all.skeletons[outline.Skeleton()] = append(all.steps, outline), true
			}
		}
	}
	for _, claim := range s.Claims {
		if outline := script.OutlineOf(claim.SQL); claim.Outcomes == nil {
			if !isPlainStatement(outline) || outline.Mention("table") && outline.Mention("limit", "fetch", "offset", "for") {
				return nil
			}
			all.claims = append(all.claims, outline)
		}
	}
	all.hidesResults = !text.Mention("row_count")
	for _, fact := range slices.Concat(outcomesOf(s)...) {
		if fact.Verb == "gets" {
			if all.hidesResults = false; strings.Contains(fact.Object, ";") {
				return nil // it lists several rows, in their order
			}
		}
	}
	all.showsLevels = !text.Mention("transaction_isolation", "default_transaction_isolation", "characteristics", "set_config")
	return all
}

// isSQLFragment reports whether \set gives a variable some text that is then used without quotes.
func isSQLFragment(args string, text script.Words) bool {
	words := script.OutlineOf(args)
	isNumber := len(words) == 2 && strings.Trim(args[words[1].Start:words[1].End], "0123456789") == ""
	if len(words) < 2 || isNumber || words[1:].Are("true", "false", "on", "off") {
		return false
	}
	for i := range text {
		if text[i:].StartWith(": "+words[0].Text) && text[i+1].End-text[i+1].Start == len(text[i+1].Text) {
			return true
		}
	}
	return false
}

func isPlainStatement(outline script.Words) bool {
	if outline.Mention(`"*`, ";", "savepoint", "rollback to", "prepare*", "merge", "current of") {
		return false
	}
	return outline.StartWith("begin", "start", "set", "commit", "end", "rollback", "abort", "with", "insert", "update", "delete") ||
		outline.StartWith("select") && !outline.Mention("into")
}

// blindCalls are the words that may stand before a parenthesis in SQL that cannot tell in which order rows come.
var blindCalls = strings.Fields(`count sum avg min max bool_and bool_or every coalesce nullif greatest least abs now clock_timestamp
	statement_timestamp exists in any all not and or values filter as materialized using where select from join conflict set when then
	else by having union except intersect returning distinct`)

// callsOnlyBlind also lets a table's name stand before its columns, and "on" before a join's condition.
func callsOnlyBlind(outline script.Words) bool {
	for i := 1; i < len(outline); i++ {
		name := outline[i-1].Text
		isName := name[0] >= 'a' && name[0] <= 'z' || name[0] == '_' || name[0] >= 0x80
		isListOfColumns := i > 1 && outline[i-2].Text == "into"
		if outline[i].Text == "(" && isName && !isListOfColumns && name != "on" && !slices.Contains(blindCalls, name) {
			return false
		}
	}
	return !outline.Mention("distinct on", "array", "tablesample", "lateral")
}

// mayFail reports whether SQL could raise an error on one value and not on another, overflow aside.
func mayFail(outline script.Words) bool {
	return !callsOnlyBlind(outline) || outline.Mention("/", "%", "::", "|", "^", "~", "similar")
}

// isUnusedRead reports whether a statement only returns rows, so that it has no effect if nobody takes them.
func isUnusedRead(outline script.Words) bool {
	return outline.StartWith("select") && outline.Count("select") == 1 && !outline.LockRows() && !mayFail(outline) &&
		!outline.Mention("+", "-", "limit", "offset", "fetch")
}

func (all *plainSQL) mention(phrases ...string) bool {
	return slices.ContainsFunc(all.steps, func(outline script.Words) bool { return outline.Mention(phrases...) })
}

// assigns reports whether some step may give a row of the table a new value in this column.
func (all *plainSQL) assigns(table, column string) bool {
	return slices.ContainsFunc(all.steps, func(outline script.Words) bool {
		return outline.Mention(table) && slices.ContainsFunc(outline.Queries(), func(query script.Words) bool {
			return slices.ContainsFunc(query.After("set", "where", "returning").Split(","), func(item script.Words) bool {
				return item.StartWith(column, "(")
			})
		})
	})
}
