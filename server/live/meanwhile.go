package live

import (
	"context"

	"lockstep/server/format/scenario"
)

// nextVisit starts a visit within the deadline. The present one may have a statement running, so its limits are kept meanwhile.
func (s *server) nextVisit(ctx, deadline context.Context, whole *scenario.Scenario, hasGates bool) (*visit, error) {
	if s.visit == nil {
		return startVisit(deadline, s.options, whole, hasGates)
	}
	deadline, giveUp := context.WithCancel(deadline)
	defer giveUp()
	var next *visit
	started := make(chan error, 1)
	go func() {
		var err error
		next, err = startVisit(deadline, s.options, whole, hasGates)
		started <- err
	}()
	for {
		select {
		case err := <-started:
			return next, err
		case <-s.Stage().News():
		}
		if err := s.Advance(ctx); err != nil {
			giveUp()
			if <-started == nil {
				next.Close()
			}
			return nil, err
		}
	}
}
