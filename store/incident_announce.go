package store

import (
	"fmt"
	"strings"

	"gorm.io/gorm"

	"reprobe/store/incident"
)

const maxAnnounced = 5

// announceIncidents sends one message for all that a run changed, leaving out what was muted.
func (s *Store) announceIncidents(tx *gorm.DB, f *finished, changes []incident.Update) error {
	news := map[incident.State]string{incident.Open: "New incident", incident.Regressed: "Regressed", incident.Resolved: "Resolved"}
	var lines []string
	var path string
	for _, change := range changes {
		if !change.WasMuted {
			lines, path = append(lines, fmt.Sprintf("%s: %s", news[change.State], change.Summary())), change.Path()
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if len(lines) > 1 {
		path = fmt.Sprintf("/projects/%d/incidents?state=all", f.Project.ID)
	}
	if more := len(lines) - maxAnnounced; more > 0 {
		lines = append(lines[:maxAnnounced], fmt.Sprintf("And %d more.", more))
	}
	return s.announce(tx, f.Project, strings.Join(lines, "\n"), path)
}
