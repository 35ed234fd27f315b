package explore

// limitOf keeps the whole budget for a route that the caller favours, however many others share the rest.
func (e *explorer) limitOf(q *queue, limit int) int {
	if limit > firstRound && e.favours(q.op) {
		return mostVariations
	}
	return limit
}

func (e *explorer) favours(op *operation) bool {
	return e.plan.Favours != nil && e.plan.Favours(op.row.Name())
}
