package docker

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"agentgate/boundary/environ"
)

// An sshSetup is the part of a caller's environment that a later supervisor needs to run ssh.
type sshSetup struct{ Path, Home, Agent string }

func sshSetupOf(env []string) sshSetup {
	return sshSetup{environ.Get(env, "PATH"), environ.Get(env, "HOME"), environ.Get(env, "SSH_AUTH_SOCK")}
}

func (s sshSetup) env() []string {
	return []string{"PATH=" + s.Path, "HOME=" + s.Home, "SSH_AUTH_SOCK=" + s.Agent}
}

// An sshError is what ssh said as it failed.
type sshError struct {
	said string
	// connected is set if it was the command on the other machine that failed.
	connected bool
}

func (e *sshError) Error() string { return e.said }

// sshArguments run what the docker command runs on the other machine. A
// supervisor has no terminal, so ssh must ask nothing.
func sshArguments(address *url.URL) ([]string, error) {
	_, password := address.User.Password()
	switch {
	case password:
		return nil, errors.New("it holds a password")
	case address.Hostname() == "" || strings.HasPrefix(address.Hostname(), "-"):
		return nil, errors.New("it names no host")
	case address.RawQuery != "" || address.Fragment != "":
		return nil, errors.New("it has more than a path after its host")
	}
	args := []string{
		"-T", "-o", "BatchMode=yes", "-o", fmt.Sprint("ConnectTimeout=", int(dialPatience.Seconds())),
		"-o", "ServerAliveInterval=15", "-o", "ClearAllForwardings=yes",
	}
	if user := address.User.Username(); user != "" {
		args = append(args, "-l", user)
	}
	if port := address.Port(); port != "" {
		args = append(args, "-p", port)
	}
	args = append(args, "--", address.Hostname(), "docker")
	if strings.Trim(address.Path, "/") != "" {
		args = append(args, "--host", "'unix://"+strings.ReplaceAll(address.Path, "'", `'\''`)+"'")
	}
	return append(args, "system", "dial-stdio"), nil
}

// An sshConn is a connection through a run of ssh, which has the other end of a
// socket pair as its input and output. So deadlines work, and ssh ends with the supervisor.
type sshConn struct {
	net.Conn
	cmd    *exec.Cmd
	stderr lastLines
	// ended is closed once ssh has, and cmd then has its state.
	ended chan struct{}
}

func dialSSH(address *url.URL, env []string) (net.Conn, error) {
	args, err := sshArguments(address)
	if err != nil {
		return nil, err
	}
	program, found := environ.LookPath(env, "ssh")
	if !found {
		return nil, &sshError{said: "there is no ssh on the PATH"}
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	c := &sshConn{Conn: ours, cmd: exec.Command(program, args...), ended: make(chan struct{})}
	c.cmd.Env, c.cmd.Dir = env, "/"
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = theirs, theirs, &c.stderr
	c.cmd.WaitDelay = 100 * time.Millisecond // a ControlMaster that it starts may keep stderr
	if err := c.cmd.Start(); err != nil {
		ours.Close()
		return nil, &sshError{said: err.Error()}
	}
	go func() {
		_ = c.cmd.Wait() // Read tells of it
		close(c.ended)
	}()
	return c, nil
}

func socketPair() (net.Conn, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "ssh"), os.NewFile(uintptr(fds[1]), "ssh")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		theirs.Close()
	}
	return conn, theirs, err
}

func (c *sshConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return n, c.explain(err)
}

func (c *sshConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.explain(err)
}

// explain puts the failure of ssh in the place of the hang-up that it causes.
func (c *sshConn) explain(err error) error {
	if !errors.Is(err, io.EOF) && !errors.Is(err, syscall.ECONNRESET) && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	select {
	case <-c.ended:
	case <-time.After(time.Second):
		return err
	}
	const itsOwn = 255
	if code := c.cmd.ProcessState.ExitCode(); code != 0 {
		return &sshError{cmp.Or(c.stderr.String(), "ssh ended: "+c.cmd.ProcessState.String()), code > 0 && code != itsOwn}
	}
	return err
}

func (c *sshConn) Close() error {
	_ = c.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	return c.Conn.Close()
}

// lastLines keeps the end of what a program says, which is where the cause is.
type lastLines struct {
	mu   sync.Mutex
	text []byte
}

func (l *lastLines) Write(p []byte) (int, error) {
	const most = 400
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	l.text = slices.Delete(l.text, 0, max(0, len(l.text)-most))
	return len(p), nil
}

// String returns the last two lines as one.
func (l *lastLines) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := strings.FieldsFunc(string(l.text), func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Join(lines[max(0, len(lines)-2):], " ")
}
