package course

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
)

// maxWordBytes is more than any name in PostgreSQL has. A longer word is neither stemmed nor taken apart.
const maxWordBytes = 80

// wordPattern takes a name_like_this for one word.
var wordPattern = regexp.MustCompile(`[\pL\pN]+(?:_+[\pL\pN]+)*`)

func wordsOf(folded string) []string { return wordPattern.FindAllString(folded, -1) }

func piecesOf(name string) []string {
	return strings.FieldsFunc(name, func(c rune) bool { return c == '_' })
}

// fold lowers the case, and keeps every character at its offset.
func fold(s string) string {
	return strings.Map(func(c rune) rune {
		if lower := unicode.ToLower(c); utf8.RuneLen(lower) == utf8.RuneLen(c) {
			return lower
		}
		return c
	}, strings.ToValidUTF8(s, "?"))
}

// stem is what the forms of an English word have in common. Names and codes have only one form.
func stem(word string) string {
	if len(word) > maxWordBytes || strings.ContainsFunc(word, func(c rune) bool { return c < 'a' || c > 'z' }) {
		return word
	}
	return english.Stem(word, false)
}

var (
	// moreFillers are the halves of contractions, and words that any question here could have.
	moreFillers = strings.Fields(`aren cannot cant could couldn didn didnt doesn doesnt dont isn isnt ll re ve wasn won wont would
		always get gets getting got keeps please postgres postgresql still use using versus vs without`)
	// notFillers are stop words elsewhere, and a subject here.
	notFillers = strings.Fields("down once")
)

// isFiller is true of the words of a question that its answer need not have.
func isFiller(word string) bool {
	return english.IsStopWord(word) && !slices.Contains(notFillers, word) || slices.Contains(moreFillers, word) || len(word) == 1
}

func isNumber(word string) bool { return strings.TrimFunc(word, unicode.IsDigit) == "" }

// synonyms are words that people use for one thing. Each stands for all its forms, but a participle is found only as
// it is written here: "stuck" should find "blocked", and not "transaction block".
var synonyms = []string{
	"hang hung stuck blocked blocking frozen freeze stall unresponsive",
	"blocked wait",
	"twice duplicate double dupe",
	"duplicate dedupe deduplicate",
	"cron crontab schedule periodic",
	"pooler pgbouncer pgpool pgcat supavisor",
	"pool hikari hikaricp pgxpool",
	"release unlock freed",
	"kill terminate",
	"crash died dies",
	"migration ddl flyway liquibase alembic",
	"job task",
	"charge payment billed",
	"message email notification",
	"broker kafka rabbitmq sqs",
	"gap hole",
	"stock inventory",
	"oversell oversold",
	"grow bloat",
	"stale outdated",
	"overwrite overwritten clobber",
	"find detect identify",
	"prevent avoid",
	"database db",
	"transaction tx txn",
	"run ran execute",
	"hold held",
	"lose lost",
}

func isParticiple(word string) bool {
	return strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing")
}

// synonymsByStem gives each word's groups, joined. The word itself is among them.
var synonymsByStem = func() map[string][]string {
	byStem := map[string][]string{}
	for _, group := range synonyms {
		words := strings.Fields(group)
		for _, word := range words {
			byStem[stem(word)] = append(byStem[stem(word)], words...)
		}
	}
	return byStem
}()
