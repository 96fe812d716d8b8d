package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/kernel"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// release is the version of the Python package, whose build sets it through the linker.
var release string

// Version says what this build is and what it runs with.
type Version struct{}

// Help gives an example.
func (*Version) Help() string {
	return `Example:

    tql version --json`
}

type versionReport struct {
	Version       string `json:"version"`
	Go            string `json:"go"`
	Platform      string `json:"platform"`
	FormatVersion int    `json:"format_version"`
	JPEGDecoder   string `json:"jpeg_decoder"`
	SIMD          string `json:"simd"`
}

// Run implements the command.
func (*Version) Run(env *Env) error {
	decoder, fast := imagecodec.JPEGDecoder()
	if !fast {
		env.tell("note", "%s", imagecodec.SlowJPEGAdvice())
	}
	r := versionReport{"(devel)", runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, tensorstore.FormatVersion, decoder, kernel.Level()}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		r.Version = build.Main.Version
	}
	r.Version = cmp.Or(release, r.Version)
	return env.show(r)
}

func (r versionReport) String() string {
	return fmt.Sprintf("tql %s (%s, %s)\nformat version  %d\nJPEG decoder    %s\nSIMD            %s\n",
		r.Version, r.Go, r.Platform, r.FormatVersion, r.JPEGDecoder, r.SIMD)
}
