package socket

import (
	"net"
	"os"
	"path/filepath"
)

// byLink reaches the socket where no path leads through a descriptor. An address
// on macOS holds 103 bytes, so a longer one goes through a short-lived link.
func byLink[T any](dir string, open func(string, *net.UnixAddr) (T, error)) (none T, _ error) {
	const longest = 103
	if len(filepath.Join(dir, name)) > longest {
		private, err := os.MkdirTemp("/tmp", "agentgate-") // $TMPDIR may be long itself
		if err != nil {
			return none, err
		}
		defer func() { _ = os.RemoveAll(private) }() // it only takes up space
		link := filepath.Join(private, "home")
		if err := os.Symlink(dir, link); err != nil {
			return none, err
		}
		dir = link
	}
	return open("unix", &net.UnixAddr{Net: "unix", Name: filepath.Join(dir, name)})
}
