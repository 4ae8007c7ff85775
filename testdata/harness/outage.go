package harness

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// A mortal is an engine that a script may kill.
type mortal interface {
	start() error
	kill() error
	remove() error
}

// ownEngine starts or kills an engine of the script's own, and points
// DOCKER_HOST at it. Only root can start one, so any other user gets a relay to
// the shared engine, whose death cuts every connection.
func (s *script) ownEngine(args []string) {
	if s.mortal == nil {
		dir, err := os.MkdirTemp("/tmp", "engine") // short, as it holds sockets
		s.Check(err)
		if os.Getuid() == 0 {
			s.mortal = privateEngine{script: filepath.Join(s.rig.checkout, ".ci", "engine"), dir: dir}
		} else {
			s.mortal = &relay{dir: dir, to: strings.TrimPrefix(s.engine.endpoint, "unix://")}
		}
		s.last = append(s.last, s.mortal.remove)
		s.Setenv("DOCKER_HOST", "unix://"+filepath.Join(dir, "docker.sock"))
	}
	if args[0] == "kill" {
		s.Check(s.mortal.kill())
		return
	}
	s.Check(s.mortal.start())
	e, err := connect(context.Background(), s.Getenv("DOCKER_HOST"))
	s.Check(err)
	s.engine = e
	s.last = append(s.last, e.api.Close)
}

type privateEngine struct{ script, dir string }

func (p privateEngine) call(verb string) error {
	cmd := exec.Command(p.script, verb)
	cmd.Env = append(os.Environ(), "AGENTGATE_ENGINE_DIR="+p.dir)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func (p privateEngine) start() error  { return p.call("start") }
func (p privateEngine) remove() error { return p.call("stop") }

func (p privateEngine) kill() error {
	text, err := os.ReadFile(filepath.Join(p.dir, "pid"))
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return err
	}
	err = syscall.Kill(pid, syscall.SIGKILL)
	await(func() bool { return gone(pid) })
	return err
}

type relay struct {
	dir, to string
	cut     context.CancelFunc
	running sync.WaitGroup
}

func (r *relay) start() error {
	listener, err := net.Listen("unix", filepath.Join(r.dir, "docker.sock"))
	if err != nil {
		return err
	}
	var ctx context.Context
	ctx, r.cut = context.WithCancel(context.Background())
	r.running.Go(func() {
		<-ctx.Done()
		listener.Close()
	})
	r.running.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			r.running.Go(func() { r.join(ctx, near) })
		}
	})
	return nil
}

func (r *relay) join(ctx context.Context, near net.Conn) {
	defer near.Close()
	far, err := net.Dial("unix", r.to)
	if err != nil {
		return
	}
	defer far.Close()
	for from, to := range map[net.Conn]net.Conn{near: far, far: near} {
		r.running.Go(func() {
			_, _ = io.Copy(to, from) // the peers see a failure as a closed connection
			_ = to.(*net.UnixConn).CloseWrite()
		})
	}
	<-ctx.Done()
}

func (r *relay) kill() error {
	if r.cut != nil {
		r.cut()
	}
	r.running.Wait()
	return nil
}

func (r *relay) remove() error {
	_ = r.kill() // it cannot fail
	return os.RemoveAll(r.dir)
}
