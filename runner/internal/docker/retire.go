package docker

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"

	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// A deed says that this home has a depot on an engine, and until when it wants it.
type deed struct {
	Endpoint string
	Until    time.Time
}

const deedPrefix = "depot-"

func (e *Engine) deedFile() string {
	return filepath.Join(e.pool.dir, deedPrefix+store.Sum([]byte(e.endpoint)).Short())
}

// keepDepot needs the keeper's lock.
func (e *Engine) keepDepot(longer time.Duration) error {
	return writeJSON(e.deedFile(), deed{e.endpoint, time.Now().Add(longer)})
}

func expired(file string) (d deed, is bool) {
	err := readJSON(file, &d)
	return d, err == nil && time.Now().After(d.Until)
}

// retireDepots removes, in the background, those that have not been used for long.
func (p *Pool) retireDepots() {
	entries, _ := os.ReadDir(p.dir) // a new home has none
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), deedPrefix) {
			continue
		}
		if d, is := expired(filepath.Join(p.dir, entry.Name())); is {
			p.work.Go(p.engine(p.recall(d.Endpoint)).retireDepot)
		}
	}
}

// retireDepot tries again a day later if the engine is down, or still has a stage.
func (e *Engine) retireDepot() {
	e.keeper.mu.Lock()
	_, due := expired(e.deedFile())
	due = due && e.keepDepot(24*time.Hour) == nil
	e.keeper.mu.Unlock()
	if !due || e.hasStages() || e.ready(e.pool.life, nil) != nil {
		return
	}
	e.keeper.mu.Lock()
	defer e.keeper.mu.Unlock()
	if e.keeper.running != nil || e.hasStages() {
		return
	}
	ctx, cancel := context.WithTimeout(e.pool.life, 10*patience)
	defer cancel()
	if err := e.api.VolumeRemove(ctx, e.depotName(), false); err == nil || errdefs.IsNotFound(err) {
		_ = os.Remove(e.deedFile()) // or else the next try finds no volume
	}
}

// hasStages reports whether the depot may have a stage that this home still has.
func (e *Engine) hasStages() bool {
	ours, err := os.ReadDir(e.pool.stages)
	return err != nil && !errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(ours, func(entry fs.DirEntry) bool {
		away, isAway := sandbox.Layers{Dir: filepath.Join(e.pool.stages, entry.Name())}.Away()
		return isAway && (away.Endpoint == e.endpoint || away.Name == "")
	})
}
