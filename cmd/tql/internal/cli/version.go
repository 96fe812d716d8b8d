package cli

import (
	"fmt"
	"runtime"

	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/kernel"
	"github.com/tensorql/tensorql/internal/release"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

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

func (*Version) whyNoAt() string { return "this is the version of tql; tql info gives a dataset's" }

// Run implements the command.
func (*Version) Run(env *Env) error {
	decoder, fast := imagecodec.JPEGDecoder()
	if !fast {
		env.tell("note", "%s", imagecodec.SlowJPEGAdvice())
	}
	return env.show(versionReport{release.Version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, tensorstore.FormatVersion, decoder, kernel.Level()})
}

func (r versionReport) String() string {
	return fmt.Sprintf("tql %s (%s, %s)\nformat version  %d\nJPEG decoder    %s\nSIMD            %s\n",
		r.Version, r.Go, r.Platform, r.FormatVersion, r.JPEGDecoder, r.SIMD)
}
