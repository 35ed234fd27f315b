package launch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/host/service"
	"reprobe/engine/report"
)

// Services lists those that the app was given.
func (p *Plan) Services() (list []report.Service) {
	p.supplyLock.Lock()
	supplied := maps.Clone(p.supplied)
	p.supplyLock.Unlock()
	for _, name := range service.Names {
		if addresses, ok := supplied[name]; ok {
			list = append(list, report.Service{Name: name, Version: p.servers.Version(name), Addresses: addresses})
		}
	}
	return list
}

// MissingServices lists the servers that the app wanted and could not be given.
func (p *Plan) MissingServices() (missing []SetupError) {
	p.supplyLock.Lock()
	defer p.supplyLock.Unlock()
	for _, name := range service.Names {
		if lack, ok := errors.AsType[*service.NotInstalledError](p.unsupplied[name]); ok {
			missing = append(missing, SetupError{
				Cause: fmt.Sprintf(
					"The app needs %s, which is not installed on this machine.",
					service.Title(name),
				),
				Help: []string{installAdvice(lack)},
			})
		} else if err := p.unsupplied[name]; err != nil {
			first, rest, _ := strings.Cut(err.Error(), "\n")
			missing = append(missing, SetupError{Cause: "Reprobe could not " + first + ".", Help: distinct([]string{rest})})
		}
	}
	return missing
}

func installAdvice(lack *service.NotInstalledError) string {
	return fmt.Sprintf("Install %s with `%s`.", service.Title(lack.Name), lack.Command)
}

// AwaitServices waits until an app that has just booted is done with its databases.
func (p *Plan) AwaitServices(ctx context.Context) { p.servers.Settle(ctx) }

// Mail is what the app has sent since the checkpoint, oldest first.
func (p *Plan) Mail() []service.Message { return p.servers.Mail() }

// Data gives a digest of each table, collection, Redis database and written file.
func (p *Plan) Data(ctx context.Context) (map[string]string, error) {
	data, err := p.servers.Data(ctx)
	maps.Copy(data, p.files.Data())
	return data, err
}

// ServiceSecrets are the passwords that the app has used for a service, or that its settings hold for one.
func (p *Plan) ServiceSecrets() []string {
	if p.servers == nil {
		return nil
	}
	secrets := distinct(slices.Concat(p.wanted.passwords, p.servers.Passwords()))
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == givenPassword })
}

// SeedText holds the scripts and fixtures that filled the database, what they printed,
// and the settings that were made up, of which a seed may have made its first account.
func (p *Plan) SeedText() string {
	text := p.seedText.String()
	for _, name := range p.madeUp {
		text += name + "=" + p.redirected[name] + "\n"
	}
	return text
}
