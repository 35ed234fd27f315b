package ui

import (
	"fmt"
	"strings"
)

// Tab is one page of a project, by its address below the project's own.
type Tab string

// The tabs of a project.
const (
	TabOverview     Tab = ""
	TabRuns         Tab = "/runs"
	TabComparisons  Tab = "/comparisons"
	TabIncidents    Tab = "/incidents"
	TabTrends       Tab = "/trends"
	TabExpectations Tab = "/expectations"
	TabAudit        Tab = "/audit"
	TabSettings     Tab = "/settings"
)

// Project names the project that a page belongs to.
type Project struct {
	ID   int64
	Name string
}

// Path is the address of one of the project's tabs.
func (p Project) Path(tab Tab) string { return fmt.Sprintf("/projects/%d%s", p.ID, tab) }

// Link is one entry of a row of tabs, or the way back from a page.
type Link struct {
	Label, Path string
	// Count is shown beside the label unless it is empty.
	Count   string
	Current bool
	icon    string
}

func projectTabs(project Project, current Tab) []Link {
	link := func(label string, tab Tab) Link {
		return Link{Label: label, Path: project.Path(tab), Current: tab == current}
	}
	return []Link{
		link("Overview", TabOverview),
		link("Runs", TabRuns),
		link("Comparisons", TabComparisons),
		link("Incidents", TabIncidents),
		link("Trends", TabTrends),
		link("Expectations", TabExpectations),
		link("Audit", TabAudit),
		link("Settings", TabSettings),
	}
}

func mainLinks(path string, inProject bool) []Link {
	link := func(label, to, icon string) Link {
		return Link{Label: label, Path: to, icon: icon, Current: !inProject && strings.HasPrefix(path, to)}
	}
	return []Link{
		{Label: "Projects", Path: "/", icon: "house", Current: inProject || path == "/" || strings.HasPrefix(path, "/projects")},
		link("Incidents", "/incidents", "siren"),
		link("Runs", "/runs", "play"),
		link("Trends", "/trends", "chart-column"),
	}
}
