package stress

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowflight "github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/flight"
)

const (
	flightClients = 32
	frameRows     = 6000
	frameBytes    = 64 * 64 // each is the low byte of its row's id
)

// complaints counts what a server logs above the level of an ordinary call.
type complaints struct {
	slog.Handler
	count *atomic.Int64
}

func (c complaints) Handle(ctx context.Context, r slog.Record) error {
	c.count.Add(1)
	return c.Handler.Handle(ctx, r)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// TestFlightCrowd runs for a minute under make stress, and else for a second.
func TestFlightCrowd(t *testing.T) {
	period := time.Second
	if *stress {
		period = time.Minute
	}
	d := writeFrames(t)
	var logged, whole, hungUp atomic.Int64
	logger := slog.New(complaints{slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}), &logged})
	// The budget also bounds the results that wait to be fetched, which would otherwise pass for a leak.
	options := flight.Options{Logger: logger, MemoryBudget: 8 << 20}
	server, l := get(flight.NewServer(map[string]*tensorql.Dataset{"frames": d}, options)), get(net.Listen("tcp", "127.0.0.1:0"))
	go func() { must(server.Serve(l)) }()
	defer func() { must(server.Shutdown(t.Context())) }()
	must(visit(t.Context(), l.Addr().String(), rand.New(rand.NewPCG(0, 0)), false))
	idle, before := goleak.IgnoreCurrent(), liveHeap()

	var clients errgroup.Group
	for i := range flightClients {
		clients.Go(func() error {
			r := rand.New(rand.NewPCG(1, uint64(i)))
			for began := time.Now(); time.Since(began) < period; {
				count := &whole
				if r.IntN(3) == 0 {
					count = &hungUp
				}
				if err := visit(t.Context(), l.Addr().String(), r, count == &hungUp); err != nil {
					return err
				}
				count.Add(1)
			}
			return nil
		})
	}
	if err := clients.Wait(); err != nil {
		t.Fatal(err)
	}

	// The server is still up, so shutting down cannot hide a leak.
	goleak.VerifyNone(t, idle)
	grown := liveHeap() - before // which has the results that were left unfetched, until they expire
	t.Logf("%d results checked, %d hang-ups; the heap grew by %d kB", whole.Load(), hungUp.Load(), grown>>10)
	if logged.Load() > 0 || grown > 16<<20 || whole.Load() == 0 || hungUp.Load() == 0 {
		t.Errorf("the server complained %d times, and keeps %d more bytes", logged.Load(), grown)
	}
}

func writeFrames(t *testing.T) *tensorql.Dataset {
	d := get(tensorql.Create(t.Context(), t.TempDir(), []tensorql.Tensor{{Name: "id", DType: tensorql.Int64}, {Name: "x", DType: tensorql.Uint8, Shape: []int{64, 64}}}))
	t.Cleanup(func() { must(d.Close()) })
	ids, pixels := make([]int64, frameRows), make([]byte, frameRows*frameBytes)
	for i := range pixels {
		ids[i/frameBytes], pixels[i] = int64(i/frameBytes), byte(i/frameBytes)
	}
	w := d.NewWriter(t.Context())
	must(w.AppendColumns(map[string]any{"id": ids, "x": tensorql.Array{Shape: []int{frameRows, 64, 64}, Data: pixels}}))
	must(w.Commit(""))
	return d
}

// visit connects, asks for the rows below some id in one of three ways, and checks them. A rude visitor cancels its
// call or drops its connection at some moment, and may then see an error, but never a wrong or short result.
func visit(ctx context.Context, address string, r *rand.Rand, rude bool) (err error) {
	connection := get(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer connection.Close() //nolint:errcheck // a rude visitor has closed it
	c := &flightsql.Client{Client: arrowflight.NewClientFromConn(connection, nil), Alloc: memory.DefaultAllocator}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var left atomic.Bool
	leave := []func(){cancel, func() { _ = connection.Close() }}[r.IntN(2)]
	if rude {
		defer time.AfterFunc(time.Duration(r.IntN(200))*time.Millisecond, func() { left.Store(true); leave() }).Stop()
	}
	excuse := func(err error) error {
		if left.Load() {
			return nil
		}
		return err
	}

	rows, descending := r.Int64N(frameRows), r.IntN(2) == 0
	query := "SELECT id, " + []string{"x", "x[::-1]"}[r.IntN(2)] + " WHERE id < %v"
	if descending {
		query += " ORDER BY id DESC"
	}
	info, err := ask(ctx, c, r.IntN(3), query, rows)
	if err != nil {
		return excuse(err)
	}
	seen := int64(0)
	for _, endpoint := range info.Endpoint {
		records, err := c.DoGet(ctx, endpoint.Ticket)
		if err != nil {
			return excuse(err)
		}
		for records.Next() {
			pixels := records.RecordBatch().Column(1).(*array.FixedSizeList).ListValues().(*array.Uint8).Uint8Values()
			for i, id := range records.RecordBatch().Column(0).(*array.Int64).Int64Values() {
				want := seen
				if seen++; descending {
					want = rows - seen
				}
				if id != want || pixels[i*frameBytes] != byte(id) || pixels[(i+1)*frameBytes-1] != byte(id) {
					return fmt.Errorf("%s: row %d is wrong", query, want)
				}
			}
		}
		if records.Err() != nil {
			return excuse(records.Err())
		}
	}
	if seen != rows {
		return fmt.Errorf("%s gave %d of %d rows", query, seen, rows)
	}
	return nil
}

func ask(ctx context.Context, c *flightsql.Client, way int, query string, rows int64) (*arrowflight.FlightInfo, error) {
	switch way {
	case 0:
		return &arrowflight.FlightInfo{Endpoint: []*arrowflight.FlightEndpoint{{Ticket: &arrowflight.Ticket{Ticket: fmt.Appendf(nil, query, rows)}}}}, nil
	case 1:
		return c.Execute(ctx, fmt.Sprintf(query, rows))
	}
	p, err := c.Prepare(ctx, fmt.Sprintf(query, "?"))
	if err != nil {
		return nil, err
	}
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil))
	b.Field(0).(*array.Int64Builder).Append(rows)
	p.SetParameters(b.NewRecordBatch())
	info, err := p.Execute(ctx)
	if err == nil {
		err = p.Close(ctx)
	}
	return info, err
}
