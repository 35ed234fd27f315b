package web

// RouteRule is one row of the route table, for the test that tries each as every role.
type RouteRule struct{ Method, Path, Who string }

func (s *Server) RouteRules() (rules []RouteRule) {
	for _, r := range s.routes() {
		rules = append(rules, RouteRule{r.method, r.path, string(r.who)})
	}
	return rules
}
