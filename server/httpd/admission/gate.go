// Package admission limits how many sandboxes visitors may have, and how fast they may try room codes.
package admission

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
)

// Gate hands out a fixed number of slots, first come first served. It is safe for concurrent use.
type Gate struct {
	// PerClient counts those who wait too. It does not apply to loopback, which is the operator or a proxy.
	Slots, PerClient int

	mu       sync.Mutex
	taken    int
	queue    []*waiter
	byClient map[netip.Prefix]int
	// refusal and drained are set once a drain has begun. drained is called when the last slot is free.
	refusal error
	drained func()
}

type waiter struct {
	// answer gets nil when the waiter has a slot, or the reason why it will get none.
	answer  chan error
	hasSlot bool
	onPlace func(int)
	// size is how many slots it needs.
	size int
}

// Ticket is a run's slots. It belongs to one goroutine.
type Ticket struct {
	gate    *Gate
	waiter  *waiter
	network netip.Prefix
}

// SizeError turns away a run that needs more slots than there are, or than are free.
type SizeError struct{ Size, Slots int }

func (e SizeError) Error() string {
	need := fmt.Sprintf("with its pooler or standby this run takes %d sandboxes, ", e.Size)
	if e.Size > e.Slots {
		return need + fmt.Sprintf("and this server has %d; its operator can raise --max-sandboxes", e.Slots)
	}
	return need + "and so many are not free now; try again later"
}

// PerClientError turns away a client that already has this many runs.
type PerClientError int

func (e PerClientError) Error() string {
	return fmt.Sprintf("your network address already has %d runs, which is this server's limit; close a tab and try again", int(e))
}

// Network is what counts as one client: an IPv4 address, or the /64 that one IPv6 host may have to itself.
func Network(address netip.Addr) netip.Prefix {
	address = address.Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}

// Enter waits for so many slots. Meanwhile onPlace, which must not block, is told each place in the queue, from 1.
func (g *Gate) Enter(ctx context.Context, client netip.Addr, size int, onPlace func(int)) (_ *Ticket, err error) {
	if size > g.Slots {
		return nil, SizeError{size, g.Slots}
	}
	network, w := Network(client), &waiter{answer: make(chan error, 1), onPlace: onPlace, size: size}
	ticket := &Ticket{g, w, network}
	g.mu.Lock()
	if g.byClient[network] >= g.PerClient && !client.IsLoopback() {
		g.mu.Unlock()
		return nil, PerClientError(g.PerClient)
	}
	if g.byClient == nil {
		g.byClient = map[netip.Prefix]int{}
	}
	g.byClient[network]++
	g.queue = append(g.queue, w)
	g.advance(len(g.queue) - 1)
	g.mu.Unlock()

	select {
	case err = <-w.answer:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		ticket.Leave()
		return nil, err
	}
	return ticket, nil
}

// Resize does not wait for more slots, since two runs that did could wait for each other.
func (t *Ticket) Resize(size int) error {
	g := t.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	taken := g.taken - t.waiter.size + size
	if taken > g.Slots {
		return SizeError{size, g.Slots}
	}
	g.taken, t.waiter.size = taken, size
	g.advance(len(g.queue))
	return nil
}

// Leave gives the slots back.
func (t *Ticket) Leave() {
	g, w, network := t.gate, t.waiter, t.network
	g.mu.Lock()
	defer g.mu.Unlock()
	g.byClient[network]--
	if g.byClient[network] == 0 {
		delete(g.byClient, network)
	}
	if w.hasSlot {
		g.taken -= w.size
	}
	at := slices.Index(g.queue, w)
	if at >= 0 {
		g.queue = slices.Delete(g.queue, at, at+1)
	}
	g.advance(max(at, 0))
}

// advance answers the waiters that it can, and tells the others, from this index on, where they stand.
func (g *Gate) advance(from int) {
	for len(g.queue) > 0 && (g.taken+g.queue[0].size <= g.Slots || g.refusal != nil) {
		if g.refusal == nil {
			g.queue[0].hasSlot = true
			g.taken += g.queue[0].size
		}
		g.queue[0].answer <- g.refusal
		g.queue, from = g.queue[1:], 0
	}
	for i := from; i < len(g.queue); i++ {
		g.queue[i].onPlace(i + 1)
	}
	if g.refusal != nil && g.taken == 0 {
		g.drained()
	}
}

// Drain gives the refusal to all who wait or come later, and returns once every slot is free or ctx ends.
func (g *Gate) Drain(ctx context.Context, refusal error) {
	ctx, drained := context.WithCancel(ctx)
	defer drained()
	g.mu.Lock()
	g.refusal, g.drained = refusal, drained
	g.advance(0)
	g.mu.Unlock()
	<-ctx.Done()
}

// State is a gate at one moment.
type State struct {
	Taken, Waiting int
	IsDraining     bool
}

// State is for metrics and probes.
func (g *Gate) State() State {
	g.mu.Lock()
	defer g.mu.Unlock()
	return State{g.taken, len(g.queue), g.refusal != nil}
}
