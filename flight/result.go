package flight

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/view"
)

const (
	resultLifetime = 10 * time.Minute
	maxResults     = 1024

	endpointBytes = 16 << 20
	maxEndpoints  = 8
)

var (
	errNoResult = status.Errorf(codes.NotFound, "the result is gone: it was cancelled, lay unused for %s, or made room for newer ones; run the query again", resultLifetime)
	errStopped  = status.Error(codes.Canceled, "the result was cancelled")
)

// result is a view that waits to be fetched. A view is pinned to its versions and its seed, so its endpoints agree.
type result struct {
	view      *tensorql.View
	endpoints int64
	fetched   atomic.Uint64 // a bit for each endpoint

	alive context.Context
	stop  context.CancelFunc
}

// provenance is what a FlightInfo has as its app_metadata.
type provenance struct {
	Versions []string `json:"versions,omitempty"`
	Seed     *uint64  `json:"seed,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// offer runs a statement, and holds its result.
func (s *sqlServer) offer(ctx context.Context, d *flight.FlightDescriptor, text string, args []any) (*flight.FlightInfo, error) {
	v, err := s.run(ctx, text, args)
	if err != nil {
		return nil, err
	}
	note(ctx, slog.Int64("rows", v.Len()))
	info := &flight.FlightInfo{Schema: serialize(export.MessageSchema(inside.View(v).Fields)), TotalRecords: v.Len(), TotalBytes: -1, Ordered: true}
	if len(d.Cmd) < export.MessageBytes { // the echo of a long query would pass the client's limit
		info.FlightDescriptor = d
	} else {
		info.FlightDescriptor = &flight.FlightDescriptor{Type: d.Type}
	}
	if info.AppMetadata, err = json.Marshal(provenanceOf(v)); err != nil {
		return nil, err
	}
	wanted := math.Ceil(export.RowBytes(inside.View(v)) * float64(v.Len()) / endpointBytes)
	r := &result{view: v, endpoints: max(1, min(int64(min(wanted, maxEndpoints)), v.Len()))}
	r.alive, r.stop = context.WithCancel(context.Background())
	// The syntax tree and the expressions take many times the text.
	name := s.results.put(r, heldBytes(inside.View(v))+16*int64(len(text))+2*argumentBytes(args))
	for i := range r.endpoints {
		ticket, err := flightsql.CreateStatementQueryTicket(fmt.Appendf(nil, "%s/%d", name, i))
		if err != nil {
			return nil, err
		}
		info.Endpoint = append(info.Endpoint, endpointFor(&flight.Ticket{Ticket: ticket}))
	}
	return info, nil
}

func endpointFor(ticket *flight.Ticket) *flight.FlightEndpoint {
	return &flight.FlightEndpoint{Ticket: ticket, ExpirationTime: timestamppb.New(time.Now().Add(resultLifetime))}
}

func provenanceOf(v *tensorql.View) provenance {
	p := provenance{Warnings: v.Warnings()}
	for _, version := range inside.View(v).Versions {
		p.Versions = append(p.Versions, view.CommitOf(version))
	}
	if seed, used := v.Seed(); used {
		p.Seed = &seed
	}
	return p
}

// heldBytes estimates the memory that a table keeps in use.
func heldBytes(table expr.Table) (bytes int64) {
	switch t := table.(type) {
	case view.Stored:
	case *view.Values:
		for _, v := range t.Vectors {
			bytes += int64(v.MemSize())
		}
	case *view.View:
		switch t.Rows.(type) {
		case view.Span:
		case *view.Bitmap:
			bytes = min(2*t.Len(), t.Source.Len()/8)
		default:
			bytes = 8 * t.Len()
		}
		bytes += heldBytes(t.Source)
	default: // a join, a union or groups: lists of rows, and a few aggregates
		bytes = 32 * t.Len()
	}
	return bytes
}

func (s *sqlServer) sendEndpoint(stream flight.FlightService_DoGetServer, handle []byte) error {
	name, number, _ := strings.Cut(string(handle), "/")
	r, giveBack, ok := s.results.borrow(name)
	if !ok {
		return errNoResult
	}
	defer func() { giveBack(r.fetched.Load() == 1<<r.endpoints-1) }()
	i, err := strconv.ParseInt(number, 10, 64)
	if err != nil || i < 0 || i >= r.endpoints {
		return status.Errorf(codes.InvalidArgument, "the result has no endpoint %.20q", number)
	}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(r.alive, cancel)()
	all := inside.View(r.view)
	start := func(i int64) int64 { return all.Len()/r.endpoints*i + min(i, all.Len()%r.endpoints) }
	if err := s.send(ctx, stream, all.WithRows(all.Rows.Slice(start(i), start(i+1)))); err != nil {
		if r.alive.Err() != nil {
			return errStopped
		}
		return err
	}
	r.fetched.Or(1 << i)
	return nil
}

// resultName is empty for a ticket that stands for no held result.
func resultName(endpoint *flight.FlightEndpoint) string {
	ticket, err := flightsql.GetStatementQueryTicket(&flight.Ticket{Ticket: endpoint.GetTicket().GetTicket()})
	if err != nil {
		return ""
	}
	name, _, _ := strings.Cut(string(ticket.GetStatementHandle()), "/")
	return name
}

func (s *sqlServer) CancelFlightInfo(_ context.Context, request *flight.CancelFlightInfoRequest) (flight.CancelFlightInfoResult, error) {
	endpoints := request.GetInfo().GetEndpoint()
	if len(endpoints) == 0 || resultName(endpoints[0]) == "" {
		return flight.CancelFlightInfoResult{Status: flight.CancelStatusNotCancellable}, nil
	}
	r, ok := s.results.take(resultName(endpoints[0]))
	if !ok {
		return flight.CancelFlightInfoResult{}, errNoResult
	}
	r.stop()
	return flight.CancelFlightInfoResult{Status: flight.CancelStatusCancelled}, nil
}

func (s *sqlServer) RenewFlightEndpoint(_ context.Context, request *flight.RenewFlightEndpointRequest) (*flight.FlightEndpoint, error) {
	if _, ok := s.results.get(resultName(request.GetEndpoint())); !ok {
		return nil, errNoResult
	}
	return endpointFor(request.GetEndpoint().GetTicket()), nil
}
