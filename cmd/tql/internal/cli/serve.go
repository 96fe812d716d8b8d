package cli

import (
	"context"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/tensorql/tensorql/flight"
)

// drain is how long calls in progress have to finish at shutdown. It is within the 10 s that Docker allows.
const drain = 5 * time.Second

// Serve answers Arrow Flight SQL clients.
type Serve struct {
	Listen string `default:"127.0.0.1:8815" placeholder:"ADDRESS" help:"Where to listen (default 127.0.0.1:8815). Port 0 picks a free one."`

	ServingFlags
}

// Help gives examples.
func (*Serve) Help() string {
	return `Examples:

    tql serve demo.tql
    tql serve coco.tql shop=s3://bucket/grocery
    tql serve --listen :8815 --token-file token --tls-cert cert.pem --tls-key key.pem

In Python, with adbc-driver-flightsql:

    connection = adbc_driver_flightsql.dbapi.connect("grpc://127.0.0.1:8815")
    pandas.read_sql("SELECT label, COUNT(*) FROM demo GROUP BY label", connection)`
}

type serveReport struct {
	URL      string   `json:"url"`
	Datasets []string `json:"datasets"`
}

func (r serveReport) String() string { return "Flight SQL at " + r.URL + "\n" }

// Run implements the command.
func (c *Serve) Run(ctx context.Context, env *Env) error {
	s, err := c.open(ctx, env)
	if err != nil {
		return err
	}
	defer s.close()
	server, err := flight.NewServer(s.datasets, flight.Options{
		Token: s.guard.Token, TLS: s.guard.TLS, Insecure: s.guard.Insecure, Writable: s.options.Writable,
		Timeout: s.options.Timeout, MemoryBudget: s.options.Memory, MaxQueries: s.options.Queries, Logger: s.logger,
	})
	if err != nil {
		return err
	}
	listener, err := s.listen(ctx, c.Listen)
	if err != nil {
		return err
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	env.ownInterrupts()
	env.ownTermination()

	report := serveReport{"grpc://" + listener.Addr().String(), slices.Sorted(maps.Keys(s.datasets))}
	if s.guard.TLS != nil {
		report.URL = "grpc+tls://" + listener.Addr().String()
	}
	s.logger.Info("serving", "url", report.URL, "datasets", report.Datasets, "writable", s.options.Writable, "token", s.guard.Token != "")
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	if err = env.show(report); err == nil {
		select {
		case err = <-failed:
		case <-signals:
		case <-ctx.Done():
		}
	}

	s.logger.Info("stopping")
	patience, giveUp := context.WithTimeout(context.Background(), drain)
	defer giveUp()
	go func() {
		select {
		case <-signals:
			giveUp()
		case <-patience.Done():
		}
	}()
	if server.Shutdown(patience) != nil {
		s.logger.Warn("calls in progress were broken off")
	}
	return err
}
