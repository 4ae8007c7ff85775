package harness

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/bcrypt"
)

// registry writes the settings of an image registry on loopback that wants one
// login, and sets $REGISTRY to its address. The script starts it.
func (s *script) registry(args []string) {
	user, password, _ := strings.Cut(args[0], ":")
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	s.Check(err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.Check(err)
	s.Check(free.Close())
	logins := filepath.Join(s.work, "htpasswd")
	s.Check(os.WriteFile(logins, fmt.Appendf(nil, "%s:%s\n", user, hash), 0o600))
	s.Check(os.WriteFile(filepath.Join(s.work, "registry.yml"), fmt.Appendf(nil,
		"version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q}\nauth: {htpasswd: {realm: test, path: %q}}\n",
		filepath.Join(s.work, "registry"), free.Addr(), logins), 0o600))
	s.Setenv("REGISTRY", free.Addr().String())
}
