package stage

import (
	"context"
	"slices"

	"lockstep/server/postgres/wire"
	"lockstep/server/protocol"
)

// releasers are the connections of overtaken statements that blocked a session which now answers.
func (s *Stage) releasers(deliveries []wire.Delivery) (conns []*wire.Conn) {
	for _, delivery := range deliveries {
		request := s.senderOf(delivery).request
		if request == nil || request.reportedAt.IsZero() || !showsRelease(delivery.Message) {
			continue
		}
		for _, other := range s.busySessions() {
			if other.isOvertaken && slices.Contains(request.activity.Blockers, other.conn.PID) && !slices.Contains(conns, other.conn) {
				conns = append(conns, other.conn)
			}
		}
	}
	return conns
}

func showsRelease(message wire.Message) bool {
	switch m := message.(type) {
	case protocol.Result, protocol.Echo:
		return true
	case protocol.Error:
		return !m.IsCutShort()
	}
	return false
}

// hearFirst puts a blocker's answer before that of its waiter. A backend releases its locks before it answers,
// so the waiter's may arrive first. A statement that unlocks and runs on is given up on after Grace.
func (s *Stage) hearFirst(ctx context.Context, blocker *wire.Conn, deliveries []wire.Delivery) []wire.Delivery {
	defer s.inbox.Wake() // the news that is taken here may have been for the owner
	isEnd := func(delivery wire.Delivery) bool {
		_, isReady := delivery.Message.(wire.Ready)
		_, isClosed := delivery.Message.(wire.Closed)
		return delivery.From == blocker && (isReady || isClosed)
	}
	ctx, cancel := context.WithTimeout(ctx, Grace)
	defer cancel()
	for !slices.ContainsFunc(deliveries, isEnd) {
		if ctx.Err() != nil {
			return deliveries
		}
		select {
		case <-s.inbox.News():
		case <-ctx.Done():
		}
		deliveries = append(deliveries, s.take()...)
	}
	var first, rest []wire.Delivery
	for _, delivery := range deliveries {
		if delivery.From == blocker {
			first = append(first, delivery)
		} else {
			rest = append(rest, delivery)
		}
	}
	return append(first, rest...)
}
