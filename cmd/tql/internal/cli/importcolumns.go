package cli

import (
	"time"

	"github.com/tensorql/tensorql"
)

// ColumnFlags say what columns of a table stand for.
type ColumnFlags struct {
	Label      []string `placeholder:"COLUMN" sep:"none" help:"Make a class label of a column of text or integers. Repeat it for more."`
	Image      []string `placeholder:"COLUMN" sep:"none" help:"Make images of a column of paths, URLs or image files. Repeat it for more."`
	ImageRoot  string   `placeholder:"DIR" offer:"paths" help:"Where relative paths start. Default: the table's folder."`
	Resize     int      `placeholder:"N" help:"Scale the images of --image to N pixels."`
	ResizeMode string   `placeholder:"MODE" values:"shorter,longer,crop,pad" help:"shorter (the default) or longer: shrink that side to N. crop or pad: make every image N x N."`
	Quality    int      `placeholder:"N" help:"Of resized JPEGs, from 1 to 100 (default 95)."`
	MaxPixels  int64    `placeholder:"N" help:"Refuse larger images (default 64000000 for a download or a resize)."`

	MaxSize      size          `placeholder:"SIZE" help:"Refuse larger downloads (default 32MiB)."`
	Timeout      time.Duration `placeholder:"TIME" help:"For one attempt at a download, to its last byte (default 20s)."`
	Attempts     int           `placeholder:"N" help:"How often to try a download whose failure may pass (default 3)."`
	Connections  int           `placeholder:"N" help:"Downloads at once (default 128)."`
	PerHost      int           `placeholder:"N" help:"Downloads at once from one host (default 16)."`
	AllowPrivate bool          `help:"Let URLs lead to private, loopback and link-local addresses, and use the environment's proxy."`
	IgnoreRobots bool          `help:"Also download images whose X-Robots-Tag says noai or noindex."`
}

func (c *ColumnFlags) options() tensorql.ImportColumnOptions {
	return tensorql.ImportColumnOptions{
		Labels: c.Label, Images: c.Image, ImageRoot: c.ImageRoot, MaxPixels: c.MaxPixels, Resize: c.Resize, ResizeMode: c.ResizeMode, Quality: c.Quality,
		IgnoreRobots: c.IgnoreRobots, MaxBytes: int64(c.MaxSize), AllowPrivate: c.AllowPrivate,
		Connections: c.Connections, PerHost: c.PerHost, Attempts: c.Attempts, Timeout: c.Timeout,
	}
}
