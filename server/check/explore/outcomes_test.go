package explore

import (
	"fmt"
	"strings"
	"testing"

	"lockstep/server/protocol"
)

func TestAReportKeepsNoMoreThan16MiBOfEndings(t *testing.T) {
	r := &Report{outcomes: map[string]*Outcome{}}
	for i := range 8 {
		failure := protocol.SessionError{Session: "A", Message: fmt.Sprint(i, strings.Repeat("x", 4<<20))}
		if outcome := r.add(&Order{Ending: protocol.Ending{Errors: []protocol.SessionError{failure}}}); outcome.IsMixed != (i >= 4) {
			t.Errorf("after %d orders, mixed is %v", i, outcome.IsMixed)
		}
	}
	if len(r.Outcomes) != 5 || r.Orders != 8 {
		t.Errorf("%d orders have %d outcomes", r.Orders, len(r.Outcomes))
	}
}
