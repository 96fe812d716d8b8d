package flight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tensorql/tensorql/internal/fault"
)

const (
	// preparedLifetime is long because a cursor in a notebook never prepares the same text again.
	preparedLifetime = 24 * time.Hour
	maxPrepared      = 4096
	maxPreparedBytes = 256 << 20
)

var errNotPrepared = status.Errorf(codes.NotFound,
	"the prepared statement is gone: it was closed, lay unused for %s, or made room for newer ones; prepare it again, as with a new cursor", preparedLifetime)

// prepared holds no plan, so each run sees the newest commit.
type prepared struct {
	text string
	outline
	args []any
}

func (s *sqlServer) statement(q flightsql.PreparedStatementQuery) (prepared, error) {
	p, ok := s.prepared.get(string(q.GetPreparedStatementHandle()))
	if !ok {
		return p, errNotPrepared
	}
	return p, nil
}

// CreatePreparedStatement gives no schema for parameters, which take the types that they are sent with.
// Given one of unknown types, Go's database/sql driver could bind nothing.
func (s *sqlServer) CreatePreparedStatement(ctx context.Context, r flightsql.ActionCreatePreparedStatementRequest) (out flightsql.ActionCreatePreparedStatementResult, err error) {
	p := prepared{text: r.GetQuery()}
	if p.outline, err = s.check(ctx, p.text); err != nil {
		return out, err
	}
	if err := s.checkTransaction(r.GetTransactionId()); err != nil {
		return out, err
	}
	// Where only the real parameters can tell the columns, it is also theirs to show what is wrong.
	if out.DatasetSchema, err = s.guessSchema(ctx, p); err != nil && (p.params == 0 || !errors.Is(err, fault.ErrBadQuery)) {
		return out, err
	}
	out.Handle, out.IsUpdate = []byte(s.prepared.put(p, int64(len(p.text)))), &p.writes
	return out, nil
}

// guessSchema puts NULLs in the place of parameters that are not yet bound, or else ones, which LIMIT and subscripts need.
func (s *sqlServer) guessSchema(ctx context.Context, p prepared) (*arrow.Schema, error) {
	if p.args != nil || p.params == 0 {
		return s.plan(ctx, p.text, p.outline, p.args)
	}
	schema, err := s.plan(ctx, p.text, p.outline, make([]any, p.params))
	if errors.Is(err, fault.ErrBadQuery) {
		if schema, err := s.plan(ctx, p.text, p.outline, slices.Repeat([]any{1}, p.params)); err == nil {
			return schema, nil
		}
	}
	return schema, err
}

// ClosePreparedStatement passes over one that has expired, as clients close it before they prepare the next.
func (s *sqlServer) ClosePreparedStatement(_ context.Context, r flightsql.ActionClosePreparedStatementRequest) error {
	s.prepared.take(string(r.GetPreparedStatementHandle()))
	return nil
}

func (s *sqlServer) GetSchemaPreparedStatement(ctx context.Context, q flightsql.PreparedStatementQuery, _ *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	p, err := s.statement(q)
	if err != nil {
		return nil, err
	}
	return schemaResult(s.guessSchema(ctx, p))
}

func (s *sqlServer) GetFlightInfoPreparedStatement(ctx context.Context, q flightsql.PreparedStatementQuery, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	p, err := s.statement(q)
	if err != nil {
		return nil, err
	}
	return s.offer(ctx, d, p.text, p.args)
}

// DoPutPreparedStatementQuery binds parameters. Those bound before are gone even if it fails.
func (s *sqlServer) DoPutPreparedStatementQuery(_ context.Context, q flightsql.PreparedStatementQuery, r flight.MessageReader, _ flight.MetadataWriter) ([]byte, error) {
	p, err := s.statement(q)
	if err != nil {
		return nil, err
	}
	rows, err := readParams(r)
	if p.args = nil; len(rows) == 1 {
		p.args = rows[0]
	} else if len(rows) > 1 {
		err = fault.New(fault.ErrBadQuery, "a query takes one row of parameters, not %d; for many values, pass a list to IN ?", len(rows))
	}
	if !s.prepared.replace(string(q.GetPreparedStatementHandle()), p, int64(len(p.text))+argumentBytes(p.args)) {
		return nil, errNotPrepared
	}
	return q.GetPreparedStatementHandle(), err
}

// DoPutPreparedStatementUpdate runs the statement once for each row of parameters.
func (s *sqlServer) DoPutPreparedStatementUpdate(ctx context.Context, q flightsql.PreparedStatementUpdate, r flight.MessageReader) (total int64, err error) {
	p, err := s.statement(q)
	if err != nil {
		return 0, err
	}
	noteQuery(ctx, p.text)
	rows, err := readParams(r)
	if err != nil {
		return 0, err
	}
	if len(rows) == 0 && (p.params == 0 || r.Schema().NumFields() == 0) {
		rows = [][]any{nil}
	}
	for i, args := range rows {
		changed, err := s.update(ctx, p.text, p.outline, args)
		if err != nil && i > 0 {
			return 0, fmt.Errorf("the first %d rows of parameters are committed, and the next failed: %w", i, err)
		} else if err != nil {
			return 0, err
		}
		total += changed
	}
	return total, nil
}
