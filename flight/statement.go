package flight

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/serving"
)

// The headers that stand in for the command's -d and --seed.
const (
	datasetHeader = "tql-dataset"
	seedHeader    = "tql-seed"
)

// reportFields are the columns of every write's result.
var reportFields = []column.Field{{Name: "rows", Type: column.Type{DType: column.Int64}}, {Name: "version", Type: column.Type{DType: column.Text}}}

// outline is what can be told of a statement from its text.
type outline struct {
	writes bool
	params int
}

func noteQuery(ctx context.Context, text string) {
	note(ctx, slog.String("query", export.Cut(text, loggedBytes)))
}

// check parses a statement, and refuses a write that is not allowed.
func (s *sqlServer) check(ctx context.Context, text string) (found outline, err error) {
	noteQuery(ctx, text)
	err = s.catalog.Do(ctx, func(context.Context) error {
		statement, err := lang.Parse(text)
		if err != nil {
			return nil //nolint:nilerr // the engine reports it, with its kinds
		}
		switch statement.(type) {
		case lang.Edit, *lang.CreateView, *lang.DropView:
			found.writes = true
		}
		lang.Walk(statement, func(n lang.Node) bool {
			if _, is := n.(*lang.Param); is {
				found.params++
			}
			return true
		})
		return nil
	})
	if found.writes && !s.catalog.Options().Writable {
		err = status.Error(codes.PermissionDenied, "the server is read-only, and this statement would change a dataset; --writable allows that")
	}
	return found, err
}

func (s *sqlServer) query(ctx context.Context, r serving.Request) (*tensorql.View, error) {
	r.Dataset = header(ctx, datasetHeader)
	if text := header(ctx, seedHeader); text != "" {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return nil, fault.New(fault.ErrBadQuery, "the header %s must be an integer from 0 to 2^64 - 1, not %.40q", seedHeader, text)
		}
		r.Seed = &seed
	}
	return s.catalog.Query(ctx, r)
}

func (s *sqlServer) run(ctx context.Context, text string, args []any) (*tensorql.View, error) {
	if _, err := s.check(ctx, text); err != nil {
		return nil, err
	}
	return s.query(ctx, serving.Request{Text: text, Args: args})
}

func (s *sqlServer) schemaOf(ctx context.Context, text string, args []any) (*arrow.Schema, error) {
	found, err := s.check(ctx, text)
	if err != nil {
		return nil, err
	}
	return s.plan(ctx, text, found, args)
}

// plan returns the columns that a statement would give, without running it.
func (s *sqlServer) plan(ctx context.Context, text string, found outline, args []any) (*arrow.Schema, error) {
	if found.writes {
		return export.MessageSchema(reportFields), nil
	}
	v, err := s.query(ctx, serving.Request{Text: text, Args: args, ReadOnly: true, PlanOnly: true})
	if err != nil {
		return nil, err
	}
	return export.MessageSchema(inside.View(v).Fields), nil
}

func serialize(schema *arrow.Schema) []byte {
	return flight.SerializeSchema(schema, memory.DefaultAllocator)
}

func schemaResult(schema *arrow.Schema, err error) (*flight.SchemaResult, error) {
	if err != nil {
		return nil, err
	}
	return &flight.SchemaResult{Schema: serialize(schema)}, nil
}

// update runs a statement, and returns how many rows it changed.
func (s *sqlServer) update(ctx context.Context, text string, found outline, args []any) (int64, error) {
	v, err := s.query(ctx, serving.Request{Text: text, Args: args})
	if err != nil || !found.writes {
		return 0, err
	}
	rows, err := tensorql.Column[int64](context.WithoutCancel(ctx), v, reportFields[0].Name)
	if err != nil {
		return 0, err
	}
	return rows[0], nil
}

func (s *sqlServer) GetFlightInfoStatement(ctx context.Context, q flightsql.StatementQuery, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	if err := s.checkTransaction(q.GetTransactionId()); err != nil {
		return nil, err
	}
	return s.offer(ctx, d, q.GetQuery(), nil)
}

func (s *sqlServer) GetSchemaStatement(ctx context.Context, q flightsql.StatementQuery, _ *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	return schemaResult(s.schemaOf(ctx, q.GetQuery(), nil))
}

func (s *sqlServer) DoPutCommandStatementUpdate(ctx context.Context, q flightsql.StatementUpdate) (int64, error) {
	found, err := s.check(ctx, q.GetQuery())
	if err != nil {
		return 0, err
	}
	if err := s.checkTransaction(q.GetTransactionId()); err != nil {
		return 0, err
	}
	return s.update(ctx, q.GetQuery(), found, nil)
}

func (s *sqlServer) DoPutCommandStatementIngest(context.Context, flightsql.StatementIngest, flight.MessageReader) (int64, error) {
	return 0, errNoUploads
}

var errNoTransactions = status.Error(codes.Unimplemented, "a writable server has no transactions: each statement is one commit, so connect with autocommit")

// checkTransaction keeps a client that outlived a read-only server from believing that it can roll a write back.
func (s *sqlServer) checkTransaction(id []byte) error {
	if len(id) > 0 && s.catalog.Options().Writable {
		return errNoTransactions
	}
	return nil
}

// BeginTransaction serves DB-API clients, which start with autocommit off. Where nothing can be written,
// a transaction at READ COMMITTED needs no state.
func (s *sqlServer) BeginTransaction(context.Context, flightsql.ActionBeginTransactionRequest) ([]byte, error) {
	id := []byte(rand.Text())
	return id, s.checkTransaction(id)
}

func (s *sqlServer) EndTransaction(_ context.Context, r flightsql.ActionEndTransactionRequest) error {
	return s.checkTransaction(r.GetTransactionId())
}
