package explore

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"reprobe/engine/report"
	"reprobe/engine/source/inputs"
	"reprobe/engine/source/routes"
)

func TestARouteIsNamedForWhatItDoes(t *testing.T) {
	for name, want := range map[string]role{
		"POST /setup": setsUp, "POST /auth/create-admin": setsUp, "POST /users/admin": creates, "POST /auth/signup": signsUp,
		"POST /login/password": logsIn, "DELETE /me": endsAccount, "POST /cache/clear": wipes,
	} {
		plan := Plan{Writes: true, FromSource: func(routes.Route) inputs.Request { return inputs.Request{} }}
		e := &explorer{plan: plan, policy: policy{writes: true}, stock: newStock()}
		method, path, _ := strings.Cut(name, " ")
		r := e.addRow(routes.Route{Route: report.Route{Method: method, Path: path}})
		e.assignRoles()
		assert.Equal(t, want, r.operations[0].role, name)
	}
}
