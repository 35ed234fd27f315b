package web

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"reprobe/web/static"
)

const (
	get  = http.MethodGet
	post = http.MethodPost
)

// routes is every address that the server answers, with who may use it.
// A :project or :run in a path is loaded before the handler is called, and is a 404 to whoever may not see it.
func (s *Server) routes() []route {
	return slices.Concat(
		s.accountRoutes(),
		s.projectRoutes(),
		s.historyRoutes(),
		s.expectationRoutes(),
		s.auditRoutes(),
		s.apiRoutes(),
		s.comparisonRoutes(),
	)
}

func (s *Server) accountRoutes() []route {
	return []route{
		{get, healthPath, anyone, s.health},
		{get, "/static/*", anyone, echo.WrapHandler(http.StripPrefix("/static/", static.Handler()))},
		{get, "/sign-in", anyone, s.signInPage},
		{post, "/sign-in", anyone, s.signIn},
		{get, signOnPath, anyone, s.signOnBegin},
		{get, SignOnCallbackPath, anyone, s.signOnFinish},
		{post, "/sign-out", viewer, s.signOut},
		{get, "/welcome/:token", anyone, s.welcomePage},
		{post, "/welcome/:token", anyone, s.welcome},
		{get, "/account", viewer, s.accountPage},
		{post, "/account/name", viewer, s.accountRename},
		{post, "/account/password", viewer, s.accountPassword},
		{post, "/account/tokens", viewer, s.tokenCreate},
		{post, "/account/tokens/:token/revoke", viewer, s.tokenRevoke},
		{get, "/admin", admin, s.adminPage},
		{post, "/admin/invitations", admin, s.invitationCreate},
		{post, "/admin/invitations/:invitation/withdraw", admin, s.invitationWithdraw},
		{post, "/admin/users/:user", admin, s.userAccess},
		{post, "/admin/users/:user/reset", admin, s.userReset},
		{get, "/admin/groups", admin, s.groupsPage},
		{post, "/admin/groups", admin, s.groupCreate},
		{post, "/admin/groups/:group/members", admin, s.groupMember},
		{post, "/admin/groups/:group/delete", admin, s.groupDelete},
		{get, "/admin/access", admin, s.accessPage},
	}
}

func (s *Server) projectRoutes() []route {
	return []route{
		{get, "/projects/new", admin, s.projectNewPage},
		{post, "/projects", admin, s.projectCreate},
		{get, "/projects/:project/settings", viewer, s.settingsPage},
		{post, "/projects/:project/settings/runs", owner, s.setting(s.saveRunSettings)},
		{post, "/projects/:project/settings/source", admin, s.setting(s.saveSource)},
		{post, "/projects/:project/settings/config", admin, s.setting(s.saveConfig)},
		{post, "/projects/:project/settings/open", admin, s.setting(s.saveOpen)},
		{post, "/projects/:project/settings/grants", admin, s.setting(s.saveGrant)},
		{post, "/projects/:project/settings/variables", admin, s.setting(s.saveVariable)},
		{post, "/projects/:project/settings/webhook", admin, s.setting(s.saveWebhook)},
		{post, "/projects/:project/settings/forget", admin, s.setting(s.forgetSecret)},
		{post, "/projects/:project/settings/push", admin, s.pushSecretCreate},
		{post, "/projects/:project/settings/delete", admin, s.projectDelete},
		{get, "/projects/:project/reach", viewer, s.reachPage},
		{post, "/projects/:project/reach", owner, s.reachSave},
		{post, "/projects/:project/runs", owner, s.runStart},
		{get, "/runs/:run/live", viewer, s.runLive},
		{post, "/runs/:run/cancel", owner, s.runCancel},
	}
}

func (s *Server) historyRoutes() []route {
	return []route{
		{get, "/", viewer, s.home},
		{get, "/projects/:project", viewer, s.projectOverview},
		{get, "/projects/:project/badge.svg", anyone, s.badge},
		{post, "/projects/:project/badge", owner, s.badgePublish},
		{get, "/runs", viewer, s.runList},
		{get, "/projects/:project/runs", viewer, s.runList},
		{get, "/runs/:run", viewer, s.runShow},
		{get, "/runs/:run/progress", viewer, s.runProgress},
		{get, "/runs/:run/patch", viewer, s.runPatch},
		{get, "/runs/:run/log", viewer, s.runLog},
		{get, "/runs/:run/report.json", viewer, s.runReport},
		{get, "/runs/:run/compare", viewer, s.runCompare},
		{get, "/incidents", viewer, s.incidentList},
		{get, "/incidents.csv", viewer, s.incidentCSV},
		{get, "/projects/:project/incidents", viewer, s.incidentList},
		{get, "/projects/:project/incidents.csv", viewer, s.incidentCSV},
		{post, "/projects/:project/incidents", owner, s.incidentBulk},
		{get, "/projects/:project/incidents/:incident", viewer, s.incidentShow},
		{post, "/projects/:project/incidents/:incident", owner, s.incidentAct},
		{get, "/projects/:project/incidents/:incident/patch", viewer, s.incidentPatch},
		{get, "/projects/:project/incidents/:incident/export.json", viewer, s.incidentJSON},
		{get, "/projects/:project/incidents/:incident/export.md", viewer, s.incidentMarkdown},
		{get, "/projects/:project/incidents/:incident/repro.sh", viewer, s.incidentScript},
		{get, "/trends", viewer, s.trendShow},
		{get, "/trends.csv", viewer, s.trendCSV},
		{get, "/projects/:project/trends", viewer, s.trendShow},
		{get, "/projects/:project/trends.csv", viewer, s.trendCSV},
	}
}

func (s *Server) expectationRoutes() []route {
	const base = "/projects/:project/expectations"
	return []route{
		{get, expectationSchemaPath, anyone, expectationSchema},
		{get, base, viewer, s.expectationsHome},
		{get, base + "/drafts", viewer, s.expectationQueue},
		{post, base + "/drafts", owner, s.expectationDecide},
		{get, base + "/drafts/:draft", viewer, s.expectationReview},
		{post, base + "/drafts/:draft", owner, s.expectationApprove},
		{post, base + "/drafts/:draft/try", owner, s.expectationTry},
		{post, base + "/drafts/:draft/trial", owner, s.flowTrialStart},
		{get, base + "/declared/:declaration", viewer, s.expectationReview},
		{post, base + "/declared/:declaration", owner, s.expectationApprove},
		{post, base + "/declared/:declaration/try", owner, s.expectationTry},
		{post, base + "/declared/:declaration/trial", owner, s.flowTrialStart},
		{get, base + "/flows/new", owner, s.expectationReview},
		{post, base + "/flows/new", owner, s.expectationApprove},
		{post, base + "/flows/new/try", owner, s.expectationTry},
		{post, base + "/flows/new/trial", owner, s.flowTrialStart},
		{post, "/projects/:project/incidents/:incident/flow", owner, s.incidentFlow},
		{get, base + "/access", viewer, s.expectationGrid},
		{post, base + "/access", owner, s.expectationGridSave},
		{post, base + "/outdated", owner, s.expectationCloseOutdated},
		{get, base + "/rejected", viewer, s.expectationRejected},
		{get, base + "/declared", viewer, s.expectationDeclared},
		{post, base + "/declared/remove", owner, s.expectationRemove},
		{get, base + "/override", viewer, s.expectationOverride},
		{get, base + "/file", viewer, s.expectationFile},
		{post, base + "/file", owner, s.expectationSave},
		{post, base + "/file/lint", owner, s.expectationLint},
		{post, base + "/file/import", owner, s.expectationImport},
		{get, base + "/expectations.json", viewer, s.expectationDownload},
		{get, base + "/versions", viewer, s.expectationVersions},
		{get, base + "/versions/:version", viewer, s.expectationVersions},
		{post, base + "/versions/:version/restore", owner, s.expectationRestore},
	}
}

func (s *Server) auditRoutes() []route {
	return []route{
		{get, "/projects/:project/audit", viewer, s.auditShow},
		{get, "/projects/:project/audit/claims", viewer, s.claimList},
		{get, "/runs/:run/audit", viewer, s.auditShow},
		{get, "/runs/:run/audit/patch", viewer, s.auditPatch},
	}
}
