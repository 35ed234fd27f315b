package web

import (
	"fmt"
	"html"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
)

const untoldColour = "#6b7280"

var badgeColours = map[report.Verdict]string{
	report.Healthy: "#15803d", report.Fixed: "#b26a00", report.ExpectationFailed: "#b8267f",
	report.Partial: "#c2410c", report.Crashed: "#c62828", report.Inconclusive: "#6a3bd0", report.NoRun: untoldColour,
}

// badge answers for a private badge as for a project that does not exist.
func (s *Server) badge(c echo.Context) error {
	public, err := s.store.BadgeIsPublic(contextOf(c), projectOf(c).ID)
	if err != nil {
		return err
	}
	if !public {
		return store.ErrNotFound
	}
	standing, err := s.store.Standing(contextOf(c), projectOf(c).ID)
	if err != nil {
		return err
	}
	return c.Blob(http.StatusOK, "image/svg+xml", []byte(badgeSVG(badgeText(standing, s.store.Now()))))
}

func badgeText(standing *store.Standing, now time.Time) (text, colour string) {
	if len(standing.Recent) == 0 {
		return "never run", untoldColour
	}
	switch run := &standing.Recent[0]; {
	case run.State != store.Done:
		return "error, no verdict", untoldColour
	case now.Sub(run.Began()) > store.VerifiedLately:
		if standing.ToldAt == nil {
			return "never verified", untoldColour
		}
		return "not verified since " + standing.ToldAt.UTC().Format("2 Jan 2006"), untoldColour
	case run.Verdict == report.Healthy && standing.Unresolved > 0:
		return fmt.Sprintf("%s open · last run %s · %s", report.Count(standing.Unresolved, "incident"), run.Verdict, runScope(run)), untoldColour
	case run.Verdict == report.Healthy && isThin(run):
		return "healthy, thin scope · " + runScope(run), untoldColour
	case run.Verdict == report.Fixed:
		return "fixed, patch not applied · " + runScope(run), badgeColours[run.Verdict]
	default:
		return fmt.Sprintf("%s · %s", run.Verdict, runScope(run)), badgeColours[run.Verdict]
	}
}

const badgeTemplate = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="reprobe: %[4]s">` +
	`<title>reprobe: %[4]s</title><clipPath id="c"><rect width="%[1]d" height="20" rx="3"/></clipPath>` +
	`<g clip-path="url(#c)"><rect width="%[1]d" height="20" fill="%[3]s"/><rect width="56" height="20" fill="#2b303b"/></g>` +
	`<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">` +
	`<text x="6" y="14" textLength="44">reprobe</text><text x="63" y="14" textLength="%[2]d">%[4]s</text></g></svg>`

// badgeSVG fits the text to an estimated width, since the viewer's font is unknown.
func badgeSVG(text, colour string) string {
	width := len([]rune(text)) * 59 / 10
	return fmt.Sprintf(badgeTemplate, width+70, width, colour, html.EscapeString(text))
}

func (s *Server) badgePublish(c echo.Context) error {
	public := c.FormValue("public") == "on"
	if public && !projectOf(c).Open {
		return &store.Invalid{Message: "A private project has no badge, since anybody could read it."}
	}
	if err := s.store.SetBadgePublic(contextOf(c), projectOf(c).ID, public); err != nil {
		return err
	}
	news := "The badge is withdrawn."
	if public {
		news = "The badge is public."
	}
	return s.done(c, fmt.Sprintf("/projects/%d", projectOf(c).ID), news)
}
