package server

import (
	"net/http"
	"net/netip"
)

// clientOf is the address that limits are counted against.
func (s *services) clientOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return peer.Addr().Unmap()
}
