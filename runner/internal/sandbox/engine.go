// Package sandbox says what a sandbox is, whichever backend makes it.
//
// A sandbox has no network, no capabilities and a read-only root, and shows
// the host's files only read-only. All that it can write, apart from memory, is
// its stage. The one way in or out is a multiplexed stream on the guest's
// standard input and output.
//
// A backend implements [Engine] and [Container]. It states what it enforces in
// a [Statement], which [Statement.Confine] holds against a policy.
package sandbox

import (
	"context"
	"io"

	"agentgate/runner"
)

// The backends that have a name of their own. Any other is a runtime of a Docker engine.
const (
	Docker     = "docker"
	GVisor     = "gvisor"
	Bubblewrap = "bwrap"
)

// An Engine makes sandboxes. Its errors are for the operator, and have the code
// [runner.NotStarted] if a later try may succeed.
type Engine interface {
	// Endpoint names it in the journal, so that a later supervisor finds it again.
	Endpoint() string
	// Enforces states what its sandboxes have under one of the backends that it serves.
	Enforces(ctx context.Context, backend string) (Statement, error)
	// Image finds an image. With no name it is the host's.
	Image(ctx context.Context, name string) (Image, error)
	// Env is [Spec.Env], for the program that its sandboxes run.
	Env(spec Spec, more ...string) ([]string, error)
	// Start starts a sandbox, whose guest then waits for calls. The caller must remove it.
	Start(ctx context.Context, spec Spec) (*Sandbox, error)
	// Collector starts a sandbox that runs nothing, for its guest to read and
	// write a stage. It may share the stage with a sandbox that is paused.
	Collector(ctx context.Context, name, project string, layers Layers) (*Sandbox, error)
	// Scrub removes layers that [Layers.Remove] may not.
	Scrub(ctx context.Context, dir string) error
}

// A Container is a backend's hold on a sandbox that it has started.
type Container interface {
	// The stream is the guest's standard input and output. Its end is the guest's.
	io.ReadWriteCloser
	// Freeze pauses or thaws every process.
	Freeze(ctx context.Context, frozen bool) error
	// LimitCPUs changes the limit on CPUs. It does nothing where there is none.
	LimitCPUs(ctx context.Context, cpus float64) error
	// Sample reports CPU, memory and processes about once a second, until ctx or
	// the sandbox ends. The figures are never the guest's.
	Sample(ctx context.Context, report func(runner.Usage))
	// Autopsy waits for the end, once the stream is closed. It reports whether a
	// process was killed for its memory, and what the guest said if it crashed.
	Autopsy(ctx context.Context) (outOfMemory bool, lastWords string)
	// Remove ends every process and deletes all but the stage. It is called once.
	Remove() error
}
