package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/serving"
)

// ServingFlags are the flags of the commands that answer over the network.
type ServingFlags struct {
	Datasets []string `arg:"" optional:"" sep:"none" name:"dataset" offer:"paths" help:"The datasets to serve, each a PATH or NAME=PATH. Default: as for -d."`

	TokenFile  string        `placeholder:"FILE" offer:"paths" help:"A file with the token that clients must send (or the token itself in TQL_TOKEN)."`
	TLSCert    string        `name:"tls-cert" placeholder:"FILE" offer:"paths" help:"The server's certificate, in PEM."`
	TLSKey     string        `name:"tls-key" placeholder:"FILE" offer:"paths" help:"Its private key."`
	Insecure   bool          `help:"Listen beyond loopback without both a token and TLS."`
	Writable   bool          `help:"Allow edits and saving views."`
	Timeout    time.Duration `placeholder:"TIME" help:"The time limit of a query (default 5m)."`
	Memory     size          `placeholder:"SIZE" help:"The memory budget of a query (default 1GiB)."`
	MaxQueries uint16        `placeholder:"N" help:"How many queries run at once; others wait (default twice the cores)."`
}

// served is what ServingFlags ask for.
type served struct {
	datasets map[string]*tensorql.Dataset
	options  serving.Options
	guard    serving.Guard
	logger   *slog.Logger
}

func (f *ServingFlags) open(ctx context.Context, env *Env) (_ *served, err error) {
	if f.Timeout < 0 {
		return nil, usage("--timeout cannot be negative")
	}
	s := &served{
		datasets: map[string]*tensorql.Dataset{},
		options:  serving.Options{Timeout: f.Timeout, Memory: int64(f.Memory), Queries: int(f.MaxQueries), Writable: f.Writable},
		logger:   slog.New(slog.NewTextHandler(env.log, nil)),
	}
	if env.JSON {
		s.logger = slog.New(slog.NewJSONHandler(env.log, nil))
	}
	if s.guard, err = f.guard(); err != nil {
		return nil, err
	}
	given := f.Datasets
	if len(given) == 0 || env.Dataset != "" {
		location, err := env.locate(ctx)
		if err != nil {
			return nil, err
		}
		given = append([]string{nameFor(location) + "=" + location}, given...)
	}
	options := env.openOptions()
	options.Warn = func(message string) { s.logger.Warn(message) }
	for _, argument := range given {
		if err := s.add(ctx, argument, options); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

func (s *served) add(ctx context.Context, argument string, options tensorql.OpenOptions) error {
	name, location, named := strings.Cut(argument, "=")
	if !named || strings.ContainsAny(name, `/\`) {
		name, location = nameFor(argument), argument
	}
	if name == "" || location == "" {
		return usage("%q is neither a PATH nor NAME=PATH", objstore.Redact(argument))
	}
	if s.datasets[name] != nil {
		return usage("two datasets would be called %q; give one another name, as NAME=PATH", name)
	}
	d, err := tensorql.Open(ctx, location, options)
	if err == nil {
		s.datasets[name] = d
	}
	return err
}

// nameFor is the last part of a location, without an extension.
func nameFor(location string) string {
	if objstore.IsRemote(location) {
		location, _, _ = strings.Cut(objstore.Redact(location), "?")
	} else if absolute, err := filepath.Abs(location); err == nil {
		location = filepath.ToSlash(absolute)
	}
	base := strings.NewReplacer("=", "_", `\`, "_", "/", "_").Replace(path.Base(location))
	if stem := strings.TrimSuffix(base, path.Ext(base)); stem != "" {
		return stem
	}
	return base
}

// listen binds an address, unless that would expose the data.
func (s *served) listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := s.guard.Listen(ctx, address)
	if errors.Is(err, serving.ErrExposed) {
		return nil, usage("%w", err)
	}
	return listener, err
}

func (f *ServingFlags) guard() (serving.Guard, error) {
	g := serving.Guard{Token: os.Getenv("TQL_TOKEN"), Insecure: f.Insecure}
	if f.TokenFile != "" {
		text, err := os.ReadFile(f.TokenFile)
		if err != nil {
			return g, fmt.Errorf("--token-file: %w", err)
		}
		if g.Token = strings.TrimSpace(string(text)); g.Token == "" {
			return g, usage("the token file %q is empty", f.TokenFile)
		}
	}
	if strings.ContainsFunc(g.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return g, usage("the token must be printable ASCII without spaces, to fit a header")
	}
	if (f.TLSCert == "") != (f.TLSKey == "") {
		return g, usage("--tls-cert and --tls-key go together")
	}
	if f.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
		if err != nil {
			return g, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		g.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	return g, nil
}

// close has no error to give, as each edit is durable by then.
func (s *served) close() {
	for _, d := range s.datasets {
		_ = d.Close()
	}
}
