//go:build linux

package guest

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"

	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

type guest struct {
	stage   stage.Stage
	session *yamux.Session
	command command
	// proxyPort is set once the proxy listens.
	proxyPort atomic.Int64
}

// runGuest serves the supervisor until it is gone, and returns an exit code. The
// kernel then ends every process in the sandbox.
func runGuest(project string) int {
	if err := serve(project); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	if underPodman() && killedForMemory() {
		return wire.GuestOutOfMemory
	}
	return 0
}

func serve(project string) error {
	if err := harden(); err != nil {
		return err
	}
	// A download waits on this window. The supervisor keeps the usual, as it trusts no guest with its memory.
	config := wire.MuxConfig()
	config.MaxStreamWindowSize = 1 << 20
	// The usual pipe is smaller than a full frame, so the engine would wait in the middle of each.
	_, _ = unix.FcntlInt(0, unix.F_SETPIPE_SZ, 256<<10) // it may be a socket
	session, err := yamux.Server(wire.WholeFrames(struct {
		io.Reader
		io.WriteCloser
	}{pollable(0), pollable(1)}), config)
	if err != nil {
		return err
	}
	g := &guest{stage: stage.Local(project, wire.LowerDir, wire.UpperDir), session: session}
	g.command.gate = &gate{dial: g.dial, held: map[int]*hold{}}
	g.command.mover.project = project
	if err := g.listen(); err != nil {
		return err
	}
	for {
		stream, err := session.AcceptStream()
		if err != nil {
			return nil //nolint:nilerr // the supervisor has hung up, which is how a guest ends
		}
		go g.answer(wire.OverStream(stream))
	}
}

func (g *guest) answer(conn *wire.Conn) {
	defer conn.Close()
	var op wire.Op
	err := conn.Receive(&op)
	if err == nil {
		err = g.route(context.Background(), op, conn)
	}
	if err != nil {
		_ = conn.Fail(wire.RemoteError{Message: store.Text(err.Error())}) // nobody else could be told
	}
}

func (g *guest) route(ctx context.Context, op wire.Op, conn *wire.Conn) error {
	switch op {
	case wire.OpStart:
		return g.command.run(conn, g.openNetwork)
	case wire.OpDial:
		return g.forward(conn)
	case wire.OpPack:
		return pack(conn, g.command.mover.project)
	case wire.OpKill:
		return obey(conn, g.command.kill)
	case wire.OpRules:
		return obey(conn, g.command.gate.setRules)
	case wire.OpSave:
		return saveState(conn)
	case wire.OpRestore:
		return restoreState(conn)
	case wire.OpTell:
		return obey(conn, g.tellAll)
	default:
		g.command.mover.RLock()
		defer g.command.mover.RUnlock()
		return stage.Serve(ctx, g.stage, op, conn)
	}
}

func obey[Request any](conn *wire.Conn, do func(Request) error) error {
	var request Request
	if err := conn.Receive(&request); err != nil {
		return err
	}
	if err := do(request); err != nil {
		return err
	}
	return conn.Send(wire.None{})
}

// harden keeps the task from reading the guest's descriptors or memory, from
// ending it with a signal, and from starving it of threads.
func harden() error {
	if os.Getpid() != 1 {
		return fmt.Errorf("%s is for the first process of a sandbox", wire.GuestRole)
	}
	// Ignoring signals would pass that on to the command. Catching them does not.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM,
		syscall.SIGABRT, syscall.SIGPIPE, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGBUS, syscall.SIGFPE,
		syscall.SIGSEGV, syscall.SIGSYS, syscall.SIGSTKFLT)
	// bubblewrap passes on a descriptor that a wrapper around it left open. An engine, whose kernel may lack this call, does not.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	syscall.Umask(0o022)
	if err := unix.Setrlimit(unix.RLIMIT_CORE, new(unix.Rlimit)); err != nil {
		return err
	}
	if err := filterCalls(); err != nil {
		return err
	}
	runtime.GOMAXPROCS(2)
	reserveThreads()
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// reserveThreads makes the runtime start its threads now. It keeps idle ones,
// and would crash if it needed another once the task has used up the limit.
func reserveThreads() {
	const threads = 10
	var locked sync.WaitGroup
	locked.Add(threads)
	for range threads {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		}()
	}
	locked.Wait()
}

// pollable returns a file that takes no thread while it waits, and whose reads
// end when it is closed.
func pollable(fd int) *os.File {
	_ = syscall.SetNonblock(fd, true) // a blocking one works too
	return os.NewFile(uintptr(fd), "stream")
}
