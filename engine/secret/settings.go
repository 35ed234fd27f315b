package secret

import (
	"maps"
	"slices"
	"strings"

	"reprobe/engine/config"
	"reprobe/engine/scenario"
)

// AddSettings takes in the secrets of the config, of a project's secret variables, and of the shell, which is given as NAME=value.
func (m *Masker) AddSettings(cfg config.Config, variables map[string]string, shell []string) {
	// The owner has called these secret, which is believed of all but a plain setting such as DB_NAME=orders.
	given := slices.AppendSeq(slices.Clone(cfg.Secrets), maps.Values(variables))
	declared := slices.Clone(given)
	take := func(name, value string) {
		m.addVariable(name, value)
		if namesSetting(name) && (isPlain(value) || strings.Trim(value, "0123456789.") == "") {
			declared = slices.DeleteFunc(declared, func(other string) bool { return other == value })
		}
	}
	for _, pair := range shell {
		name, value, _ := strings.Cut(pair, "=")
		take(name, value)
	}
	for name, value := range variables {
		take(name, value)
	}
	m.Add(declared...)
	for _, settings := range []map[string]string{cfg.Env, cfg.Headers} {
		for name, value := range settings {
			m.addVariable(name, value)
		}
	}
	for _, login := range append(slices.Collect(maps.Values(cfg.Actors)), cfg.Login) {
		if login != nil {
			m.Add(secretsInside(login.Route)...)
			m.addField("", login.JSON)
			for name, value := range login.Form {
				m.addVariable(name, value)
			}
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.given, m.params = given, cfg.Params
}

// addVariable judges a value by its name and by its look.
func (m *Masker) addVariable(name, value string) {
	switch {
	case NamesCredential(name), !namesSetting(name) && !strings.HasPrefix(value, "/") && slices.Contains(randomTokens(value), value):
		m.Add(value)
	case strings.Contains(value, "PRIVATE KEY-----"), schemeAndToken.MatchString(value) && !isPlain(value):
		m.Add(value)
	default:
		m.Add(secretsInside(value)...)
	}
}

func (m *Masker) addField(name string, value any) {
	switch value := value.(type) {
	case nil, bool:
	case map[string]any:
		for key, member := range value {
			m.addField(key, member)
		}
	case []any:
		for _, item := range value {
			m.addField(name, item)
		}
	default:
		m.addVariable(name, scenario.Text(value))
	}
}
