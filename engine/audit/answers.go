package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine"
	"reprobe/engine/audit/rules"
	"reprobe/engine/config"
	"reprobe/engine/report"
	"reprobe/engine/textfile"
)

// answers is what each Express app of a folder answered before a change.
type answers []appAnswers

type appAnswers struct {
	Dir string `json:"dir"`
	// Pointed says that the engine has to be told of Dir, as the owner's config names no app.
	Pointed  bool                `json:"pointed"`
	Observed *engine.Observation `json:"observed"`
}

func record(ctx context.Context, dir string, apps []report.AuditApp, o Options) (answers, error) {
	settings, err := config.Load(dir, o.Engine.Config, nil)
	if err != nil {
		return nil, err
	}
	apps = slices.DeleteFunc(slices.Clone(apps), func(app report.AuditApp) bool { return app.Stack != rules.Express })
	var all answers
	for _, app := range apps {
		one := appAnswers{Dir: app.Dir, Pointed: settings.Dir == "" && (settings.Start == "" || len(apps) > 1)}
		switch {
		case o.NoBoot != "":
			one.Observed = &engine.Observation{Cause: o.NoBoot}
		case settings.Dir != "" && settings.Dir != app.Dir && len(apps) > 1:
			one.Observed = &engine.Observation{Cause: "The config is for the app in " + settings.Dir + "."}
		default:
			o.step("Booting %s as it is", one.name())
			if one.Observed, err = engine.Observe(ctx, dir, one.options(o.Engine)); err != nil {
				return nil, err
			}
			freeErrorPages(one.Observed)
		}
		all = append(all, one)
	}
	return all, nil
}

// freeErrorPages holds Express's built-in error page to its status alone, since
// an error handler of the app's own is meant to replace it.
func freeErrorPages(observed *engine.Observation) {
	const builtIn = "<title>Error</title>\n</head>\n<body>\n<pre>"
	for _, baseline := range observed.Baselines {
		for _, samples := range baseline.Samples {
			for i, sample := range samples {
				samples[i].StatusOnly = sample.Status >= http.StatusBadRequest && bytes.Contains(sample.Body, []byte(builtIn))
			}
		}
	}
}

func (a appAnswers) options(o engine.Options) engine.Options {
	if !a.Pointed {
		return o
	}
	overlay := map[string]any{}
	// The overlay has been read once already, so it parses.
	if parsed, _ := textfile.ParseYAML("", textfile.Decode(o.Config)); parsed != nil && parsed.Kind == textfile.Object {
		overlay = parsed.Value().(map[string]any)
	}
	overlay["dir"] = a.Dir
	o.Config, _ = json.Marshal(overlay)
	return o
}

func (a appAnswers) name() string {
	if a.Dir == "." {
		return "the app"
	}
	return "the app in " + a.Dir
}

// broken boots each app that booted before, and names what no longer answers as it did.
func (all answers) broken(ctx context.Context, dir string, o engine.Options) ([]string, error) {
	var broken []string
	for _, app := range all {
		if !app.Observed.Booted {
			continue
		}
		found, err := engine.Regressions(ctx, dir, app.Observed, app.options(o))
		if err != nil {
			return nil, err
		}
		broken = append(broken, found...)
	}
	return broken, nil
}

func (all answers) any() bool {
	return slices.ContainsFunc(all, func(app appAnswers) bool { return app.Observed.Booted })
}

// complete says whether there are answers of every app to hold a change against.
func (all answers) complete() bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(app appAnswers) bool {
		return !app.Observed.Booted || app.Observed.Requests() == app.Observed.Uncompared()
	})
}

// note says how far a change that broke nothing was really tried.
func (all answers) note() string {
	if len(all) == 0 {
		return "Nothing was booted or built, as there is no Express app."
	}
	var notes []string
	for _, app := range all {
		switch requests := app.Observed.Requests(); {
		case !app.Observed.Booted:
			notes = append(
				notes,
				fmt.Sprintf(
					"NOT CHECKED: %s was not booted with the change, so it is unknown whether its routes still answer. %s",
					app.name(),
					app.Observed.Cause,
				),
			)
		case requests == 0:
			notes = append(notes, fmt.Sprintf("NOT CHECKED: %s boots before and after, but gave no answer to compare.", app.name()))
		case app.Observed.Uncompared() > 0:
			left := app.Observed.Uncompared()
			notes = append(
				notes,
				fmt.Sprintf(
					"Booted before and after, %s gave the same answers to %s. NOT CHECKED: %d more, behind a rate limiter or a read-only run.",
					app.name(),
					report.Count(requests-left, "request"),
					left,
				),
			)
		default:
			notes = append(
				notes,
				fmt.Sprintf("Booted before and after, %s gave the same answers to %s.", app.name(), report.Count(requests, "request")),
			)
		}
	}
	return strings.Join(notes, " ")
}
