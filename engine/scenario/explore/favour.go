package explore

// limitOf keeps the whole budget for a route that the caller favours, however many others share the rest.
func (e *explorer) limitOf(q *queue, limit int) int {
	if limit > firstRound && e.plan.Favours != nil && e.plan.Favours(q.op.row.Name()) {
		return mostVariations
	}
	return limit
}
