package probe

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

const (
	maxLinksPerRoute = 5
	maxLinkOnlyRows  = 100
	maxLinksQueued   = 5000
)

var assetExtensions = strings.Fields(`.css .js .mjs .map .ico .png .jpg .jpeg .gif .svg .webp .avif .woff .woff2 .ttf .eot
	.webmanifest .pdf .zip .mp3 .mp4`)

type link struct {
	method, target string
	// isFrontDoor marks the first request to "/", which no answer linked to.
	isFrontDoor bool
}

// noteLinks queues what an answer leads to on the app's own origin.
func (s *Survey) noteLinks(a *Answer) {
	found := routes.Links(a.ResponseHeader.Get("Content-Type"), a.Body)
	if location := a.ResponseHeader.Get("Location"); location != "" {
		found = append(found, routes.Link{Method: "GET", Target: location})
	}
	base, err := url.Parse(a.Origin + escapeTarget(a.Target))
	if err != nil {
		return
	}
	for _, l := range found {
		to, err := base.Parse(l.Target)
		if err != nil || !s.isOwnOrigin(base, to) {
			continue
		}
		if len(s.links) >= maxLinksQueued {
			s.client.hitLimit(fmt.Sprintf("More than %d links were waiting, and the rest were not followed.", maxLinksQueued))
			return
		}
		s.links = append(s.links, link{method: l.Method, target: to.RequestURI()})
	}
}

// isOwnOrigin also knows the app by the port that it believes it has.
func (s *Survey) isOwnOrigin(base, to *url.URL) bool {
	if to.Scheme != base.Scheme || to.Hostname() != base.Hostname() && to.Hostname() != "localhost" {
		return false
	}
	return to.Port() == base.Port() || s.client.process != nil && to.Port() == strconv.Itoa(s.client.process.AskedPort)
}

func (s *Survey) followLinks(ctx context.Context) error {
	for len(s.links) > 0 {
		l := s.links[0]
		s.links = s.links[1:]
		r := s.rowForLink(l)
		if r == nil {
			continue
		}
		if !l.isFrontDoor && !slices.Contains(r.Sources, report.FromLink) {
			r.Sources = append(slices.Clip(r.Sources), report.FromLink)
		}
		if l.method != "GET" || r.links >= maxLinksPerRoute || s.asked[l.target] != nil {
			if r.links >= maxLinksPerRoute && s.asked[l.target] == nil {
				s.client.hitLimit(fmt.Sprintf("At most %d links were followed to any one route.", maxLinksPerRoute))
			}
			if r.isLinkOnly() {
				r.links = max(r.links, 1)
			}
			continue
		}
		if !l.isFrontDoor {
			r.links++
		}
		if _, err := s.fire(ctx, r, Request{Target: l.target}); err != nil {
			return err
		}
	}
	return nil
}

// rowForLink gives the route that a link leads to, which is new if none is known.
func (s *Survey) rowForLink(l link) *row {
	to := pathOf(l.target)
	if r := s.rowFor(l.method, to, false); r != nil {
		return r
	}
	isBuiltin := slices.ContainsFunc(s.client.live, func(live liveRoute) bool {
		_, fits := live.Match(to)
		return fits && live.builtin
	})
	if isBuiltin || slices.Contains(assetExtensions, strings.ToLower(path.Ext(to))) {
		return nil
	}
	linkOnly := 0
	for _, r := range s.rows {
		if r.isLinkOnly() {
			linkOnly++
		}
	}
	if linkOnly >= maxLinkOnlyRows {
		s.client.hitLimit(fmt.Sprintf("Links led to more than %d paths that no route declares, and the rest were not followed.", maxLinkOnlyRows))
		return nil
	}
	return s.add(routes.Route{Route: report.Route{Method: l.method, Path: to, Sources: []report.Source{report.FromLink}}})
}
