// Package release says which release of TensorQL is running.
package release

import (
	"runtime/debug"
	"slices"
	"strings"
)

// stamp is the version in python/tensorql/_version.py. The builds of archives and wheels set it through the linker.
var stamp string

// Version is the stamp, or else the module's version, as after go install or in another program.
func Version() string {
	if stamp != "" {
		return stamp
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(slices.Clone(build.Deps), &build.Main) {
			if m.Path == "github.com/tensorql/tensorql" && m.Version != "" {
				return strings.TrimPrefix(m.Version, "v")
			}
		}
	}
	return "(devel)"
}
