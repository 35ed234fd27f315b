package routes

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
)

// Listing is what `reprobe routes` prints.
type Listing struct {
	Schema     int            `json:"schema"`
	Routes     []report.Route `json:"routes"`
	Frameworks []string       `json:"frameworks,omitempty"`
	// Dir is the backend's folder, relative to the folder that was given.
	Dir string `json:"dir,omitempty"`
	// Served is set when the app was booted, and says whether it came up.
	Served *bool `json:"served,omitempty"`
	// Cause says why the list cannot be relied on. It is empty when it can.
	Cause string   `json:"cause,omitempty"`
	Help  []string `json:"help,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// List reads the routes of the app in one folder under a root from its source.
func List(ctx context.Context, root, dir string) (*Listing, error) {
	project, err := syntax.Load(ctx, root)
	if err != nil {
		return nil, err
	}
	found, frameworks := FromApp(project, dir)
	l := &Listing{Schema: report.Schema, Routes: []report.Route{}, Frameworks: frameworks, Dir: dir}
	for _, route := range found {
		l.Routes = append(l.Routes, route.Route)
	}
	for _, skipped := range project.Skipped() {
		l.Notes = append(l.Notes, "Not read: "+skipped+".")
	}
	const tryLive = "Add --live to boot the app and ask its router."
	switch {
	case len(project.Files()) == 0 && len(project.Skipped()) > 0:
		l.Cause = "None of the source here could be read."
	case len(project.Files()) == 0:
		l.Cause = "There is no JavaScript, TypeScript or Python source here."
	case len(found) == 0:
		l.Cause, l.Help = "The source declares no route that Reprobe can read.", []string{tryLive}
	case l.unresolved() == len(found):
		l.Cause, l.Help = "No route's path could be worked out from the source.", []string{tryLive}
	case l.unresolved() > 0:
		l.Help = []string{tryLive}
	}
	return l, ctx.Err()
}

// ListingOf gives the routes that booting an app showed.
func ListingOf(r *report.Report) *Listing {
	l := &Listing{
		Schema: report.Schema, Routes: append([]report.Route{}, r.Routes...), Frameworks: r.App.Frameworks, Dir: r.App.Dir,
		Served: &r.Served, Notes: r.Notes,
	}
	switch {
	case !r.Served:
		l.Cause, l.Help = "The app did not boot, so its live routes are not known. "+r.Cause, r.Help
	case l.unresolved() == len(l.Routes):
		l.Cause = "The app booted, but neither its source, its router nor an OpenAPI document gave a route."
	}
	return l
}

func (l *Listing) unresolved() (count int) {
	for _, route := range l.Routes {
		if route.Reason == report.ReasonUnresolved {
			count++
		}
	}
	return count
}

// ExitCode is good only when some route's path is known, and a boot that was asked for worked.
func (l *Listing) ExitCode() int {
	if l.Cause != "" {
		return report.ExitUnresolved
	}
	return report.ExitGood
}

// Write prints the listing as a table, with what is not known below it.
func (l *Listing) Write(w io.Writer) error {
	var out strings.Builder
	if len(l.Routes) > 0 {
		l.writeTable(&out)
		fmt.Fprintf(&out, "\n%s\n", report.Printable(l.summary()))
	}
	for _, lines := range [][]string{l.Notes, {l.Cause}, l.Help} {
		for _, line := range lines {
			if line != "" {
				fmt.Fprintln(&out, report.Printable(line))
			}
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (l *Listing) writeTable(out *strings.Builder) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(method, path, sources, place string) {
		if l.Served != nil {
			path += "\t" + sources
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", method, path, place)
	}
	row("METHOD", "PATH", "FOUND IN", "DECLARED AT")
	for _, route := range l.Routes {
		var sources []string
		for _, source := range route.Sources {
			sources = append(sources, string(source))
		}
		place := route.DeclaredAt
		if route.Reason == report.ReasonUnresolved {
			place += "  unresolved: " + route.Detail
		}
		row(report.Printable(route.Method), report.Printable(route.Path), strings.Join(sources, ", "), report.Printable(place))
	}
	table.Flush()
}

func (l *Listing) summary() string {
	summary := fmt.Sprintf("%d routes", len(l.Routes))
	if len(l.Routes) == 1 {
		summary = "1 route"
	}
	if len(l.Frameworks) > 0 {
		summary += " (" + strings.Join(l.Frameworks, ", ") + ")"
	}
	if l.Dir != "" && l.Dir != "." {
		summary += " in " + l.Dir
	}
	if count := l.unresolved(); count > 0 {
		summary += fmt.Sprintf(", %d unresolved", count)
	}
	if l.Served == nil {
		return summary + ". Read from the source; nothing was run."
	}
	return summary + "."
}
