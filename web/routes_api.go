package web

import (
	"github.com/labstack/echo/v4"

	"reprobe/web/api"
)

func (s *Server) apiRoutes() []route {
	const project = "/api/v1/projects/:project"
	return []route{
		{get, "/metrics", viewer, s.metrics.serve},
		{get, "/api/v1/openapi.json", anyone, s.call(api.Describe)},
		{get, "/api/v1/projects", viewer, s.call(api.ListProjects)},
		{post, "/api/v1/projects", admin, s.call(api.CreateProject)},
		{get, project, viewer, s.call(api.ShowProject)},
		{get, project + "/runs", viewer, s.call(api.ListRuns)},
		{post, project + "/runs", owner, s.call(api.StartRun)},
		{get, project + "/job", owner, s.call(api.ShowJob)},
		{post, project + "/uploads", owner, fewAtOnce(uploadsAtOnce, s.call(api.UploadRun))},
		{get, project + "/incidents", viewer, s.call(api.ListIncidents)},
		{get, project + "/claims", viewer, s.call(api.ListClaims)},
		{post, project + "/claims", owner, s.call(api.AddClaim)},
		{post, project + "/comparisons", owner, s.call(api.StartComparison)},
		// Not :project, so that nothing says whether it exists before the signature is checked.
		{post, "/api/v1/projects/:hook/push", anyone, s.call(api.Push)},
		{get, "/api/v1/runs/:run", viewer, s.call(api.ShowRun)},
		{post, "/api/v1/runs/:run/cancel", owner, s.call(api.CancelRun)},
		{get, "/api/v1/runs/:run/audit", viewer, s.call(api.ShowAudit)},
		{get, "/api/v1/incidents/:incident", viewer, s.call(api.ShowIncident)},
		{get, "/api/v1/comparisons/:comparison", viewer, s.call(api.ShowComparison)},
	}
}

// call hands a request that was admitted to a handler of the API.
func (s *Server) call(handle func(*api.Call) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		return handle(&api.Call{
			Context: c, Store: s.store, User: userOf(c), Project: projectOf(c), Run: runOf(c), Manages: mayManage(c), Visible: visibleOf(c),
			Root: s.absoluteURL(c, ""), BasePath: s.options.BasePath, DataDir: s.options.DataDir,
		})
	}
}
