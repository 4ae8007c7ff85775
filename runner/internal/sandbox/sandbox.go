package sandbox

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/yamux"

	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A Sandbox is a container with a guest in it.
type Sandbox struct {
	// Warnings say what this machine cannot enforce.
	Warnings []string
	// Unwatched says, once the command runs, why the guest cannot see its execs.
	Unwatched store.Text

	container *metered
	self      []string
	intake    *wire.Intake
	session   *yamux.Session
	removal   func() error
}

// Open takes over a container, in which the words self start this program.
func Open(container Container, self, warnings []string) (*Sandbox, error) {
	b := &Sandbox{Warnings: warnings, container: &metered{Container: container}, self: self}
	b.removal = sync.OnceValue(func() error {
		b.HangUp()
		return container.Remove()
	})
	b.intake = wire.NewIntake(b.container)
	var err error
	if b.session, err = yamux.Client(wire.WholeFrames(b.intake), wire.MuxConfig()); err != nil {
		return nil, errors.Join(err, container.Remove())
	}
	return b, nil
}

// Freeze pauses or thaws every process in the sandbox.
func (b *Sandbox) Freeze(ctx context.Context, frozen bool) error {
	if err := b.container.Freeze(ctx, frozen); !errors.Is(err, ErrNoFreezer) {
		return err
	}
	return b.stopAll(ctx, frozen)
}

// LimitCPUs changes the sandbox's limit on CPUs, if it has one.
func (b *Sandbox) LimitCPUs(ctx context.Context, cpus float64) error {
	return b.container.LimitCPUs(ctx, cpus)
}

// Sample reports the sandbox's use of CPU, memory, processes and its stream
// about once a second, until ctx or the sandbox ends.
func (b *Sandbox) Sample(ctx context.Context, report func(runner.Usage)) {
	b.container.Sample(ctx, func(usage runner.Usage) {
		usage.Traffic = b.container.traffic.Load()
		report(usage)
	})
}

// HangUp ends the guest, and with it every call to it and every process.
func (b *Sandbox) HangUp() { b.session.Close() }

// Fault says why the guest was cut off, if it was.
func (b *Sandbox) Fault() error { return b.intake.Fault() }

// Autopsy ends the sandbox, and reports whether the kernel killed a process in
// it for its memory, and what the guest said if it crashed.
func (b *Sandbox) Autopsy(ctx context.Context) (outOfMemory bool, lastWords string) {
	b.HangUp()
	return b.container.Autopsy(ctx)
}

// Remove ends the sandbox and deletes it. Its stage stays.
func (b *Sandbox) Remove() error { return b.removal() }

// metered counts the bytes of a container's stream.
type metered struct {
	Container
	traffic atomic.Int64
}

func (m *metered) Write(p []byte) (int, error) {
	m.traffic.Add(int64(len(p)))
	return m.Container.Write(p)
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.Container.Read(p)
	m.traffic.Add(int64(n))
	return n, err
}

// LastWords keeps the start of a guest's standard error, which names a crash.
type LastWords struct {
	mu   sync.Mutex
	text []byte
}

func (l *LastWords) Write(p []byte) (int, error) {
	const most = 300
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p[:min(len(p), most-len(l.text))]...)
	return len(p), nil
}

// String returns the first line.
func (l *LastWords) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	line, _, _ := strings.Cut(string(l.text), "\n")
	return line
}
