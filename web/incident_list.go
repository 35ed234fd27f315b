package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/web/param"
	"reprobe/web/ui"
)

const incidentsPerPage = 25

var unresolvedStates = []incident.State{incident.Open, incident.Regressed}

// incidentTab is one value of the address's state. The first is the default.
type incidentTab struct {
	ui.Option
	states []incident.State
	// empty says why the tab has nothing in it.
	empty string
}

var incidentTabs = []incidentTab{
	{
		ui.Option{Value: "", Label: "Open"},
		unresolvedStates,
		"No run of the main branch has left a crash or a broken answer open. That speaks only for the routes that were probed.",
	},
	{
		ui.Option{Value: "regressed", Label: "Regressed"},
		[]incident.State{incident.Regressed},
		"An incident is regressed when it comes back after it was resolved or closed.",
	},
	{
		ui.Option{Value: "muted", Label: "Muted"},
		[]incident.State{incident.Muted},
		"A muted incident is set aside, and is still re-checked by every run.",
	},
	{
		ui.Option{Value: "resolved", Label: "Resolved"},
		[]incident.State{incident.Resolved},
		"An incident is resolved when a run of the main branch replays its request and gets an answer.",
	},
	{
		ui.Option{Value: "closed", Label: "Closed, unverified"},
		[]incident.State{incident.Closed},
		"People close an incident that no run can re-check, such as one whose route is gone.",
	},
	{ui.Option{Value: "all", Label: "All"}, nil, "A crash or a broken answer on the main branch opens an incident. No run has seen one."},
}

var (
	incidentKinds = []ui.Option{
		{Value: "", Label: "Any kind"}, {Value: "crash", Label: "Crashes"}, {Value: "fixable", Label: "With a verified fix"},
		{Value: "answer", Label: "Wrong answers"}, {Value: "mobile", Label: "Mobile crashes"}, {Value: "unchecked", Label: "Not re-checked"},
	}
	incidentOrders = []ui.Option{
		{
			Value: "",
			Label: "Last seen",
		},
		{Value: string(store.ByFirstSeen), Label: "First seen"},
		{Value: string(store.ByOccurrences), Label: "Most runs"},
	}
)

type incidentListView struct {
	listing
	filter    store.IncidentFilter
	current   incidentTab
	incidents []incident.Incident
	more      bool
	counts    map[incident.State]int
	names     map[int64]string
	// users are for naming assignees, and people those who may see the projects listed.
	users, people []store.User
	me            *store.User
	manages       bool
	now           time.Time
}

func (s *Server) incidentList(c echo.Context) error {
	ctx := contextOf(c)
	view := incidentListView{listing: listingOf(c, ui.TabIncidents), me: userOf(c), manages: mayManage(c), now: s.store.Now()}
	var err error
	if view.filter, view.current, err = incidentFilterOf(c); err != nil {
		return err
	}
	var errs [5]error
	view.incidents, view.more, errs[0] = s.store.Incidents(ctx, view.filter)
	view.counts, errs[1] = s.store.IncidentCounts(ctx, visibleOf(c))
	view.names, errs[2] = s.projectNames(c)
	view.users, errs[3] = s.store.Users(ctx)
	view.people, errs[4] = s.store.People(ctx, visibleOf(c))
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if len(view.incidents) == 0 && view.filter.Offset > 0 {
		// A bulk action has emptied the page.
		return s.redirect(c, view.with("page", view.fallbackPage()))
	}
	return render(c, http.StatusOK, incidentListPage(view))
}

func incidentFilterOf(c echo.Context) (store.IncidentFilter, incidentTab, error) {
	filter := store.IncidentFilter{Within: visibleOf(c), Search: c.QueryParam("q"), Limit: incidentsPerPage}
	var states []ui.Option
	for _, tab := range incidentTabs {
		states = append(states, tab.Option)
	}
	var state, kind, order string
	var page int64
	var errs [5]error
	if c.QueryParam("state") != string(incident.Open) {
		state, errs[0] = queryChoice(c, "state", states)
	}
	kind, errs[1] = queryChoice(c, "kind", incidentKinds)
	order, errs[2] = queryChoice(c, "sort", incidentOrders)
	page, errs[3] = param.Number(c, "page")
	if c.QueryParam("assignee") == "nobody" {
		filter.Assignee = store.Nobody
	} else {
		filter.Assignee, errs[4] = param.Number(c, "assignee")
	}
	tab := incidentTabs[slices.IndexFunc(incidentTabs, func(t incidentTab) bool { return t.Value == state })]
	filter.States, filter.Order, filter.Offset = tab.states, store.IncidentOrder(order), int(max(page-1, 0))*incidentsPerPage
	if filter.WithFix, filter.Unchecked = kind == "fixable", kind == "unchecked"; !filter.WithFix && !filter.Unchecked {
		filter.Kind = incident.Kind(kind)
	}
	return filter, tab, errors.Join(errs[:]...)
}

// narrowed says that more than the state selects the list, so that the tabs' counts do not describe it.
func (v incidentListView) narrowed() bool {
	return v.filter.Search != "" || v.filter.Kind != "" || v.filter.WithFix || v.filter.Unchecked || v.filter.Assignee != 0
}

func (v incidentListView) count(tab incidentTab) (n int) {
	for state, incidents := range v.counts {
		if tab.states == nil || slices.Contains(tab.states, state) {
			n += incidents
		}
	}
	return n
}

func (v incidentListView) tabs() (links []ui.Link) {
	for _, tab := range incidentTabs {
		link := ui.Link{Label: tab.Label, Path: v.with("state", tab.Value, "page", ""), Current: tab.Value == v.current.Value}
		if !v.narrowed() {
			link.Count = fmt.Sprint(v.count(tab))
		}
		links = append(links, link)
	}
	return links
}

// lastPage holds only for a list that is not narrowed.
func (v incidentListView) lastPage() int {
	return max((v.count(v.current)+incidentsPerPage-1)/incidentsPerPage, 1)
}

// fallbackPage is where a page past the end leads. It is always an earlier one, and empty for the first.
func (v incidentListView) fallbackPage() string {
	if page := min(v.lastPage(), v.filter.Offset/incidentsPerPage); page > 1 && !v.narrowed() {
		return fmt.Sprint(page)
	}
	return ""
}

func (v incidentListView) pages() (summary, previous, next string) {
	page := v.filter.Offset/incidentsPerPage + 1
	summary = fmt.Sprint("Page ", page)
	if !v.narrowed() {
		summary += fmt.Sprint(" of ", v.lastPage())
	}
	if page > 1 {
		previous = v.with("page", fmt.Sprint(page-1))
	}
	if v.more {
		next = v.with("page", fmt.Sprint(page+1))
	}
	return summary, previous, next
}

// assigneeOptions lists people after the given options.
func assigneeOptions(people []store.User, options ...ui.Option) []ui.Option {
	for _, user := range people {
		options = append(options, ui.Option{Value: fmt.Sprint(user.ID), Label: cmp.Or(user.Name, user.Email)})
	}
	return options
}

func assigneeName(users []store.User, i *incident.Incident) string {
	for _, user := range users {
		if i.AssigneeID != nil && user.ID == *i.AssigneeID {
			return user.Name
		}
	}
	return ""
}
