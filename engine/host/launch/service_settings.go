package launch

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/host/service"
)

// The seal leads an app to its services wherever it looks. Without one, its settings have to.

const (
	// nowhere ends a host name that never resolves.
	nowhere = ".invalid"
	// These are given where the app has none of its own. Any others would do as well.
	givenUser, givenPassword, givenDatabase = "app", "throwaway-password", "app"
)

var (
	libpqString = regexp.MustCompile(`(^|\s)dbname\s*=`)
	libpqPlace  = regexp.MustCompile(`(^|\s)(host|hostaddr|port|service|ssl\w+|channel_binding)\s*=\s*\S*`)
	// needsRealServer finds in an address what no stand-in could satisfy: DNS records, a vendor's certificate, a bound login.
	needsRealServer = regexp.MustCompile(
		`(?i)^mongodb\+srv:|[?&\s](channel_binding|ssl_?(ca|cert|rootcert|accept)\w*|tlsC\w+|loadBalanced|sslnegotiation)=|=verify[-_]`,
	)
	placeholder = regexp.MustCompile(`<[^>]*>|\$\{|\{\{|\[[A-Z_ -]+\]`)
)

// settings lists the app's variables, those that win first.
func (p *Plan) settings() []variable {
	var all []variable
	for _, assigned := range slices.Backward(p.Runner.Env) {
		name, value, _ := strings.Cut(assigned, "=")
		all = append(all, variable{name: name, value: value})
	}
	all = append(all, p.dotenvVariables()...)
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(v variable) bool {
		defer func() { seen[v.name] = true }()
		return seen[v.name]
	})
}

// takesOver reports whether a setting is to be given another value.
func (p *Plan) takesOver(name string, v variable) bool {
	_, owners := p.config.Env[v.name]
	switch {
	case name == "" || owners && reference.MatchString(v.value):
		return false
	case p.sealed:
		return isBlank(v) && !owners || needsRealServer.MatchString(v.value)
	case slices.Contains(p.config.Services, name) && !owners:
		return true
	default:
		return name != service.SMTP && remoteHost(v.name, v.value) == "" && !p.mayUseLocalData()
	}
}

// mayUseLocalData is the owner's choice to use the databases on this machine as they are.
func (p *Plan) mayUseLocalData() bool { return p.config.Network.Open || p.config.AllowRemoteDatabase }

// isBlank also tells what only stands in for a value, as an example's "your_database_url" does.
func isBlank(v variable) bool {
	_, part := splitSetting(v.name)
	_, notNumber := strconv.Atoi(v.value)
	switch {
	case v.value == "" || placeholder.MatchString(v.value) || v.value == "null":
		return true
	case strings.Contains(v.value, "://") || libpqString.MatchString(v.value):
		return false
	case part == partURL:
		return !plausibleHost.MatchString(v.value) || !strings.ContainsAny(v.value, ".:") && !isThisMachine(v.value)
	case part == partHost:
		return strings.Contains(v.value, " ")
	}
	return part == partPort && notNumber != nil
}

// redirect gives the value under which a setting leads to throwaway data. Others are the settings beside it.
func (p *Plan) redirect(v variable, others []variable) string {
	if !p.mayUseLocalData() {
		if inCopy := p.sqliteInCopy(v.value); inCopy != "" {
			return inCopy
		}
	}
	name, part := p.wanted.serviceOf(v, others)
	if name == "" && part != "" && slices.Contains(p.config.Services, service.Postgres) && postgresPart.MatchString(v.name) &&
		!strings.Contains(v.value, ":") {
		name = service.Postgres
	}
	switch {
	case !p.takesOver(name, v) || p.isOwnAddress(v.value):
		return v.value
	case isBlank(v):
		return cmp.Or(p.give(name, part, v, others), v.value)
	case part != partURL && part != partHost && part != partPort:
		return v.value
	}
	lookedAt := lookedAt(v, name, others)
	if p.isAllowedHost(lookedAt) {
		return v.value
	}
	host, port := p.handOver(name, lookedAt)
	address := net.JoinHostPort(host, port)
	_, _, noPort := net.SplitHostPort(v.value)
	switch u := parseServiceURL(v.value); {
	case u.service != "":
		return u.at(address)
	case libpqString.MatchString(v.value):
		return "host=" + host + " port=" + port + " " + strings.TrimSpace(libpqPlace.ReplaceAllString(v.value, ""))
	case part == partPort:
		return port
	case noPort == nil:
		return address
	}
	return p.hostAlone(name, host, v)
}

var postgresPart = regexp.MustCompile(`^(DB|DATABASE)_[A-Z]+$`)

// handOver gives the place of a service. Without a seal, one that cannot be had gets a place that leads nowhere.
func (p *Plan) handOver(name, lookedAt string) (host, port string) {
	if p.sealed {
		if host, port, err := net.SplitHostPort(lookedAt); err == nil {
			return host, port
		}
		return "127.0.0.1", strconv.Itoa(kindNamed(name).usual[0])
	}
	address, err := p.startServer(name)
	if p.supply(name, lookedAt, err); err != nil {
		return name + nowhere, strconv.Itoa(kindNamed(name).usual[0])
	}
	host, port, _ = net.SplitHostPort(address)
	return host, port
}

// hostAlone leads nowhere if an unsealed app does not read the port too, since it would reach the user's server on the usual one.
func (p *Plan) hostAlone(name, host string, v variable) string {
	prefix, _ := splitSetting(v.name)
	_, readsPort := p.wanted.reads()[prefix+"_PORT"]
	if p.sealed || readsPort || prefix == "PG" || name == service.Postgres && slices.Contains(p.config.Services, name) {
		return host
	}
	return name + nowhere
}

// isOwnAddress tells a setting that has been redirected.
func (p *Plan) isOwnAddress(value string) bool {
	if u := parseServiceURL(value); u.service != "" {
		value = u.hosts
	} else if rest, ok := strings.CutPrefix(value, "host=127.0.0.1 port="); ok {
		value, _, _ = strings.Cut(rest, " ")
	}
	port, _ := strconv.Atoi(strings.TrimPrefix(value, "127.0.0.1:"))
	return p.frontAt(port) != "" ||
		slices.Contains(service.Names, strings.TrimSuffix(withoutPort(value), nowhere)) && strings.Contains(value, nowhere)
}

// lookedAt is the host and port that a setting names, with those beside it.
func lookedAt(v variable, name string, others []variable) string {
	place := map[string]string{}
	if u := parseServiceURL(v.value); u.service != "" {
		place[partHost], _, _ = strings.Cut(u.hosts, ",")
	} else if hosts := databaseHosts(v.name, v.value); libpqString.MatchString(v.value) && hosts != nil {
		place[partHost] = hosts[0]
	} else {
		prefix, _ := splitSetting(v.name)
		for _, other := range others {
			if its, part := splitSetting(other.name); its == prefix && !isBlank(other) {
				place[part] = other.value
			}
		}
	}
	if _, _, err := net.SplitHostPort(place[partHost]); err == nil || strings.HasPrefix(place[partHost], "/") {
		return place[partHost]
	}
	return net.JoinHostPort(cmp.Or(place[partHost], "localhost"), cmp.Or(place[partPort], strconv.Itoa(kindNamed(name).usual[0])))
}
