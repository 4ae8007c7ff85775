//go:build linux

package bwrap

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/sandbox"
)

// A box is bubblewrap with a guest in it.
type box struct {
	pool    *Pool
	layers  sandbox.Layers
	groups  cgroups
	sandbox *sandbox.Sandbox

	in, out *os.File
	stderr  sandbox.LastWords
	// outer is bubblewrap itself. ended is closed once it and every process in it has gone.
	outer, guest *os.Process
	ended        chan struct{}

	mu sync.Mutex
	// thaw is set while the task is paused.
	thaw func() error
}

// Start starts a sandbox, and waits until its guest answers.
func (e *Engine) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Sandbox, error) {
	program, err := e.pool.program()
	if err == nil {
		err = spec.WriteFiles()
	}
	if err != nil {
		return nil, err
	}
	if last := e.pool.boxOn(spec.Layers); last != nil {
		last.end() // an overlay cannot be mounted twice
	}
	b := &box{pool: e.pool, layers: spec.Layers}
	if b.groups, err = e.pool.newCgroups(spec.Confinement); err == nil {
		err = b.groups.make(spec.Confinement)
	}
	var l *layout
	if err == nil {
		l, err = e.layOut(spec, program, b.groups)
	}
	if err == nil {
		err = b.start(l)
	}
	if err != nil {
		_ = b.Remove() // what it leaves is reaped later
		return nil, explain(err, b.stderr.String(), spec.Layers.Dir)
	}
	if b.sandbox, err = sandbox.Open(b, program.Command(spec.Image), nil); err != nil {
		return nil, err
	}
	if err := b.sandbox.Ping(ctx); err != nil {
		_ = b.sandbox.Remove()
		return nil, explain(err, b.stderr.String(), spec.Layers.Dir)
	}
	e.pool.add(b)
	return b.sandbox, nil
}

func (b *box) start(l *layout) error {
	cmd := self(l.Args()...)
	cmd.SysProcAttr, cmd.Stderr = l.Namespaces(), &b.stderr
	stdin, in, inErr := os.Pipe()
	out, stdout, outErr := os.Pipe()
	status, theirStatus, statusErr := os.Pipe()
	b.in, b.out, cmd.Stdin, cmd.Stdout, cmd.ExtraFiles = in, out, stdin, stdout, []*os.File{theirStatus}
	err := errors.Join(inErr, outErr, statusErr)
	defer status.Close()
	for _, content := range l.files {
		file, fileErr := inMemory(content)
		cmd.ExtraFiles, err = append(cmd.ExtraFiles, file), errors.Join(err, fileErr)
	}
	if err == nil {
		err = b.spawn(cmd)
	}
	for _, theirs := range append(cmd.ExtraFiles, stdin, stdout) {
		theirs.Close()
	}
	if err != nil {
		return err
	}
	var info struct {
		PID int `json:"child-pid"`
	}
	_ = status.SetDeadline(time.Now().Add(patience)) // a pipe takes one
	if err := json.NewDecoder(status).Decode(&info); err != nil {
		return err
	}
	b.guest, err = os.FindProcess(info.PID)
	return err
}

// spawn gives bubblewrap a thread of its own, as it dies with the one that started it.
func (b *box) spawn(cmd *exec.Cmd) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		b.outer, b.ended = cmd.Process, make(chan struct{})
		started <- nil
		_ = cmd.Wait() // its code is the guest's, which says nothing
		close(b.ended)
	}()
	return <-started
}

func inMemory(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("agentgate", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "memory")
	_, err = file.WriteAt(content, 0)
	return file, err
}

// answers reports whether the guest is still there to be called.
func (b *box) answers() bool { return b.sandbox.Ping(context.Background()) == nil }

func (b *box) Read(p []byte) (int, error)  { return b.out.Read(p) }
func (b *box) Write(p []byte) (int, error) { return b.in.Write(p) }

// Close hangs up on the guest, which then ends.
func (b *box) Close() error {
	for _, pipe := range []io.Closer{b.in, b.out} {
		pipe.Close()
	}
	return nil
}

// LimitCPUs changes the limit on CPUs, if there is one.
func (b *box) LimitCPUs(_ context.Context, cpus float64) error { return b.groups.limitCPUs(cpus) }

// Autopsy ends the sandbox, and says what killed it.
func (b *box) Autopsy(context.Context) (outOfMemory bool, lastWords string) {
	b.end()
	return b.groups.ranOutOfMemory(), b.stderr.String()
}

// end returns once no process is left, and so nothing has the stage mounted.
func (b *box) end() {
	b.Close()
	if b.outer == nil {
		return
	}
	// A kill fails only if the process has gone.
	if b.guest != nil {
		_ = b.guest.Kill()
	}
	_ = b.Freeze(context.Background(), false)
	select {
	case <-b.ended:
	case <-time.After(patience):
		_ = b.outer.Kill()
	}
}

// Remove ends the sandbox, and deletes its cgroups.
func (b *box) Remove() error {
	b.end()
	if next := b.pool.boxOn(b.layers); next == nil || next == b {
		// The kernel leaves a folder that nobody may enter, which would stop `rm -r`.
		_ = os.Chmod(filepath.Join(b.layers.Work(), "work"), 0o700)
	}
	b.pool.forget(b)
	return b.groups.remove()
}
