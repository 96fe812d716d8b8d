package flight

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/serving"
	"github.com/tensorql/tensorql/tql"
)

// service answers plain Flight, sends all results, and leaves the rest of Flight SQL to arrow-go, which calls sql.
type service struct {
	flight.FlightServer
	sql *sqlServer
}

// sqlServer implements [flightsql.Server].
type sqlServer struct {
	flightsql.BaseServer
	catalog  *serving.Catalog
	results  *shelf[*result]
	prepared *shelf[prepared]
	info     map[flightsql.SqlInfo]any
}

func newService(catalog *serving.Catalog) (*service, error) {
	memory := catalog.Options().Memory
	sql := &sqlServer{
		catalog:  catalog,
		results:  newShelf[*result](resultLifetime, maxResults, memory),
		prepared: newShelf[prepared](preparedLifetime, maxPrepared, maxPreparedBytes),
	}
	return &service{flightsql.NewFlightServerWithAllocator(sql, requestAllocator{}), sql}, sql.registerInfo()
}

func (s *service) release() {
	s.sql.results.clear()
	s.sql.prepared.clear()
}

// isSQL tells a Flight SQL message from the text of a query.
func isSQL(message []byte) bool {
	var packed anypb.Any
	return proto.Unmarshal(message, &packed) == nil && strings.HasPrefix(string(packed.MessageName()), "arrow.flight.protocol.sql.")
}

// textOf returns the query that a descriptor of plain Flight stands for.
func textOf(d *flight.FlightDescriptor) (string, error) {
	switch {
	case d.GetType() == flight.DescriptorCMD:
		return string(d.Cmd), nil
	case len(d.GetPath()) == 1 || len(d.GetPath()) == 2:
		return selectAll(d.Path...), nil
	}
	return "", status.Error(codes.InvalidArgument, "a descriptor is a query as its command, or a path: a dataset, or a dataset and one of its saved views")
}

func selectAll(path ...string) string {
	var names []string
	for _, name := range path {
		names = append(names, tql.QuoteName(name))
	}
	return "SELECT * FROM " + strings.Join(names, ".")
}

// Handshake trades a password, which the door has checked, for the bearer token that clients expect. They are the same.
func (s *service) Handshake(stream flight.FlightService_HandshakeServer) error {
	if err := stream.SendHeader(metadata.Pairs("authorization", "Bearer "+cmp.Or(tokenOf(stream.Context()), "none"))); err != nil {
		return err
	}
	for {
		if _, err := stream.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := stream.Send(&flight.HandshakeResponse{}); err != nil {
			return err
		}
	}
}

func (s *service) GetFlightInfo(ctx context.Context, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	if isSQL(d.GetCmd()) {
		return s.FlightServer.GetFlightInfo(ctx, d)
	}
	text, err := textOf(d)
	if err != nil {
		return nil, err
	}
	return s.sql.offer(ctx, d, text, nil)
}

// PollFlightInfo is done at its first answer.
func (s *service) PollFlightInfo(ctx context.Context, d *flight.FlightDescriptor) (*flight.PollInfo, error) {
	info, err := s.GetFlightInfo(ctx, d)
	if err != nil {
		return nil, err
	}
	return &flight.PollInfo{Info: info, Progress: new(1.0)}, nil
}

func (s *service) GetSchema(ctx context.Context, d *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	if isSQL(d.GetCmd()) {
		return s.FlightServer.GetSchema(ctx, d)
	}
	text, err := textOf(d)
	if err != nil {
		return nil, err
	}
	return schemaResult(s.sql.schemaOf(ctx, text, nil))
}

func (s *service) DoGet(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	if !isSQL(ticket.GetTicket()) {
		v, err := s.sql.run(stream.Context(), string(ticket.GetTicket()), nil)
		if err != nil {
			return err
		}
		defer runtime.KeepAlive(v) // whose end may close its datasets
		return s.sql.send(stream.Context(), stream, inside.View(v))
	}
	if statement, err := flightsql.GetStatementQueryTicket(ticket); err == nil {
		return s.sql.sendEndpoint(stream, statement.GetStatementHandle())
	}
	return s.FlightServer.DoGet(ticket, stream)
}

// ListFlights gives each table whose name matches the criteria, as a LIKE pattern. Its ticket is the query, so nothing is held.
func (s *service) ListFlights(criteria *flight.Criteria, stream flight.FlightService_ListFlightsServer) error {
	ctx, pattern := stream.Context(), cmp.Or(string(criteria.GetExpression()), "%")
	tables, err := s.sql.tables(ctx, nil, &pattern)
	if err != nil {
		return err
	}
	for _, t := range tables {
		text := selectAll(t.path()...)
		info := &flight.FlightInfo{
			FlightDescriptor: &flight.FlightDescriptor{Type: flight.DescriptorPATH, Path: t.path()},
			Endpoint:         []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: []byte(text)}}},
			TotalBytes:       -1,
		}
		if info.Schema, info.TotalRecords, err = s.sql.outline(ctx, t); err == nil {
			err = stream.Send(info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ListActions leaves out those of arrow-go's list that would be refused.
func (s *service) ListActions(_ *flight.Empty, stream flight.FlightService_ListActionsServer) error {
	actions := []*flight.ActionType{
		{Type: flightsql.CreatePreparedStatementActionType, Description: "Check a statement, and keep it for running with parameters."},
		{Type: flightsql.ClosePreparedStatementActionType, Description: "Let go of a prepared statement."},
		{Type: flight.CancelFlightInfoActionType, Description: "Stop a result's streams, and let go of it."},
		{Type: flight.RenewFlightEndpointActionType, Description: "Keep a result for longer."},
	}
	if !s.sql.catalog.Options().Writable {
		actions = append(actions,
			&flight.ActionType{Type: flightsql.BeginTransactionActionType, Description: "Begin a read-only transaction."},
			&flight.ActionType{Type: flightsql.EndTransactionActionType, Description: "End one."})
	}
	for _, action := range actions {
		if err := stream.Send(action); err != nil {
			return err
		}
	}
	return nil
}
