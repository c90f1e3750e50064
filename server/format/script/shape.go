package script

import "slices"

// Shape is what the text of one query tells about the ways to divide it.
type Shape struct {
	// CommitsAtEnd is true if, outside a transaction, its commit can be sent apart from it.
	CommitsAtEnd bool
	// CommitsItself is true for the others that do work: VACUUM, CONCURRENTLY, COPY, several statements in one.
	CommitsItself bool
	// IsLockingSelect is true for a query that locks rows and writes none.
	IsLockingSelect bool
	// LocksAsItReturns is true if it locks each of its rows as it is fetched, and there may be several.
	LocksAsItReturns bool
	// LocksUnseen is true if it may lock several rows with no place to stop between them.
	LocksUnseen bool
}

var lockingClauses = []string{"for update", "for no key update", "for share", "for key share"}

// LockRows reports whether the SQL has a locking clause.
func (w Words) LockRows() bool { return w.Mention(lockingClauses...) }

// ShapeOf reads a query whose variables have been filled in. hasParameters is true after \bind.
func ShapeOf(sql string, hasParameters bool) (shape Shape) {
	words := outerWords(sql)
	isOdd := words.Mention("; *") || !hasParameters && words.Mention("$")
	isDDL := words.StartWith("create", "alter", "drop", "truncate", "refresh", "reindex", "cluster")
	doesWork := isDDL ||
		words.StartWith("select", "values", "table", "with", "(", "insert", "update", "delete", "merge", "call", "do", "execute")
	shape.CommitsItself = words.Mention("; *") || words.StartWith("vacuum", "copy") ||
		isDDL && (words.Mention("concurrently") || words.StartWith("* database", "* tablespace", "* system", "cluster"))
	shape.CommitsAtEnd = doesWork && !isOdd && !shape.CommitsItself
	shape.IsLockingSelect = !isOdd && words.StartWith("select", "with", "(") && words.LockRows() && !words.Mention("into", "set", "delete")
	for _, clause := range clausesOfSeveralRows(words) {
		if clause == 0 && shape.IsLockingSelect {
			shape.LocksAsItReturns = true
		} else {
			shape.LocksUnseen = shape.LocksUnseen || words.StartWith("select", "with", "(", "insert", "update", "delete", "merge", "declare")
		}
	}
	return shape
}

// clausesOfSeveralRows gives the depth in parentheses of each query that has a locking clause and no LIMIT 1.
func clausesOfSeveralRows(words Words) (depths []int) {
	type query struct{ locks, hasOneRow bool }
	open := []query{{}}
	for i, word := range slices.Concat(words, Words{{Text: ")"}}) {
		depth := len(open) - 1
		switch {
		case depth < 0:
			return depths
		case word.Text == "(":
			open = append(open, query{})
		case word.Text == ")":
			if open[depth].locks && !open[depth].hasOneRow {
				depths = append(depths, depth)
			}
			open = open[:depth]
		case words[i:].StartWith(lockingClauses...):
			open[depth].locks = true
		case words[i:].StartWith("limit 1", "fetch first row", "fetch first 1"):
			open[depth].hasOneRow = true
		}
	}
	return depths
}

// outerWords leaves out what is quoted, which may look like any keyword or mark.
func outerWords(sql string) Words {
	words := wordsIn(sql, 0)
	for i, word := range words {
		if word.End-word.Start != len(word.Text) {
			words[i].Text = "'"
		}
	}
	return words
}

// NeedsBegin reports whether psql, with AUTOCOMMIT off and no transaction open, sends BEGIN before this SQL.
// It does not before SQL that controls a transaction, or that cannot run in one.
func NeedsBegin(sql string) bool {
	words := outerWords(sql)
	if words.StartWith("cluster") {
		return len(words) > 1 && isNameStart(words[1].Text[0])
	}
	return !words.StartWith("abort", "begin", "start", "commit", "end", "rollback", "prepare transaction", "vacuum", "discard all",
		"create database", "create tablespace", "create index concurrently", "create unique index concurrently", "alter system",
		"drop database", "drop tablespace", "drop system", "drop index concurrently",
		"reindex database", "reindex system", "reindex tablespace", "reindex index concurrently", "reindex table concurrently")
}
