package explore

import (
	"maps"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// Add takes in a scenario from elsewhere whose steps were admitted, so that they count as probes of their routes.
func (r *Result) Add(transcript *execute.Transcript) {
	r.Transcripts = append(r.Transcripts, transcript)
	for _, x := range transcript.Exchanges {
		if i := slices.IndexFunc(r.explorer.rows, func(row *row) bool { return row.Name() == x.Route }); i >= 0 && x.Unsent == "" {
			r.explorer.rows[i].exchanges = append(r.explorer.rows[i].exchanges, x)
		}
	}
}

// Asked is the request behind one status of a route's Access.
type Asked struct {
	*execute.Exchange
	Actor string
	// UsersRecord says that its path names something that was made for the main actor, or that actor's account.
	UsersRecord bool
	// ForStrangers marks a route that is meant for those who are not logged in, such as a sign-up.
	ForStrangers bool
}

// Access lists those requests.
func (r *Result) Access() []Asked {
	var asked []Asked
	for _, row := range r.explorer.rows {
		for _, actor := range slices.Sorted(maps.Keys(row.access)) {
			op := row.operations[0]
			valid := slices.DeleteFunc(slices.Clone(row.exchanges), func(x *execute.Exchange) bool {
				return x.Step.Intent.Varied || x.Step.Method != op.method || x.Status != row.access[actor] || scenario.Shown(x.Step.Actor()) != actor
			})
			if len(valid) == 0 {
				continue
			}
			// One on a record that was made for it says more than one on a record that the app came with.
			x := valid[max(slices.IndexFunc(valid, namesOwnRecord), 0)]
			if i := slices.IndexFunc(valid, (*execute.Exchange).Accepted); i >= 0 && !x.Accepted() && actor == r.explorer.mainActor {
				x = valid[i]
			}
			forStrangers := slices.Contains([]role{signsUp, logsIn, recovers, endsAccount, setsUp}, op.role)
			asked = append(asked, Asked{x, actor, op.subject() != nil && namesOwnRecord(x), forStrangers})
		}
	}
	return asked
}

func namesOwnRecord(x *execute.Exchange) bool {
	return strings.Contains(x.Step.Path(), "{{"+scenario.User) ||
		slices.ContainsFunc(x.Step.Intent.After, func(name string) bool { return strings.HasPrefix(name, (&record{}).making()) })
}
