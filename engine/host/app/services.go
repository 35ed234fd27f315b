package app

import (
	"context"

	"reprobe/engine/host/launch"
	"reprobe/engine/host/service"
	"reprobe/engine/report"
)

// Services lists the throwaway servers that the app was given.
func (a *App) Services() []report.Service { return a.plan.Services() }

// MissingServices lists the servers that the app wanted and the machine lacks, with the command that installs each.
func (a *App) MissingServices() []launch.SetupError { return a.plan.MissingServices() }

// Mail is what the app has sent since it was booted, oldest first.
func (a *App) Mail() []service.Message { return a.plan.Mail() }

// Data gives a digest, such as "3 rows 9f2c…", of each table, collection and Redis database as
// it stands, keyed like "postgres:orders", "sqlite:orders" or "redis:0", and of each other file
// that the app has written, keyed like "file:data/db.json". An empty one may be left out.
func (a *App) Data(ctx context.Context) (map[string]string, error) { return a.plan.Data(ctx) }

// SeedText holds the scripts and fixtures that filled the database, and what they printed.
func (a *App) SeedText() string { return a.plan.SeedText() }

// ServiceSecrets are the passwords that the app has used for a service, or that its settings hold for one.
func (a *App) ServiceSecrets() []string { return a.plan.ServiceSecrets() }
