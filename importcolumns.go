package tensorql

import "time"

// ImportColumnOptions say what columns of an imported table stand for. Zero fields have the defaults that docs/import-urls.md gives.
type ImportColumnOptions struct {
	// Labels names columns of text or integers, or of lists of them, that are class labels. ClassNames go to the first.
	Labels []string
	// Images names columns of paths, URLs or image files. A path or s3:// URL outside the table's folder must lie under [OpenOptions.AllowLinks].
	Images []string

	// ImageRoot is the folder or URL at which relative paths start, in the place of the table's folder.
	ImageRoot string
	// MaxPixels is the most that an image may have.
	MaxPixels int64

	// Resize is the length in pixels to which images are scaled, and ResizeMode says how: shorter, longer, crop or pad.
	Resize     int
	ResizeMode string
	// Quality is that of resized JPEGs, from 1 to 100.
	Quality int

	// IgnoreRobots also downloads images whose X-Robots-Tag opts out.
	IgnoreRobots bool
	// MaxBytes is the most that a download may have.
	MaxBytes int64
	// AllowPrivate lets URLs lead to addresses that are not public, and through the environment's proxy.
	AllowPrivate bool
	// Connections is how many downloads run at once, PerHost how many from one host, and Attempts how often one is tried.
	Connections, PerHost, Attempts int
	// Timeout is for one attempt, to its last byte.
	Timeout time.Duration
}
