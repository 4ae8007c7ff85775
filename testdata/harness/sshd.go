package harness

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"
)

// Neither side reads a file of the user's own.
const (
	sshdConfig = `HostKey %[1]s/host
AuthorizedKeysFile %[1]s/key.pub
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
StrictModes no
KexAlgorithms curve25519-sha256
SetEnv HOME=%[1]s DOCKER_HOST=%[2]s "PATH=%[3]s"
`
	sshConfig = `IdentityFile %[1]s/key
IdentitiesOnly yes
IdentityAgent none
HostKeyAlias engine
UserKnownHostsFile %[1]s/known_hosts
GlobalKnownHostsFile /dev/null
`
)

// overSSH serves logins as the test's user, to a key made for the script, and
// puts an ssh that has that key in $WORK/ssh/bin.
func (s *script) overSSH(m *member, vars map[string]string) error {
	dir := filepath.Join(s.work, "ssh")
	me, err := user.Current()
	ssh, missing := exec.LookPath("ssh")
	if err = errors.Join(err, missing, os.MkdirAll(filepath.Join(dir, "bin"), 0o755)); err != nil {
		return fmt.Errorf("%w\nhint: `make test` installs ssh and sshd", err)
	}
	if os.Getuid() == 0 {
		err = os.MkdirAll("/run/sshd", 0o755) // an init system would have made it
	}
	for _, key := range []string{"host", "key"} {
		err = errors.Join(err, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)).Run())
	}
	hostKey, unread := os.ReadFile(filepath.Join(dir, "host.pub"))
	for name, content := range map[string]string{
		"sshd_config": fmt.Sprintf(sshdConfig, dir, m.endpoint, os.Getenv("PATH")),
		"config":      fmt.Sprintf(sshConfig, dir),
		"known_hosts": "engine " + string(hostKey),
		"bin/ssh":     fmt.Sprintf("#!/bin/sh\nexec %s -F %s/config \"$@\"\n", ssh, dir),
	} {
		err = errors.Join(err, writeWithoutRace(filepath.Join(dir, name), content))
	}
	address, unlaid := s.layCable(func() (net.Conn, error) { return serveSSH(dir) })
	vars["DOCKER_HOST"] = "ssh://" + me.Username + "@" + address
	return errors.Join(err, unread, unlaid)
}

// writeWithoutRace writes a file that can be run. A child that is forked while it is open would keep it busy.
func writeWithoutRace(name, content string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(name, []byte(content), 0o755)
}

// serveSSH starts an sshd for one connection, as inetd would. It ends with the connection.
func serveSSH(dir string) (net.Conn, error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "ssh"), os.NewFile(uintptr(fds[1]), "sshd")
	defer ours.Close()
	defer theirs.Close()
	sshd := exec.Command("/usr/sbin/sshd", "-i", "-f", filepath.Join(dir, "sshd_config"), "-E", filepath.Join(dir, "log"))
	sshd.Stdin, sshd.Stdout = theirs, theirs
	if err := sshd.Start(); err != nil {
		return nil, err
	}
	go sshd.Wait() //nolint:errcheck // its log has the cause of a failure
	return net.FileConn(ours)
}
