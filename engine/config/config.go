// Package config reads .reprobe/config.yaml.
package config

import "time"

// Config is an owner's settings for one app. Every field is optional.
type Config struct {
	Dir                 string
	Install             string
	Build               string
	Setup               []string
	Start               string
	Env                 map[string]string
	Services            []string
	Headers             map[string]string
	Login               *Login
	Actors              map[string]*Login
	Params              map[string]map[string]string
	Allow               []string
	Exclude             []string
	AllowRemoteDatabase bool
	ReadOnly            bool
	Network             Network
	OpenAPI             string
	Timeouts            Timeouts
	// Waive gives the reason for each audit rule that does not apply.
	Waive map[string]string
	// Accept gives the reason for each change that a comparison finds and that is intended, by its id.
	Accept map[string]string

	// Secrets are the values that ${NAME} read, to be masked in reports and logs.
	Secrets []string
}

// Login is the one POST that Reprobe fires.
type Login struct {
	Route string
	JSON  map[string]any
	Form  map[string]string
	// Token is the path of a token in the answer.
	Token string
	// Scheme stands before the token in the Authorization header. Empty means Bearer.
	Scheme string
}

// Timeouts bound the waits of a run. Zero means the default.
type Timeouts struct {
	Boot    time.Duration
	Request time.Duration
	Probe   time.Duration
}
