package exec

import (
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/view"
)

// fits checks that an operator can hold so many bytes while it works.
func (r *run) fits(operator string, bytes float64) error {
	if float64(r.held)+bytes <= float64(r.MemoryBudget) {
		return nil
	}
	return fault.New(fault.ErrLimit, "%s needs more than the query's memory budget of %d bytes; "+
		"select fewer rows first, or raise the budget (--memory, QueryOptions.MemoryBudget in Go, memory_budget in Python)", operator, r.MemoryBudget)
}

// keep is fits for bytes that stay in the result.
func (r *run) keep(operator string, bytes float64) error {
	if err := r.fits(operator, bytes); err != nil {
		return err
	}
	r.held += int64(bytes)
	return nil
}

// listed returns the given rows of v's source as a view, charging their list to the budget.
func (r *run) listed(operator string, v *view.View, rows []int64) (*view.View, error) {
	return v.WithRows(view.ListOf(rows)), r.keep(operator, 8*float64(len(rows)))
}
