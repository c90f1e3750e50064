package script

import "strings"

// nesting is what keeps a semicolon from ending a statement.
type nesting struct {
	lastWord    string
	parentheses int
	// blocks counts BEGIN ATOMIC and, inside it, CASE: both close with END.
	blocks int
}

func (n *nesting) isTopLevel() bool { return n.parentheses == 0 && n.blocks == 0 }

// follow takes the next token that is no space and no comment.
func (n *nesting) follow(text string, kind tokenKind) {
	keyword := ""
	if kind == word && n.parentheses == 0 && n.lastWord != "as" && n.lastWord != "." {
		keyword = strings.ToLower(text)
	}
	switch {
	case text == "(":
		n.parentheses++
	case text == ")" && n.parentheses > 0:
		n.parentheses--
	case text == ".":
		keyword = text
	case keyword == "atomic" && n.lastWord == "begin", keyword == "case" && n.blocks > 0:
		n.blocks++
	case keyword == "end" && n.blocks > 0:
		n.blocks--
	}
	n.lastWord = keyword
}
