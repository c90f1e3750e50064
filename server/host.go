package server

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// checkHost stops DNS rebinding: a hostile page can point a name of its own at this server,
// and its Origin would then agree with its Host.
func (s *Server) checkHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), ".")
		_, notAddress := netip.ParseAddr(name)
		isName := func(host string) bool { return strings.EqualFold(host, name) }
		if notAddress != nil && !isName("localhost") && !slices.ContainsFunc(s.hosts, isName) {
			http.Error(w, "Lockstep does not answer to this host name. Start it with --host NAME to allow one.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
