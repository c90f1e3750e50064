package script

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// PIDSources tells from SQL which columns of a result hold process ids. The server says only of a plain column
// where it came from, so this follows the ids through expressions, aliases, subqueries and views. The zero value is ready.
type PIDSources struct {
	// isUsed is true once any SQL could have got a process id from the server.
	isUsed bool
	// objects has the names that hold one in each view, function, cursor and prepared statement.
	objects map[string]carriers
}

// carriers are names whose values hold process ids. That of a function ends in a parenthesis.
type carriers map[string]bool

// These bound the work on SQL that is huge or deeply nested.
const maxTracedWords, maxTracedDepth, maxTracedObjects, tracePasses = 4000, 24, 1000, 4

var (
	pidSource = regexp.MustCompile(`(?i)pg_\w*pid|pg_lock|pg_stat|pg_replication|pgrowlocks`)
	// pidName is how PostgreSQL names them: pid, leader_pid, pg_blocking_pids. It also stands for one that SQL
	// cannot be followed to, since it was kept in a table or a variable.
	pidName = regexp.MustCompile(`(?i:(^|[^a-z])pids?)($|[^a-z])|[a-z]P(id|ID)`)
)

// Learn is given all the SQL that a server runs.
func (p *PIDSources) Learn(sql string) {
	if p.isUsed = p.isUsed || pidSource.MatchString(sql); !p.isUsed || len(p.objects) == maxTracedObjects {
		return
	}
	words := traceable(sql)
	if !words.StartWith("create", "prepare", "declare") {
		return
	}
	at := slices.IndexFunc(words[:min(len(words), 6)], func(word Word) bool {
		return slices.Contains([]string{"view", "function", "prepare", "declare"}, word.Text)
	})
	if at < 0 || at+2 >= len(words) {
		return
	}
	name := words[at+1].Text
	if words[at+2:].StartWith(". *") {
		name = words[at+3].Text
	}
	found := p.carriersIn(words)
	if head := words.After(name+" (", ") as select"); words[at].Text == "view" && head != nil {
		found.nameColumns(listAt(head), listAt(words.After(") as select")))
	}
	if words[at].Text == "function" {
		// Its body is quoted.
		body := sql[slices.MaxFunc(words, func(a, b Word) int { return a.End - a.Start - (b.End - b.Start) }).Start:]
		found = p.carriersOfFunction(name, words.After("returns table"), bounded(WordsOf(body)))
	}
	if p.objects == nil {
		p.objects = map[string]carriers{}
	}
	p.objects[name] = found
}

func (p *PIDSources) carriersOfFunction(name string, returnedTable, body Words) carriers {
	found := p.carriersIn(body)
	for i := range body {
		if !body[i:].StartWith("select", "return") {
			continue
		}
		items := listAt(body[i+1:])
		if len(items) == 1 && found.carry(items[0]) {
			found[name], found[name+"("] = true, true
		}
		if returnedTable.StartWith("(") {
			found.nameColumns(listAt(returnedTable[1:]), items)
		}
	}
	return found
}

// Trace says of each column whether a process id in it is one.
func (p *PIDSources) Trace(sql string, columns []string) []bool {
	holds := make([]bool, len(columns))
	if !p.isUsed {
		return holds
	}
	words := traceable(sql)
	found := p.carriersIn(words)
	isListed := make([]bool, len(columns))
	for i := 0; i < len(words); i = skip(words, i) {
		if !words[i:].StartWith("select", "returning") {
			continue
		}
		items := listAt(words[i+1:])
		if len(items) == len(columns) && !slices.ContainsFunc(items, isStar) {
			for n, item := range items {
				isListed[n], holds[n] = true, holds[n] || found.carry(valueOf(item))
			}
		}
	}
	for n, name := range columns {
		holds[n] = holds[n] || pidName.MatchString(name) || !isListed[n] && found[strings.ToLower(name)]
	}
	return holds
}

func traceable(sql string) Words {
	words := OutlineOf(sql)
	for i := range words {
		words[i].Text = strings.TrimPrefix(words[i].Text, `"`)
	}
	return bounded(words)
}

func bounded(words Words) Words {
	depth := 0
	for i, word := range words {
		switch word.Text {
		case "(", "[":
			depth++
		case ")", "]":
			depth = max(0, depth-1)
		}
		if i == maxTracedWords || depth > maxTracedDepth {
			return words[:i]
		}
	}
	return words
}

// carriersIn gives each alias of a value that holds process ids.
func (p *PIDSources) carriersIn(words Words) carriers {
	found := carriers{}
	for _, word := range words {
		maps.Copy(found, p.objects[word.Text])
	}
	for range tracePasses {
		for i := range words {
			if words[i:].StartWith("select", "returning") {
				found.addAliases(listAt(words[i+1:]))
			} else if words[i].Text == "(" && i > 0 {
				found.addNamesAfter(words[i-1].Text, words[i:skip(words, i)], words[skip(words, i):])
			}
		}
	}
	return found
}

func (c carriers) addAliases(items []Words) {
	for _, item := range items {
		switch value := valueOf(item); {
		case !c.carry(value):
		case len(value) < len(item):
			c[item[len(item)-1].Text] = true
		case item.StartWith("* ("):
			c[item[0].Text] = true // a call's column has the name of its function
		}
	}
}

// addNamesAfter reads "name (columns) AS (query)", "(query) AS name (columns)" and "unnest(ids) AS name (column)".
func (c carriers) addNamesAfter(before string, group, rest Words) {
	if rest.StartWith("with ordinality") {
		rest = rest[2:]
	}
	if rest.StartWith("as") {
		rest = rest[1:]
	}
	switch {
	case before == "unnest" && len(rest) > 0 && c.carry(group):
		if rest.StartWith("* ( *") {
			c[rest[2].Text] = true
		}
		c["unnest"], c[rest[0].Text] = true, isName(rest[0].Text)
	case group.StartWith("( select") && rest.StartWith("* ("):
		c.nameColumns(listAt(rest[2:]), listAt(group[2:]))
	case rest.StartWith("( select"):
		c.nameColumns(listAt(group[1:]), listAt(rest[2:]))
	}
}

func (c carriers) nameColumns(names, items []Words) {
	for n := range min(len(names), len(items)) {
		if len(names[n]) > 0 && c.carry(valueOf(items[n])) {
			c[names[n][0].Text] = true
		}
	}
}

// carry reports whether an expression passes a process id on. One that is counted, compared or calculated with is none.
func (c carriers) carry(value Words) (carries bool) {
	if value.StartWith("select") {
		return slices.ContainsFunc(listAt(value[1:]), func(item Words) bool { return c.carry(valueOf(item)) })
	}
	isCondition := false
	for i := 0; i < len(value) && !value[i:].StartWith("order by"); i = skip(value, i) {
		switch text := value[i].Text; {
		case text == "when" || text == "then":
			isCondition = text == "when"
		case isCondition:
		case slices.Contains([]string{"+", "-", "*", "/", "%"}, text):
			return false
		case text == "(" || text == "[":
			isSpent := i > 0 && value[i-1:].StartWith("count", "sum", "cardinality", "array_length", "length", "filter", "over", "exists")
			carries = carries || !isSpent && c.carry(value[i+1:max(i+1, skip(value, i)-1)])
		case value[i+1:].StartWith("("):
			carries = carries || c[text+"("] || pidName.MatchString(text)
		case isName(text) && !value[i+1:].StartWith("."):
			carries = carries || c[text] || pidName.MatchString(text)
		}
	}
	return carries
}
