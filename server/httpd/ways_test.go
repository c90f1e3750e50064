package httpd

import (
	"fmt"
	"testing"
)

// audience is who is told what became of a statement, and so decides what a limit looks like.
type audience int

const (
	// aSession shows its results, notices and errors.
	aSession audience = iota
	// aClient gets its results whole, and its run shows them as a session's.
	aClient
	// anImport writes a session's output into a file.
	anImport
	// aSearch shows its sessions' errors, and none of their results.
	aSearch
	// noSession is a setup or a claim, of which only a failure is shown.
	noSession
)

// way is how a visitor's SQL reaches a server.
type way struct {
	audience
	// hasVariables is true if psql reads the SQL, and hasSessions if the visitor chooses how many there are.
	hasVariables, hasSessions, isReadOnly bool
	// try runs the attempt, and gives all that the visitor is told.
	try func(attempt) string
}

// attempt is one statement for each of these sessions.
type attempt struct {
	*testing.T
	address, sql string
	sessions     []string
}

// routines let one SELECT, which every way takes, do what needs a command of another kind.
const routines = `CREATE FUNCTION run(command text) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN EXECUTE command; RETURN true; END $$;`

func (a attempt) each(format string) (text string) {
	for _, session := range a.sessions {
		text += fmt.Sprintf(format, session, a.sql)
	}
	return text
}

func (a attempt) script() string { return block("setup", routines) + block("", a.each("%s> %s\n")) }

// hearOut gives the frames up to one of this type, or a refusal.
func (c *client) hearOut(kind string) (heard string, isRefused bool) {
	for {
		next := c.next()
		delete(next, "sql") // what was sent is no evidence
		heard += fmt.Sprintln(next)
		if next["type"] == kind || next["type"] == "refused" {
			return heard, next["type"] == "refused"
		}
	}
}

// converse sends each op once the last has settled, until one is refused.
func (c *client) converse(ops ...frame) (all string) {
	for _, op := range ops {
		c.op(op)
		last := map[any]string{"load": "ready", "replay": "done", "explore": "explored", "import": "markdown"}[op["op"]]
		if last == "" {
			last = "settled"
		}
		heard, isRefused := c.hearOut(last)
		if all += heard; isRefused {
			break
		}
	}
	return all
}

func (a attempt) playground() *client {
	c := connect(a, a.address, "tables=1")
	c.until("ready")
	return c
}

// live loads a file, and then sends the ops that each session needs.
func (a attempt) live(markdown string, opsOf func(session string) []frame) string {
	ops := []frame{{"op": "load", "markdown": markdown}}
	for _, session := range a.sessions {
		ops = append(ops, opsOf(session)...)
	}
	return a.playground().converse(ops...)
}

func (a attempt) typed(session string) []frame {
	return []frame{{"op": "send", "session": session, "sql": a.sql}}
}

func loadable(settings string) string {
	return "---\nlockstep: {" + settings + "}\n---\n" + block("setup", routines) + block("", "A> SELECT 1;")
}

func (a attempt) attached(settings string) string {
	c := a.playground().load(loadable(settings))
	run, told := c.attach(), ""
	for _, session := range a.sessions {
		conn, err := run.try("application_name=" + session)
		if err != nil {
			return err.Error()
		}
		result := conn.ExecParams(run.context(), a.sql, nil, nil, nil, nil).Read()
		told = fmt.Sprintf("the client got %d rows and %v\n", len(result.Rows), result.Err)
	}
	heard, _ := c.hearOut("printed")
	return told + heard
}

func (a attempt) searched(markdown string, worker any) string {
	return dial(a, "ws://"+a.address+"/ws/orders").converse(frame{"op": "explore", "markdown": markdown, "worker": worker})
}

func (a attempt) imported(text, setup string) string {
	return dial(a, "ws://"+a.address+"/ws/spec").converse(frame{"op": "import", "spec": text, "setup": setup})
}

var (
	idleStep      = block("", "A> SELECT 1;")
	idleChallenge = block("setup", routines) + block("starter", "SELECT 1;") + block("always", "SELECT true;") + block("solution", "SELECT 2;")
)

var ways = map[string]way{
	"a scripted step": {audience: aSession, hasVariables: true, hasSessions: true, try: func(a attempt) string {
		return a.live(a.script(), func(string) []frame { return []frame{{"op": "step"}} })
	}},
	"typed SQL": {audience: aSession, hasVariables: true, hasSessions: true, try: func(a attempt) string {
		return a.live(loadable(""), a.typed)
	}},
	"slow motion": {audience: aSession, hasVariables: true, try: func(a attempt) string {
		return a.live(a.script()+block("", `B> SELECT 1; \pause`), func(session string) []frame {
			return []frame{{"op": "step", "pause": "9"}}
		})
	}},
	"a replay": {audience: aSession, hasVariables: true, try: func(a attempt) string {
		return a.live(a.script(), func(session string) []frame { return []frame{{"op": "replay", "id": 1, "moves": []string{session}}} })
	}},
	"a room's stage": {audience: aSession, hasVariables: true, hasSessions: true, try: func(a attempt) (told string) {
		stage, _ := openRoom(a, a.address).watch()
		stage.send("A", routines)
		for _, session := range a.sessions {
			told += stage.converse(a.typed(session)...)
		}
		return told
	}},
	"behind a pooler": {audience: aSession, hasVariables: true, hasSessions: true, try: func(a attempt) string {
		return a.live(loadable(withPooler), a.typed)
	}},
	"on a standby": {audience: aSession, hasVariables: true, hasSessions: true, isReadOnly: true, try: func(a attempt) string {
		return a.live(loadable("standby: [A]"), a.typed)
	}},
	"on a promoted standby": {audience: aSession, hasVariables: true, try: func(a attempt) string {
		return a.live(loadable("standby: [A]"), func(session string) []frame {
			return append([]frame{{"op": "send", "session": session, "sql": `\promote`}}, a.typed(session)...)
		})
	}},
	"a client":                 {audience: aClient, hasSessions: true, try: func(a attempt) string { return a.attached("") }},
	"a client behind a pooler": {audience: aClient, hasSessions: true, try: func(a attempt) string { return a.attached(withPooler) }},
	"a spec's step": {audience: anImport, hasSessions: true, try: func(a attempt) string {
		steps := a.each("session %[1]s\nstep s%[1]s { %[2]s }\n") + "permutation " + a.each("s%[1]s ")
		return a.imported("setup { "+routines+" }\n"+steps, "")
	}},
	"an imported script": {audience: anImport, hasSessions: true, try: func(a attempt) (script string) {
		for i := range a.sessions {
			script += fmt.Sprintf("%s -- T%d\n", a.sql, i+1)
		}
		return a.imported(script+"SELECT 1; -- T2\n", routines)
	}},
	"a search's step": {audience: aSearch, hasVariables: true, hasSessions: true, try: func(a attempt) string {
		return a.searched(a.script(), nil)
	}},
	"a challenge's worker": {audience: aSearch, hasVariables: true, try: func(a attempt) string {
		return a.searched("---\nlockstep: {max_orders: 1}\n---\n"+idleChallenge, a.sql)
	}},
	"a run's setup": {audience: noSession, try: func(a attempt) string {
		return a.live(block("setup", routines+a.sql)+idleStep, func(string) []frame { return nil })
	}},
	"a search's setup": {audience: noSession, try: func(a attempt) string {
		return a.searched(block("setup", routines+a.sql)+idleStep, nil)
	}},
	"a spec's setup": {audience: noSession, try: func(a attempt) string {
		return a.imported("setup { "+routines+a.sql+" }\nsession a\nstep s { SELECT 1; }", "")
	}},
	"a variant": {audience: noSession, try: func(a attempt) string {
		return a.searched(idleChallenge+block("variant", a.sql), "SELECT 2;")
	}},
	"a claim": {audience: noSession, try: func(a attempt) string {
		return a.searched(block("setup", routines)+idleStep+block("always", a.sql), nil)
	}},
}
