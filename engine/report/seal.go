package report

import "strings"

// TellsOfSeal is false for a report that was stored before runs were sealed.
// Such a report also does not know which requests were accepted.
func (r *Report) TellsOfSeal() bool { return r.App.Sealed || r.App.Unsealed != "" }

// SealText says whether the app was kept from the machine's network and files. It is empty when the report does not tell.
func (r *Report) SealText() string {
	switch {
	case r.App.Sealed:
		return "sealed"
	case r.App.Unsealed != "":
		return "not sealed: " + r.App.Unsealed
	}
	return ""
}

// Meaning says why a run sent no write, and is empty for one that did.
func (r ReadOnly) Meaning() string {
	return map[ReadOnly]string{
		ReadOnlyAsked:    "only GET was sent, as asked",
		ReadOnlyUnsealed: "only GET was sent, since the run was not sealed",
	}[r]
}

// String is "postgres 15.4 at db:5432".
func (s Service) String() string {
	text := strings.TrimSpace(s.Name + " " + s.Version)
	if len(s.Addresses) > 0 {
		text += " at " + strings.Join(s.Addresses, " and ")
	}
	return text
}

func (r *Report) servicesText() string {
	var services []string
	for _, service := range r.Services {
		services = append(services, service.String())
	}
	return strings.Join(services, ", ")
}

func (r *Report) refusedText() string {
	if len(r.BlockedHosts) == 0 {
		return ""
	}
	return shortList(r.BlockedHosts) + " (see `allowHosts` and `stubs` in the config)"
}

func (r *Report) acceptedText() string {
	if !r.Served || !r.TellsOfSeal() {
		return ""
	}
	return Count(r.Scope.Accepted, "route") + " accepted a valid request"
}
