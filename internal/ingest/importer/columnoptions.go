package importer

import "time"

// ColumnOptions say what columns of any table stand for. A zero number is the default.
type ColumnOptions struct {
	Labels []string // class labels
	Images []string // paths, URLs or bytes of images

	ImageRoot string // where relative paths start; "" is the table's folder
	MaxPixels int64

	Resize     int
	ResizeMode string // shorter, longer, crop or pad
	Quality    int

	IgnoreRobots bool
	MaxBytes     int64

	// These may differ when an import is resumed.
	AllowPrivate                   bool
	Connections, PerHost, Attempts int
	Timeout                        time.Duration
}
