package explore

import (
	"fmt"
	"net/http"
	"slices"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// IneffectiveLogin says that the owner's login changed nothing, if so: some route still asks for a login,
// and none treats the user better than a stranger. That is all there is to see of a refusal that is sent as a plain 200.
func (r *Result) IneffectiveLogin() string {
	login := r.explorer.plan.Config.Login
	// A token in the answer is proof enough.
	if login == nil || login.Token != "" || r.explorer.declaredActor != scenario.User {
		return ""
	}
	var refused *execute.Exchange
	for _, row := range r.explorer.rows {
		user, userAsked := row.access[scenario.User]
		if stranger, asked := row.access[scenario.Anonymous]; asked && userAsked && user < http.StatusBadRequest && user != stranger {
			return ""
		}
		if refused == nil {
			refused = row.askedUserToLogIn()
		}
	}
	if refused == nil {
		return ""
	}
	return fmt.Sprintf("The declared login did not work: POST %s was not refused outright, but it opened no route, and %s still asks for a login.",
		login.Route, refused.Route)
}

// askedUserToLogIn gives one of the user's reads, if they all met a demand to log in. A 403 may only be a want of rights.
func (r *row) askedUserToLogIn() *execute.Exchange {
	reads := slices.DeleteFunc(slices.Clone(r.exchanges), func(x *execute.Exchange) bool {
		return x.Step.Intent.Varied || x.Step.Actor() != scenario.User || !x.Sent.HasSafeMethod()
	})
	if len(reads) == 0 || r.isOnlyTheFrontDoor() ||
		slices.ContainsFunc(reads, func(x *execute.Exchange) bool { return !x.RefusesLogin() || x.Status == http.StatusForbidden }) {
		return nil
	}
	return reads[0]
}
