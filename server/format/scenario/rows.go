package scenario

import (
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"unicode"

	"lockstep/server/format/script"
)

// Rows are the lines between a COPY ... FROM stdin and its \.
type Rows struct {
	// Text ends with a line end, unless it is empty.
	Text string
	// words stand for the rows where SQL is searched for a word, as the values of an INSERT would be.
	// The text itself will not do: an apostrophe in one row would hide the next.
	words string
}

func copiesFromInput(sql string) bool {
	if !strings.EqualFold(sql[:min(len(sql), 4)], "copy") {
		return false
	}
	words := script.WordsOf(sql)
	return !words.StartWith("copy (") && words.Mention("from stdin")
}

var endOfRows = regexp.MustCompile(`(?m)^\\\.[ \t]*$`)

// takeRows is given the text from the end of the statement's line, and says how much of it is used.
func (q *Query) takeRows(text string) (length int, err error) {
	end := endOfRows.FindStringIndex(text)
	if end == nil || text[0] != '\n' {
		return 0, errors.New(`the rows of this COPY never end; start them on the next line, and put a line of \. after them`)
	}
	rows := text[1:end[0]]
	q.Rows = &Rows{Text: rows, words: distinctWords(rows)}
	return end[1], nil
}

// distinctWords ends with a checksum, so that other rows give another text.
func distinctWords(text string) string {
	var out strings.Builder
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !seen[word] {
			seen[word] = true
			out.WriteString(" '" + word + "'")
		}
	}
	return fmt.Sprintf("\n%s -- %x", &out, crc32.ChecksumIEEE([]byte(text)))
}
