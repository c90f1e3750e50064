package scenario

import (
	"regexp"
	"slices"
	"strings"
)

type blockKind int

const (
	notOurs blockKind = iota
	stepsBlock
	setupBlock
	alwaysBlock
	sometimesBlock
	neverBlock
	variantBlock
	starterBlock
	solutionBlock
	workerBlock
	// unreadableBlock stands for one whose fault has been reported.
	unreadableBlock
)

var blockKinds = map[string]blockKind{
	"": stepsBlock, "setup": setupBlock, Always: alwaysBlock, Sometimes: sometimesBlock, Never: neverBlock,
	"starter": starterBlock, "solution": solutionBlock, "variant": variantBlock, "worker": workerBlock,
}

var (
	// languages may stand beside lockstep. The last four are MyST's directives for code.
	languages = []string{"sql", "pgsql", "plpgsql", "psql", "postgres", "postgresql", "code", "code-block", "code-cell", "sourcecode"}
	// displayFlags are the attributes that generators write as a bare word.
	displayFlags = []string{
		"showlinenumbers", "line-numbers", "no-line-numbers", "linenos", "linenums", "numberlines", "lines",
		"wrap", "nowrap", "copy", "nocopy", "no-copy", "expandable", "ignore", "noplayground",
	}
	// attribute is a generator's own: key=value, a "title", a [title], a /highlight/ or an #id.
	attribute = regexp.MustCompile(`([\w-]+)\s*=\s*("[^"]*"|'[^']*'|\[[^\]]*\]|\{[^}]*\}|[^\s,}]*)|` +
		`"[^"]*"|'[^']*'|\[[^\]]*\]|\B/[^/]+/|#[\w-]+`)
	infoWord   = regexp.MustCompile(`[^\s\x{a0},:{}]+`)
	lineRange  = regexp.MustCompile(`^[\d-]+$`)
	joinedName = regexp.MustCompile(`^(?:lockstep_|(?:\w*sql|language)[-_.+]lockstep(?:$|-))`)
)

// infoWords gives the words of an info string in lower case, less its attributes. A class keeps its dot.
func infoWords(info string) []string {
	bare := attribute.ReplaceAllStringFunc(strings.ToLower(info), func(text string) string {
		pair := attribute.FindStringSubmatch(text)
		switch key, value := pair[1], strings.Trim(pair[2], `"'`); key {
		case "class":
			return " ." + strings.Join(strings.Fields(value), " .") + " "
		case "lockstep":
			return " lockstep " + strings.TrimSuffix(value, "true") + " "
		}
		return " "
	})
	return slices.DeleteFunc(infoWord.FindAllString(bare, -1), lineRange.MatchString)
}

func kindOf(info string, line int) (blockKind, *Error) {
	words := infoWords(info)
	at := slices.IndexFunc(words, func(word string) bool {
		word = strings.TrimPrefix(word, ".")
		return word == "lockstep" || strings.HasPrefix(word, "lockstep-") || joinedName.MatchString(word)
	})
	if at < 0 || HoldsMarkdown(info) {
		return notOurs, nil
	}
	name := strings.TrimPrefix(words[at], ".")
	language := strings.TrimPrefix(words[0], ".")
	if joinedName.MatchString(name) || at > 0 && !slices.Contains(languages, language) || slices.ContainsFunc(words[:at], isOurWord) {
		return notOurs, errorAt(line, "%q is not a lockstep info string; write sql lockstep", strings.TrimSpace(info))
	}
	rest := []string{strings.TrimLeft(strings.TrimPrefix(name, "lockstep"), "-")}
	for _, word := range words[at+1:] {
		if isOurWord(word) {
			rest = append(rest, strings.TrimLeft(word, ".-"))
		}
	}
	written := strings.TrimSpace(strings.Join(rest, " "))
	kind, known := blockKinds[written]
	if !known {
		return notOurs, errorAt(line, "unknown word %q after lockstep; write setup, worker, always, sometimes, never, "+
			"starter, solution or variant, or nothing for steps", written).at(written)
	}
	return kind, nil
}

// isOurWord reports whether a word has to be a kind of block. A class may be the site's own, unless it is close to one.
func isOurWord(word string) bool {
	name, isClass := strings.CutPrefix(word, ".")
	if !isClass {
		return !slices.Contains(languages, name) && !slices.Contains(displayFlags, name)
	}
	for kind := range blockKinds {
		if kind != "" && isTypoOf(name, kind) {
			return true
		}
	}
	return false
}

// IsSetup reports whether a fence with this info string holds a setup.
func IsSetup(info string) bool {
	kind, _ := kindOf(info, 0)
	return kind == setupBlock
}

// isTypoOf reports whether text is word, or is but for one letter or one swap of two.
func isTypoOf(text, word string) bool {
	for text != "" && word != "" && text[0] == word[0] {
		text, word = text[1:], word[1:]
	}
	for text != "" && word != "" && text[len(text)-1] == word[len(word)-1] {
		text, word = text[:len(text)-1], word[:len(word)-1]
	}
	isSwap := len(text) == 2 && len(word) == 2 && text[0] == word[1] && text[1] == word[0]
	return len(text) <= 1 && len(word) <= 1 || isSwap
}
