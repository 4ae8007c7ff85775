package docker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"
)

// Reap removes what a crash or an outage left in this home's engines. One that
// is down is reaped when it is next used, and a far one that is slow holds nobody
// up. It returns an engine of this machine that is up, or nil.
func (p *Pool) Reap(ctx context.Context) (up *Engine) {
	defer p.retireDepots()
	for _, e := range p.all() {
		e.reapAgain(ctx)
	}
	var far sync.WaitGroup
	defer far.Wait()
	for _, k := range p.known() {
		switch {
		case !k.far():
			if e, err := p.Connect(ctx, k.Host); err == nil {
				up = e
			}
		case !k.Clean:
			far.Go(func() { p.engine(p.recall(k.Host)).reapSoon() })
		}
	}
	return up
}

func (e *Engine) reapSoon() {
	const brief = 3 * time.Second
	if e.slow.Load() {
		return
	}
	done, told := make(chan struct{}), make(chan struct{})
	defer close(told)
	e.pool.work.Go(func() {
		_ = e.ready(e.pool.life, nil) // whoever needs it is told
		close(done)
		<-told
		e.slow.Store(false)
	})
	select {
	case <-done:
	case <-time.After(brief):
		e.slow.Store(true)
	}
}

// reapAgain tries what the last reaping could not remove. It takes no lock, so
// a removal that hangs keeps no task from starting.
func (e *Engine) reapAgain(ctx context.Context) {
	if e.reaped.Load() && e.stranded.Load() {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_ = e.reap(ctx) // it stays stranded
	}
}

// reap removes this home's containers and volumes, except those of open
// sandboxes, and its depot. One that stays is no error, but leaves the engine stranded.
func (e *Engine) reap(ctx context.Context) error {
	ours := filters.NewArgs(filters.Arg("label", ownerLabel+"="+e.pool.owner))
	containers, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: ours})
	if err != nil {
		return err
	}
	var left error
	for _, c := range containers {
		if !e.pool.isLeftOver(c.Labels) {
			continue
		}
		if c.State == container.StatePaused {
			// gVisor takes no signal while it is paused, and the engine would wait ten seconds.
			// Thawed, the guest finds its stream closed, as in any other sandbox of a dead supervisor.
			_ = e.api.ContainerUnpause(ctx, c.ID)
		}
		left = errors.Join(left, e.removeContainer(ctx, c.ID))
	}
	volumes, err := e.api.VolumeList(ctx, volume.ListOptions{Filters: ours})
	if err != nil {
		return err
	}
	for _, v := range volumes.Volumes {
		if v.Labels[depotLabel] == "" && e.pool.isLeftOver(v.Labels) {
			_, err := e.removeVolume(ctx, v.Name)
			left = errors.Join(left, err)
		}
	}
	e.stranded.Store(left != nil)
	return nil
}

// Stranded reports whether an engine has a sandbox that could not be removed, for [Pool.Reap] to try again.
func (p *Pool) Stranded() bool {
	return slices.ContainsFunc(p.all(), func(e *Engine) bool { return e.stranded.Load() })
}

// isLeftOver reports whether something with this home's label is nobody's.
func (p *Pool) isLeftOver(labels map[string]string) bool {
	if machine := labels[machineLabel]; machine != "" && machine != p.machine() {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.open[labels[nameLabel]] == nil
}
