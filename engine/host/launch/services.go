package launch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"reprobe/engine/host/service"
)

// services are the throwaway servers of one run.
type services struct {
	servers *service.Set
	wanted  *needs
	// startServer waits for as long as the preparation may.
	startServer func(name string) (address string, err error)
	// redirected holds the value that each of the app's settings was given in place of its own.
	redirected map[string]string
	files      *service.Files

	// What set-up has run, and what its last step printed.
	seedText  strings.Builder
	loadedSQL []string
	printed   string
	ranSetUp  bool

	// supplyLock guards the maps, since the seal asks from any goroutine.
	supplyLock sync.Mutex
	// fronts maps the port of each running server to its name.
	fronts map[int]string
	// supplied holds, for each service that the app was given, where it looked for it.
	supplied map[string][]string
	// unsupplied holds why a service that the app wanted could not be started.
	unsupplied map[string]error
}

// startServices works out what the app wants, and has those servers start while it is installed.
func (p *Plan) startServices(ctx context.Context) error {
	p.wanted = readNeeds(p.app, p.settings())
	p.redirected = map[string]string{}
	p.fronts, p.supplied, p.unsupplied = map[int]string{}, map[string][]string{}, map[string]error{}
	p.servers = service.NewSet(service.Options{
		Dir: filepath.Join(filepath.Dir(p.copy.Scratch()), "db"), Cache: p.cache, Hidden: p.baseRunner().Hidden, Notice: p.options.Step,
		ReplicaSet: p.wanted.replicaSet, Extensions: p.wanted.extensions,
		Passwords: distinct(slices.Concat([]string{givenPassword}, p.wanted.passwords, p.wanted.guesses)),
	})
	p.startServer = func(name string) (string, error) { return p.serverAddress(ctx, name) }
	for _, name := range slices.Concat(p.config.Services, p.likelyServices()) {
		p.servers.Warm(name)
	}
	for _, name := range p.config.Services {
		p.announce("Starting a throwaway " + service.Title(name))
		_, err := p.startServer(name)
		if lack, ok := errors.AsType[*service.NotInstalledError](err); ok {
			return &SetupError{
				Cause: fmt.Sprintf("The config asks for `services: [%s]`, and this machine has no %s.", name, service.Title(name)),
				Help:  []string{installAdvice(lack)},
			}
		}
		if err != nil {
			return err
		}
		p.supply(name, "", nil)
	}
	return nil
}

// likelyServices are worth starting before the app asks, so that its first connection does not time out.
func (p *Plan) likelyServices() []string {
	if !p.sealed {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.wanted.drivers), func(name string) bool {
		return isSQL(name) && p.wanted.sqlite && !slices.Contains(p.wanted.named, name)
	})
}

func (p *Plan) serverAddress(ctx context.Context, name string) (string, error) {
	address, err := p.servers.Start(ctx, name)
	if err != nil {
		return "", err
	}
	_, port, _ := net.SplitHostPort(address)
	number, _ := strconv.Atoi(port)
	p.supplyLock.Lock()
	defer p.supplyLock.Unlock()
	p.fronts[number] = name
	return address, nil
}

// supply records that the app wanted a service, where it looked if that is known, and what came of it.
func (p *Plan) supply(name, lookedAt string, failure error) {
	p.supplyLock.Lock()
	defer p.supplyLock.Unlock()
	if failure == nil {
		p.supplied[name] = distinct(append(p.supplied[name], lookedAt))
	} else if !errors.Is(failure, context.Canceled) {
		p.unsupplied[name] = failure
	}
}

// wasWanted reports whether the app was given a service, or would have been if the machine had it.
func (p *Plan) wasWanted(name string) bool {
	p.supplyLock.Lock()
	defer p.supplyLock.Unlock()
	_, supplied := p.supplied[name]
	return supplied || p.unsupplied[name] != nil
}

// frontAt gives the service that runs on a port of this machine, or "".
func (p *Plan) frontAt(port int) string {
	p.supplyLock.Lock()
	defer p.supplyLock.Unlock()
	return p.fronts[port]
}

// serviceAt gives the loopback address of the throwaway service that stands in for
// a host and port, or with port 0 for a Unix socket's path. It is "" if none does.
// The seal calls it, from any goroutine, for each connection that is not to the app itself.
func (p *Plan) serviceAt(ctx context.Context, host string, port int) string {
	if p.servers == nil {
		return ""
	}
	name, lookedAt := p.frontAt(port), ""
	if name == "" {
		if name, lookedAt = p.wanted.serviceAt(host, port), host; port != 0 {
			lookedAt = net.JoinHostPort(host, strconv.Itoa(port))
		}
	}
	if name == "" || p.isAllowedHost(lookedAt) {
		return ""
	}
	address, err := p.serverAddress(ctx, name)
	if err == nil && name == service.SMTP && (port == 465 || port == 2465) {
		address, err = p.servers.StartSMTPS(ctx)
	}
	if p.supply(name, lookedAt, err); port != 0 {
		p.servers.AnswerTo(host)
	}
	return address
}

// isAllowedHost tells an address at which the owner lets the app reach the real thing.
func (p *Plan) isAllowedHost(address string) bool {
	allowed := p.config.Network.AllowHosts
	return slices.Contains(allowed, strings.ToLower(address)) || slices.Contains(allowed, strings.ToLower(withoutPort(address)))
}

func (p *Plan) saveServices(ctx context.Context) error {
	p.files = service.WatchFiles(p.copy.Root())
	return p.servers.Checkpoint(ctx)
}

func (p *Plan) restoreServices(ctx context.Context) error {
	p.files.Rebase()
	return p.servers.Restore(ctx)
}

func (p *Plan) closeServices() error {
	if p.servers == nil {
		return nil
	}
	return p.servers.Close()
}
