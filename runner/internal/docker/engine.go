package docker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"

	"agentgate/runner"
)

// The labels on containers and volumes.
const (
	ownerLabel   = "agentgate.home"
	machineLabel = "agentgate.machine"
	nameLabel    = "agentgate.sandbox"
	// depotLabel is on a depot and on its keeper.
	depotLabel = "agentgate.depot"
)

// patience bounds a call to an engine that has hung.
const patience = 30 * time.Second

// An Engine is a Docker engine, or another that speaks its API.
type Engine struct {
	endpoint string
	pool     *Pool
	line     *line

	connecting sync.Mutex
	// api and podman are set by the first answer.
	api    *client.Client
	podman bool
	// failure is that of the last try to connect, which ended at failed.
	failure error
	failed  time.Time
	// reaped is cleared when the engine may have gone down.
	reaped atomic.Bool
	// stranded is set from a failed removal until a reaping leaves nothing.
	stranded atomic.Bool
	// slow is set while a try that nobody waits for goes on.
	slow atomic.Bool
	// info is what the engine last said of itself.
	info  atomic.Pointer[system.Info]
	sight sight

	importing sync.Mutex
	// volumes is held to remove one, and shared from the making of one until a container uses it.
	volumes sync.RWMutex
	keeper  keeper
}

func newEngine(p *Pool, r *route) *Engine {
	e := &Engine{pool: p, endpoint: r.Host, line: newLine(r)}
	e.keeper.engine = e
	return e
}

// Endpoint is the engine's address, which [Pool.Connect] takes.
func (e *Engine) Endpoint() string { return e.endpoint }

// ready returns once the engine has answered and is reaped. A caller's route,
// unless it is nil, must work, and is the one to use from then on.
func (e *Engine) ready(ctx context.Context, r *route) error {
	asked := time.Now()
	e.connecting.Lock()
	defer e.connecting.Unlock()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if r != nil {
		if err := e.reroute(ctx, r); err != nil {
			return err
		}
	} else if e.failure != nil && e.failed.After(asked) {
		return e.failure // those who waited for one try need not each make another
	}
	if e.reaped.Load() {
		return nil
	}
	e.failure = e.connect(ctx)
	e.failed = time.Now()
	return e.failure
}

// reroute keeps one caller's wrong keys from cutting off another's tasks, and
// another's right ones from letting this one in.
func (e *Engine) reroute(ctx context.Context, r *route) error {
	old := e.line.route.Load()
	if r.far() && (r.TLS != old.TLS || r.SSH != old.SSH) {
		trial := newLine(r)
		defer trial.cut()
		if _, err := trial.ping(ctx); err != nil {
			return err
		}
		if err := writeJSON(e.pool.knownFile(e.endpoint), known{endpoint: r.endpoint}); err != nil {
			return err
		}
	}
	e.line.route.Store(r)
	return nil
}

func (e *Engine) connect(ctx context.Context) error {
	greeting, err := e.line.ping(ctx)
	if err != nil {
		return err
	}
	if e.api == nil {
		if e.api, err = e.line.client(greeting); err != nil {
			return err
		}
		e.podman = greeting.podman
	}
	if err := writeJSON(e.pool.knownFile(e.endpoint), known{endpoint: e.line.route.Load().endpoint}); err != nil {
		return err
	}
	e.info.Store(nil)
	e.sight.forget()
	e.reaped.Store(true)
	if err := e.reap(ctx); err != nil {
		e.reaped.Store(false)
		return e.explain(err)
	}
	return nil
}

func (e *Engine) close() {
	e.keeper.close()
	e.connecting.Lock()
	defer e.connecting.Unlock()
	if r := e.line.route.Load(); r.far() && e.reaped.Load() && !e.stranded.Load() && !e.inUse() {
		_ = writeJSON(e.pool.knownFile(e.endpoint), known{r.endpoint, true}) // or else the next supervisor looks
	}
	e.line.cut()
}

// explain turns the failure to start a sandbox into an error for the operator.
func (e *Engine) explain(err error) error {
	if _, explained := errors.AsType[*runner.Error](err); explained {
		return err
	}
	if down := e.down(err); down != nil {
		return down
	}
	hint := "`agentgate doctor` checks the engine; it must run Linux containers, and be able to mount an overlay"
	if errdefs.IsResourceExhausted(err) || isFull(err) {
		hint = "free some space on the engine's disk; `agentgate rm` deletes a finished task's stage there"
	}
	return runner.NotStarted.Errorf("the Docker engine at %s could not start the sandbox: %v", e.endpoint, err).WithHint("%s", hint)
}

// down returns why the engine cannot be reached, if that is what an error came of.
func (e *Engine) down(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	ctx, cancel := context.WithTimeout(e.pool.life, dialPatience+time.Second)
	defer cancel()
	_, down := e.line.ping(ctx)
	if down != nil {
		e.reaped.Store(false)
	}
	return down
}
