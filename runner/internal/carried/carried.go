// Package carried holds the Linux builds of agentgate that this build brings
// along, for sandboxes that cannot run it: all of a Mac's, and those on an engine
// with another processor.
package carried

import (
	"embed"
	"io/fs"
)

//go:embed guests
var files embed.FS

// Guests has ARCH.gz for each such build.
func Guests() fs.FS {
	guests, _ := fs.Sub(files, "guests") // the name is valid
	return guests
}
