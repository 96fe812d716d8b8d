package cli

import (
	"context"
	"errors"
	"net"

	"github.com/tensorql/tensorql/internal/serving"
	"github.com/tensorql/tensorql/internal/ui"
)

// UI serves the web page.
type UI struct {
	Listen    string   `default:"127.0.0.1:8816" placeholder:"ADDRESS" help:"Where to listen (default 127.0.0.1:8816). Port 0 picks a free one."`
	AllowHost []string `placeholder:"NAME" help:"A further host name that browsers may reach the page by."`

	ServingFlags
}

// Help gives examples.
func (*UI) Help() string {
	return `Examples:

    tql ui demo.tql
    tql ui coco.tql shop=s3://bucket/grocery --writable`
}

type uiReport serveReport

func (r uiReport) String() string { return "The page is at " + r.URL + "\n" }

// Run implements the command. The server stops within the grace after Ctrl-C, as the page has no long streams to finish.
func (u *UI) Run(ctx context.Context, env *Env) error {
	s, err := u.open(ctx, env)
	if err != nil {
		return err
	}
	defer s.close()
	catalog, err := serving.NewCatalog(s.datasets, s.options)
	if err != nil {
		return err
	}
	listener, err := s.listen(ctx, u.Listen)
	if err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(u.Listen)
	report := uiReport{"http://" + listener.Addr().String() + "/", catalog.Names()}
	if s.guard.TLS != nil {
		report.URL = "https://" + listener.Addr().String() + "/"
	}
	s.logger.Info("serving", "url", report.URL, "datasets", report.Datasets, "writable", s.options.Writable, "token", s.guard.Token != "")
	if err := env.show(report); err != nil {
		return errors.Join(err, listener.Close())
	}
	return ui.New(catalog, ui.Options{Guard: s.guard, Hosts: append(u.AllowHost, host), Logger: s.logger}).Serve(ctx, listener)
}
