package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/protocol"
)

// markers has the words that people write for each marker, its own first.
var markers = []struct {
	form  string
	verbs []string
}{
	{"-- %s waits for %s", []string{"waits", "wait", "waiting", "waited", "blocks", "blocked", "hangs"}},
	{"-- %s resumes", []string{"resumes", "resume", "resumed", "resuming", "unblocks", "unblocked", "wakes"}},
	{"-- %s keeps running", []string{"keeps running", "keep running", "kept running", "running"}},
	{"-- %s pauses: PLACE", []string{"pauses", "pause", "paused"}},
	{"-- %s uses server connection N", []string{"uses server connection", "use server connection", "used server connection"}},
	{"-- skipped", []string{"skipped", "skip", "skips"}},
	{"-- not sent: the connection was lost", []string{"not sent"}},
}

var (
	commentWord = regexp.MustCompile(`\w+`)
	shortName   = regexp.MustCompile(`^[b-z]\d*$`)
	fillers     = []string{"is", "was", "now", "still", "then", "gets", "session"}
	// afterVerb may follow a verb that has no session before it, where "wait until it ends" is a comment.
	afterVerb    = []string{"for", "on", "by", "here"}
	outputInside = regexp.MustCompile(`^(?:(?:ERROR|FATAL|WARNING):|(?:INSERT \d+|UPDATE|DELETE|MERGE) \d+$|\(\d+ rows?\)$)`)
	// ordinaryWord is unlike the name of a session that the file once had, such as C or T2.
	ordinaryWord = regexp.MustCompile(`^\pL{3,}$|^an? `)
	ourBlockers  = []string{protocol.PreparedTransaction, protocol.SerializableTransaction, protocol.FreeServer, "another connection"}
)

// nearMiss says what is wrong with a comment that reads as an expectation, or a marker that reads as a comment.
// The first would be checked by nobody, and --update would remove the second.
func (s *Scenario) nearMiss(line ExpectedLine) string {
	if line.Role == Marker && !s.namesStranger(line.Text) {
		return ""
	}
	text := strings.Trim(line.Text, "-/* \t")
	if outputInside.MatchString(text) {
		return "this comment reads as output, and nothing would check it; remove the --, or start the comment with other words"
	}
	words := commentWord.FindAllString(strings.ToLower(text), 8)
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(fillers, word) && s.sessionLike(word) == "" })
	subject := ""
	if len(words) > 0 {
		subject = cmp.Or(s.sessionLike(words[0]), strings.ToUpper(shortName.FindString(words[0])))
	}
	if subject != "" || line.Role == Marker {
		words = words[min(len(words), 1):]
	}
	for _, marker := range markers {
		rest, found := cutVerb(words, marker.verbs, subject != "")
		if !found || subject == "" && line.Role != Marker && !s.completesMarker(rest, marker.form) {
			continue
		}
		const format = "this is close to the line %q; write it in that form to have it checked, or start the comment with other words"
		return fmt.Sprintf(format, s.example(marker.form, subject))
	}
	return ""
}

// cutVerb gives the words after one of the verbs, if they start with one.
func cutVerb(words, verbs []string, allowsTypo bool) (rest []string, found bool) {
	for i, verb := range verbs {
		count := 1 + strings.Count(verb, " ")
		if len(words) < count {
			continue
		}
		written := strings.Join(words[:count], " ")
		if written == verb || i == 0 && (allowsTypo || len(words) == count) && written != "wants" && isTypoOf(written, verb) {
			return words[count:], true
		}
	}
	return nil, false
}

func (s *Scenario) completesMarker(rest []string, form string) bool {
	return len(rest) == 0 || !strings.Contains(form, "%s") && rest[0] == "the" && strings.Contains(form, " the ") ||
		slices.Contains(afterVerb, rest[0]) && (len(rest) == 1 || len(rest) == 2 && s.sessionLike(rest[1]) != "")
}

// sessionLike finds a session by its name in any case.
func (s *Scenario) sessionLike(word string) string {
	for _, session := range s.Sessions {
		if strings.EqualFold(session.Name, word) {
			return session.Name
		}
	}
	return ""
}

// namesStranger reports whether a marker has a word in the place of a session, as "-- B waits for commit" has.
func (s *Scenario) namesStranger(marker string) bool {
	match := markerForm.FindStringSubmatch(marker)
	return match != nil && slices.ContainsFunc(append(strings.Split(match[2], ", "), match[1]), func(name string) bool {
		return !hasSession(s.Sessions, name) && ordinaryWord.MatchString(name) && !slices.Contains(ourBlockers, name)
	})
}

// example fills in a marker's form with the scenario's own sessions.
func (s *Scenario) example(form, subject string) string {
	if subject == "" {
		subject = s.Sessions[len(s.Sessions)-1].Name
	}
	other := "SESSION"
	if at := slices.IndexFunc(s.Sessions, func(session Session) bool { return session.Name != subject }); at >= 0 {
		other = s.Sessions[at].Name
	}
	return strings.Replace(strings.Replace(form, "%s", subject, 1), "%s", other, 1)
}
