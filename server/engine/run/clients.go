package run

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/engine/stage"
	"lockstep/server/format/script"
	"lockstep/server/postgres/proxy"
	"lockstep/server/protocol"
)

// Clients runs what the connections of one login send, in the order of its arrival and one statement at a time,
// so that the log can be replayed. A statement that waits or takes long holds nobody up.
type Clients struct {
	Run   *Run
	Login *proxy.Login
	// IsLazy makes a connection a session only once it has sent something, since a pool may open many that it never uses.
	IsLazy bool
	// OnFull, if set, is called when a connection finds no room. It may set IsUnlogged, which makes room for any number.
	OnFull func()
	// IsUnlogged lets statements run at once and side by side, and keeps none of them.
	IsUnlogged bool
	// Allow, if set, is asked before each step. A client whose step it refuses is disconnected.
	Allow func(sql string) error
	// HoldsNew has each connection held from its start.
	HoldsNew bool

	unnamed []*proxy.Client
	named   []*namedClient
}

type namedClient struct {
	name string
	// application is what it was named from. hasMoved is true once the log has a step of it.
	application      string
	isHeld, hasMoved bool
	// mayPass lets one statement of a held client go.
	mayPass bool
}

// Serve does the next thing that can be done, and reports whether there was one. It follows Run.Advance.
func (c *Clients) Serve(ctx context.Context) (bool, error) {
	r := c.Run
	if c.admit() {
		return true, nil
	}
	if r.stage.IsRecovering() {
		return false, nil
	}
	if hasInterrupted, err := r.interruptClients(ctx); hasInterrupted {
		return true, err
	}
	var first *namedClient
	var firstStep *proxy.Step
	for _, client := range c.named {
		if step := r.ClientStep(client.name); step != nil && !c.holds(client, step) && (first == nil || step.At.Before(firstStep.At)) {
			first, firstStep = client, step
		}
	}
	switch {
	case first == nil:
		return false, nil
	case c.IsUnlogged:
		return true, r.BeginUnlogged(ctx, first.name)
	case r.stage.Pace() < stage.Still:
		return false, nil
	}
	if c.Allow != nil && len(firstStep.Input.Actions) > 0 {
		if refusal := c.Allow(firstStep.Input.Text); refusal != nil {
			r.clients[first.name].Dismiss(refusal.Error())
			return true, nil
		}
	}
	first.mayPass = first.mayPass && firstStep.Kind != proxy.Statement
	if c.rename(first) {
		return true, nil
	}
	first.hasMoved = first.hasMoved || firstStep.Kind != proxy.Housekeeping
	return true, r.Begin(ctx, protocol.Move{Session: first.name})
}

// rename follows a change of application_name before the connection's first move, and reports whether there was one.
func (c *Clients) rename(client *namedClient) bool {
	r := c.Run
	connection := r.clients[client.name].Client
	if client.hasMoved || connection.Application == client.application {
		return false
	}
	r.removeClient(client.name)
	if name := r.NameFor(sessionName(connection.Application)); r.HasRoomFor(name) {
		client.name = name
	}
	client.application = connection.Application
	r.AddClient(connection, client.name)
	return true
}

// admit reports whether a connection has become a session.
func (c *Clients) admit() bool {
	r := c.Run
	c.named = slices.DeleteFunc(c.named, func(client *namedClient) bool { return !r.IsClient(client.name) })
	arrivals, _ := c.Login.Take()
	for _, arrival := range arrivals {
		if c.IsLazy {
			arrival.Accept()
		}
	}
	c.unnamed = proxy.WithoutIdleLeavers(append(c.unnamed, arrivals...))
	at := slices.IndexFunc(c.unnamed, func(connection *proxy.Client) bool { return !c.IsLazy || connection.Next(false) != nil })
	// A connection that is closing gives up its name first.
	if at < 0 || slices.ContainsFunc(c.named, c.isLeaving) {
		return false
	}
	connection := c.unnamed[at]
	c.unnamed = slices.Delete(c.unnamed, at, at+1)
	name := r.NameFor(sessionName(connection.Application))
	if !c.IsUnlogged && !r.HasRoomFor(name) && c.OnFull != nil {
		c.OnFull()
	}
	if !c.IsUnlogged && !r.HasRoomFor(name) {
		connection.Refuse(ErrTooManySessions.Error() + "; close a connection and use its application_name, or start over")
		return true
	}
	if !c.IsLazy {
		connection.Accept()
	}
	r.AddClient(connection, name)
	c.named = append(c.named, &namedClient{name: name, application: connection.Application, isHeld: c.HoldsNew})
	return true
}

var notInName = regexp.MustCompile(`\W+`)

func sessionName(application string) string {
	const maxLength = 40
	name := strings.Trim(notInName.ReplaceAllString(application, "_"), "_")
	return cmp.Or(name[:min(len(name), maxLength)], "client")
}

func (c *Clients) isLeaving(client *namedClient) bool {
	step := c.Run.ClientStep(client.name)
	return step != nil && step.Kind == proxy.Quit || c.Run.Lane(client.name).IsLeaving()
}

// holds lets a Parse go, so that its statement can be shown with its values, unless that would take a lasting snapshot.
func (c *Clients) holds(client *namedClient, step *proxy.Step) bool {
	if !client.isHeld || client.mayPass {
		return false
	}
	last := c.Run.clients[client.name].sent
	takesSnapshot := step.Kind == proxy.Preparation && len(step.Input.Actions) > 0 && last != nil && last.Kind == proxy.Statement &&
		script.WordsOf(last.Input.Text).Mention("level repeatable", "level serializable")
	return step.Kind == proxy.Statement || takesSnapshot
}

// AreGone reports whether nobody is connected.
func (c *Clients) AreGone() bool { return len(c.named) == 0 && len(c.unnamed) == 0 }

func (c *Clients) find(session string) (*namedClient, error) {
	at := slices.IndexFunc(c.named, func(client *namedClient) bool { return client.name == session })
	if at < 0 {
		return nil, Refusal("no client is connected as that session")
	}
	return c.named[at], nil
}

// Hold stops a client before its next statement, or lets it run freely again. With no session it is for all, and for those to come.
func (c *Clients) Hold(session string, isHeld bool) error {
	if _, err := c.find(session); session == "" {
		c.HoldsNew = isHeld
	} else if err != nil {
		return err
	}
	for _, client := range c.named {
		if session == "" || client.name == session {
			client.isHeld, client.mayPass = isHeld, false
		}
	}
	return nil
}

// Pass lets the statement go that a held client has sent.
func (c *Clients) Pass(session string) error {
	client, err := c.find(session)
	if err != nil {
		return err
	}
	if step := c.Run.ClientStep(session); step == nil || !c.holds(client, step) {
		return Refusal(session + " has no statement that is being held")
	}
	client.mayPass = true
	return nil
}

// State is who is connected, and what is being held.
func (c *Clients) State() protocol.Clients {
	state := protocol.Clients{Clients: []protocol.Client{}, HoldsNew: c.HoldsNew}
	for _, client := range c.named {
		shown := protocol.Client{Session: client.name, IsHeld: client.isHeld}
		if step := c.Run.ClientStep(client.name); step != nil && c.holds(client, step) {
			shown.Next = step.Input.Text
		}
		if c.Run.IsClient(client.name) {
			state.Clients = append(state.Clients, shown)
		}
	}
	return state
}
