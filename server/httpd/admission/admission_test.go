package admission

import (
	"net/netip"
	"testing"
)

func TestAClientHasItsShareAndAnIPv6HostIsOneClient(t *testing.T) {
	gate := &Gate{Slots: 10, PerClient: 1}
	enter := func(address string) (*Ticket, error) {
		return gate.Enter(t.Context(), netip.MustParseAddr(address), 1, nil)
	}
	ticket, _ := enter("192.0.2.1")
	for _, c := range []struct {
		address    string
		isAdmitted bool
	}{
		{"192.0.2.1", false},
		{"::ffff:192.0.2.1", false},
		{"192.0.2.2", true},
		{"2001:db8::1", true},
		{"2001:db8::2", false},
		{"127.0.0.1", true},
		{"127.0.0.1", true},
	} {
		if _, err := enter(c.address); (err == nil) != c.isAdmitted {
			t.Errorf("%s: %v", c.address, err)
		}
	}
	ticket.Leave()
	if _, err := enter("192.0.2.1"); err != nil {
		t.Error(err)
	}
}

func TestOnceGuessesAreSpentARightCodeLooksLikeAWrongOne(t *testing.T) {
	var guesses Guesses
	class, other := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2")
	for range 2 * freeGuesses {
		guesses.Try(class, "OURS", true)
	}
	wrong := 0
	for guesses.Try(class, "WRONG", false) {
		wrong++
	}
	if wrong != freeGuesses || guesses.Try(class, "THEIRS", true) || !guesses.Try(class, "OURS", true) ||
		!guesses.Try(other, "THEIRS", true) {
		t.Errorf("after %d wrong guesses, the wrong requests get through", wrong)
	}
}
