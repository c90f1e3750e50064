package proxy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"

	"github.com/jackc/pgx/v5/pgproto3"

	"lockstep/server/postgres/wire"
)

const (
	headerBytes = 5
	// maxAnyMessageBytes is PostgreSQL's own limit.
	maxAnyMessageBytes = 1 << 30
	maxPieceMessages   = 100
)

// readMessage keeps the header. Memory grows with what arrives, and not with what the header announces.
func readMessage(input *bufio.Reader, limit int) ([]byte, error) {
	header, err := input.Peek(headerBytes)
	if err != nil {
		return nil, err
	}
	size := 1 + int(binary.BigEndian.Uint32(header[1:]))
	switch {
	case size < headerBytes:
		return nil, fatal(protocolViolation, "invalid message length")
	case size > limit:
		return nil, fatal(limitExceeded, "a message is larger than %d KiB, so the connection was closed", limit>>10)
	case size <= input.Size():
		raw := make([]byte, size)
		_, err = io.ReadFull(input, raw)
		return raw, err
	}
	var raw bytes.Buffer
	_, err = io.CopyN(&raw, input, int64(size))
	return raw.Bytes(), err
}

func decode(raw []byte) (message *wire.ClientMessage, err error) {
	message = &wire.ClientMessage{Raw: raw}
	switch raw[0] {
	case wire.ParseMessage:
		message.Decoded = &pgproto3.Parse{}
	case wire.BindMessage:
		message.Decoded = &pgproto3.Bind{}
	case wire.DescribeMessage:
		message.Decoded = &pgproto3.Describe{}
	case wire.ExecuteMessage:
		message.Decoded = &pgproto3.Execute{}
	case wire.CloseMessage:
		message.Decoded = &pgproto3.Close{}
	case wire.FlushMessage:
		message.Decoded = &pgproto3.Flush{}
	case wire.SyncMessage:
		message.Decoded = &pgproto3.Sync{}
	case wire.QueryMessage:
		message.Decoded = &pgproto3.Query{}
	case wire.FunctionMessage:
		return message, nil
	default:
		return nil, fatal(protocolViolation, "invalid frontend message type %d", raw[0])
	}
	// One client's bytes must not be able to end the server.
	defer func() {
		if recover() != nil || err != nil {
			err = fatal(protocolViolation, "invalid format of a message of type %c", raw[0])
		}
	}()
	return message, message.Decoded.Decode(raw[headerBytes:])
}

// piece is messages that go to the server together. It has at most one Parse, one Bind and one statement that runs.
type piece []*wire.ClientMessage

// find gives the piece's first message of a type, or nil.
func find[M pgproto3.FrontendMessage](p piece) (found M) {
	for _, message := range p {
		if found, isIt := message.Decoded.(M); isIt {
			return found
		}
	}
	return found
}

func (p piece) isSynced() bool { return len(p) > 0 && p[len(p)-1].EndsWithReady() }

func (p piece) bytes() (total int) {
	for _, message := range p {
		total += len(message.Raw)
	}
	return total
}

// takes reports whether the message belongs with those before it.
func (p piece) takes(message *wire.ClientMessage) bool {
	bind, execute := find[*pgproto3.Bind](p), find[*pgproto3.Execute](p)
	switch m := message.Decoded.(type) {
	case *pgproto3.Sync, *pgproto3.Flush:
		return true
	case *pgproto3.Parse:
		return find[*pgproto3.Parse](p) == nil && bind == nil && execute == nil
	case *pgproto3.Bind:
		return bind == nil && execute == nil
	case *pgproto3.Execute:
		return execute == nil && (bind == nil || bind.DestinationPortal == m.Portal)
	case *pgproto3.Describe, *pgproto3.Close:
		return len(p) < maxPieceMessages && p.bytes() < maxQueuedBytes
	}
	return false
}

// readAll returns once the client has left.
func (c *Client) readAll(input *bufio.Reader) error {
	limit := maxAnyMessageBytes
	if c.isVisitor {
		limit = wire.MaxMessageBytes
	}
	var open piece
	for {
		raw, err := readMessage(input, limit)
		if err != nil || raw[0] == 'X' {
			return err
		}
		if isCopy := raw[0] == 'd' || raw[0] == 'c' || raw[0] == 'f'; isCopy {
			c.add(open)
			open = nil
			c.awaitTurnToCopy()
			c.Backend.SendCopyData(raw)
			continue
		}
		message, err := decode(raw)
		if err != nil {
			return err
		}
		if !open.takes(message) {
			c.add(open)
			open = nil
		}
		if message.Type() == wire.FlushMessage && isSyncNext(input) {
			continue
		}
		if open = append(open, message); message.EndsWithReady() || message.Type() == wire.FlushMessage {
			c.add(open)
			open = nil
		}
	}
}

func isSyncNext(input *bufio.Reader) bool {
	next, _ := input.Peek(min(1, input.Buffered()))
	return len(next) == 1 && next[0] == wire.SyncMessage
}
