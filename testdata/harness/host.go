package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// host runs a program with the test's own environment, and so with its caches and proxies.
func (s *script) host(args []string) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.MkAbs("."), s.Stdout(), s.Stderr()
	cmd.Env = append(cmd.Environ(), "PATH="+s.rig.goRoot+"/bin:"+os.Getenv("PATH"))
	s.Check(cmd.Run())
}

// listen sets $PORT to a port of the host's loopback that greets each caller.
func (s *script) listen([]string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Check(err)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			fmt.Fprintln(conn, "hello from the host")
			conn.Close()
		}
	}()
	s.undo = append(s.undo, listener.Close)
	s.Setenv("PORT", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
}

// ordinary makes the operator a user who is not root, and sets $OPERATOR to
// their id. Under root that is 1234, in the group of the engine's socket. It
// holds for the harness's commands, and not for testscript's own.
func (s *script) ordinary([]string) {
	if os.Getuid() != 0 {
		s.Setenv("OPERATOR", strconv.Itoa(os.Getuid()))
		return
	}
	var socket syscall.Stat_t
	s.Check(syscall.Stat(strings.TrimPrefix(s.engine.endpoint, "unix://"), &socket))
	s.Check(os.Chmod(filepath.Dir(s.work), 0o711))
	s.Check(s.Exec("chown", "-R", "1234:1234", s.work))
	s.Setenv("OPERATOR", "1234")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.become = []string{"setpriv", "--reuid=1234", "--regid=1234", fmt.Sprint("--groups=", socket.Gid)}
}
