package fill

import (
	"context"
	"errors"
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// Locator finds a view's rows in another version. A row that is gone is -1.
type Locator struct {
	View   *view.View
	Target *tensorstore.Version

	locators map[*tensorstore.Version]func(int64) int64
	home     *tensorstore.Version // of all the view's rows, once that is known
}

// Rows locates the view's rows from..to.
func (l *Locator) Rows(ctx context.Context, from, to int64) ([]int64, error) {
	positions, homes, err := l.trace(ctx, from, to)
	if err != nil {
		return nil, err
	}
	found := make([]int64, len(positions))
	for home, indexes := range homes {
		rows, err := l.locate(ctx, home, pick(positions, indexes))
		if err != nil {
			return nil, err
		}
		for i, at := range indexes {
			found[at] = rows[i]
		}
	}
	return found, nil
}

// Positions locates rows by where they stand in the view's version.
func (l *Locator) Positions(ctx context.Context, positions []int64) ([]int64, error) {
	if err := l.findHome(ctx); err != nil {
		return nil, err
	}
	for _, p := range positions {
		if p < 0 || p >= l.home.Rows() {
			return nil, fmt.Errorf("position %d is not one of the %d rows of the view's version", p, l.home.Rows())
		}
	}
	return l.locate(ctx, l.home, positions)
}

func (l *Locator) locate(ctx context.Context, from *tensorstore.Version, positions []int64) (_ []int64, err error) {
	if l.locators == nil {
		l.locators = map[*tensorstore.Version]func(int64) int64{}
	}
	find := l.locators[from]
	if find == nil {
		if find, err = tensorstore.Locator(ctx, from, l.Target); err != nil {
			return nil, err
		}
		l.locators[from] = find
	}
	rows := make([]int64, len(positions))
	for i, p := range positions {
		rows[i] = find(p)
	}
	return rows, nil
}

func (l *Locator) findHome(ctx context.Context) error {
	const step = 1 << 16
	if l.home != nil {
		return nil
	}
	if len(l.View.Versions) == 1 {
		l.home = l.View.Versions[0]
		return nil
	}
	var only *tensorstore.Version
	for from := int64(0); from < l.View.Len(); from += step {
		_, homes, err := l.trace(ctx, from, min(from+step, l.View.Len()))
		if err != nil {
			return err
		}
		for home := range homes {
			if only != nil && only != home {
				return errors.New("the view has rows of several versions, so a position could mean either; give the values in the view's order")
			}
			only = home
		}
	}
	if l.home = only; only == nil {
		return errors.New("the view has no rows for the positions to stand for")
	}
	return nil
}

// trace returns the positions of the view's rows from..to, and for each version the indexes of those that are its.
func (l *Locator) trace(ctx context.Context, from, to int64) ([]int64, map[*tensorstore.Version][]int, error) {
	exprs := []expr.Expr{expr.Hidden(expr.PositionColumn)}
	if len(l.View.Versions) > 1 {
		exprs = append(exprs, expr.Hidden(expr.IDColumn))
	}
	values, err := l.View.WithRows(l.View.Rows.Slice(from, to)).Collect(ctx, exprs)
	if err != nil {
		return nil, nil, err
	}
	for i := range values[0].Nulls.All {
		return nil, nil, fmt.Errorf("row %d of the view is computed, or is a join's with no left side, so no stored row can take its value", from+int64(i))
	}
	positions := column.As[int64](values[0].Data)
	left := make([]int, len(positions))
	for i := range left {
		left[i] = i
	}
	// A position does not say which version it is in, but only there does it have the row's id.
	homes := map[*tensorstore.Version][]int{}
	for k, version := range l.View.Versions {
		mine := left
		if k < len(l.View.Versions)-1 {
			if mine, left, err = claim(ctx, version, positions, values[1].Strs, left); err != nil {
				return nil, nil, err
			}
		}
		if len(mine) > 0 {
			homes[version] = mine
		}
	}
	return positions, homes, nil
}

// claim divides indexes into those whose position has their id in a version, and the others.
func claim(ctx context.Context, version *tensorstore.Version, positions []int64, ids []string, indexes []int) (mine, others []int, err error) {
	rows := pick(positions, indexes)
	for i, row := range rows {
		if row >= version.Rows() {
			rows[i] = -1
		}
	}
	there, err := version.RowIDs(ctx, column.List(rows))
	if err != nil {
		return nil, nil, err
	}
	for i, at := range indexes {
		if rows[i] >= 0 && there.Strs[i] == ids[at] {
			mine = append(mine, at)
		} else {
			others = append(others, at)
		}
	}
	return mine, others, nil
}
