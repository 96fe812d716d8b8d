// Package inside lets the loader, the command and the servers reach what the root package's View hides from programs.
package inside

import (
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/view"
)

// Handle is what the root package's View embeds. It has no exported method, since each would become one of that type.
type Handle struct {
	view   *view.View
	engine exec.Engine
	owner  any
}

func (h *Handle) handle() *Handle { return h }

// Holder is a *tensorql.View.
type Holder interface{ handle() *Handle }

// New wraps a view together with what is needed to query it again.
func New[T any, P interface {
	*T
	Holder
}](v *view.View, engine exec.Engine, owner any) P {
	h := P(new(T))
	*h.handle() = Handle{v, engine, owner}
	return h
}

// With wraps another view of the dataset that h was made by.
func With[T any, P interface {
	*T
	Holder
}](h P, v *view.View) P {
	return New[T, P](v, Engine(h), Owner(h))
}

// View returns the view inside h.
func View(h Holder) *view.View { return h.handle().view }

// Engine returns the session that made h, and the dataset that was open in it.
func Engine(h Holder) exec.Engine { return h.handle().engine }

// Owner returns the *tensorql.Dataset that made h. It has only a session if no dataset was open.
func Owner(h Holder) any { return h.handle().owner }

// PlanOnly among a query's arguments has it checked and its columns given, with no rows.
// Only subqueries that are used as values are run, and edits are refused.
type PlanOnly struct{}
