package server

import "net/http"

func (s *Server) routePlayground(*http.ServeMux) {}
