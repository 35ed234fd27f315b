package app

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
)

// findHostName looks for a name that the app answers to, if it refuses its loopback address.
func (a *App) findHostName(ctx context.Context, p *Process) {
	names := a.plan.HostNames()
	if len(names) == 0 || !p.refusesHost(ctx, "") {
		return
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !p.refusesHost(ctx, name) }); i >= 0 {
		a.hostName = names[i]
		a.notes = append(a.notes, fmt.Sprintf("The app refuses the host name %s, so requests named it %s.", p.Origin.Hostname(), a.hostName))
	}
}

// refusesHost asks for a path that no app has, so that no handler runs.
func (p *Process) refusesHost(ctx context.Context, name string) bool {
	ctx, cancel := context.WithTimeout(ctx, hostPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.Origin.String()+questionPath, nil)
	if err != nil {
		return false
	}
	if name != "" {
		request.Host = net.JoinHostPort(name, p.Origin.Port())
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusMisdirectedRequest}, response.StatusCode)
}
