package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report/repro"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/web/api"
)

const exportBatch = 1000

var codeFence = regexp.MustCompile("```+")

func incidentPatchName(i *incident.Incident) string {
	return fmt.Sprintf("reprobe-incident-%d.patch", i.ID)
}

func (s *Server) incidentPatch(c echo.Context) error {
	i, err := s.incidentOf(c)
	if err != nil {
		return err
	}
	if i.FixRunID == nil {
		return echo.NewHTTPError(http.StatusNotFound, "This incident has no verified patch.")
	}
	return sendFile(c, incidentPatchName(i), patchType, i.Patch)
}

func (s *Server) incidentScript(c echo.Context) error {
	i, err := s.incidentOf(c)
	if err != nil {
		return err
	}
	if i.Steps() == nil {
		return echo.NewHTTPError(http.StatusNotFound, "This incident has no requests to replay.")
	}
	crash := *i.Evidence.Crash
	crash.Steps = i.Steps()
	script := repro.Script(crash, i.Evidence.Actors, i.Evidence.Language)
	return sendFile(c, fmt.Sprintf("repro-incident-%d.sh", i.ID), "text/x-shellscript; charset=utf-8", []byte(script))
}

func (s *Server) incidentJSON(c echo.Context) error {
	i, err := s.incidentOf(c)
	if err != nil {
		return err
	}
	// Both have actors, and JSON leaves out two fields of one name at one depth.
	type summary struct{ api.Incident }
	encoded, err := json.MarshalIndent(struct {
		summary
		incident.Evidence
		Patch string `json:"patch,omitempty"`
	}{summary{api.IncidentOf(s.absoluteURL(c, ""), i)}, i.Evidence, string(i.Patch)}, "", "  ")
	if err != nil {
		return err
	}
	return sendFile(c, fmt.Sprintf("reprobe-incident-%d.json", i.ID), echo.MIMEApplicationJSON, encoded)
}

// incidentMarkdown is for a ticket. All that the app said goes in code blocks, where it stays text.
func (s *Server) incidentMarkdown(c echo.Context) error {
	i, err := s.incidentViewOf(c)
	if err != nil {
		return err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "# Incident %d: %s\n\n%s\n\nFirst seen %s, last seen %s; runs that saw it: %d.\n", i.ID, incidentStateWords(i.State),
		s.absoluteURL(c, i.Path()), i.FirstSeen.UTC().Format(time.RFC3339), i.LastSeen.UTC().Format(time.RFC3339), i.Occurrences)
	block := func(heading, language string, lines ...string) {
		if text := strings.Trim(strings.Join(lines, "\n"), "\n"); text != "" {
			fence := "```" + strings.Join(codeFence.FindAllString(text, -1), "")
			fmt.Fprintf(&b, "\n## %s\n\n%s%s\n%s\n%s\n", heading, fence, language, text, fence)
		}
	}
	block("What happened", "", i.Title, i.Route, i.Location)
	block("Why it was not re-checked", "", i.Unchecked)
	if crash := i.Evidence.Crash; crash != nil {
		var stack []string
		for _, frame := range crash.Frames {
			stack = append(stack, strings.TrimSpace(framePlace(frame)+" "+frame.Function))
		}
		block("Steps", "", crash.StepLines()...)
		block("To see it again", "sh", crash.OneCommand())
		block("The same cause also crashes", "", i.otherRequests()...)
		block("Stack", "", stack...)
	}
	if i.fixRun != nil {
		block("Verified patch", "diff", string(i.Patch))
		block("About the patch", "", i.patch().lead)
		block("The patch assumes", "", i.Evidence.Assumes...)
	}
	return sendFile(c, fmt.Sprintf("reprobe-incident-%d.md", i.ID), "text/markdown; charset=utf-8", []byte(b.String()))
}

func incidentStateWords(state incident.State) string {
	if state == incident.Closed {
		return "closed, unverified"
	}
	return string(state)
}

func (s *Server) incidentCSV(c echo.Context) error {
	filter, _, filterErr := incidentFilterOf(c)
	names, namesErr := s.projectNames(c)
	users, usersErr := s.store.Users(contextOf(c))
	if err := errors.Join(filterErr, namesErr, usersErr); err != nil {
		return err
	}
	filter.Order, filter.Offset, filter.Limit = store.ByNumber, 0, exportBatch
	sheet := newSheet(
		"id",
		"project",
		"state",
		"kind",
		"title",
		"route",
		"location",
		"assignee",
		"runs",
		"first_seen",
		"last_seen",
		"fix_on_offer",
		"not_rechecked",
	)
	for {
		incidents, more, err := s.store.Incidents(contextOf(c), filter)
		if err != nil {
			return err
		}
		for _, i := range incidents {
			sheet.add(i.ID, names[i.ProjectID], incidentStateWords(i.State), i.Kind, i.Title, i.Route, i.Location, assigneeName(users, &i),
				i.Occurrences, i.FirstSeen, i.LastSeen, i.FixOnOffer(), i.Unchecked)
			filter.BelowID = i.ID
		}
		if !more {
			return sheet.send(c, "reprobe-incidents.csv")
		}
	}
}
