package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"agentgate/boundary/hostfile"
	"agentgate/runner"
	"agentgate/runner/internal/depot"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/toolchain"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// locate says whether a sandbox's stage is to be in the engine's depot. A stage
// that has been written stays where it is.
func (e *Engine) locate(ctx context.Context, s sandbox.Spec) (away sandbox.Away, synced bool, err error) {
	away, synced = s.Layers.Away()
	if synced && away.Endpoint != e.endpoint {
		return away, false, runner.NotStarted.Errorf("the stage of %s is on the engine at %s", s.Name, away.Endpoint).WithHint("set DOCKER_HOST to that one")
	}
	if synced {
		return away, true, nil
	}
	if shares, err := e.Shares(ctx); shares || err != nil {
		return away, false, err
	}
	if !s.Layers.Untouched() {
		return away, false, runner.NotStarted.Errorf("the stage of %s is in this machine's files, which the engine at %s cannot mount", s.Name, e.endpoint).
			WithHint("use the engine that the task began on")
	}
	away = sandbox.Away{Endpoint: e.endpoint, Name: strings.ToLower(rand.Text())}
	return away, true, s.Layers.MoveAway(away)
}

// Room returns the free space of the disk that a new stage would lie on, if that is the engine's.
func (e *Engine) Room(ctx context.Context, progress func(string)) (bytes int64, away bool, err error) {
	if shares, err := e.Shares(ctx); shares || err != nil {
		return 0, false, err
	}
	keeper, err := e.keeper.use(ctx, progress)
	if err != nil {
		return 0, false, err
	}
	defer e.keeper.release()
	if bytes, err = keeper.Room(ctx); err != nil {
		return 0, false, e.explain(err)
	}
	return bytes, true, nil
}

// A shipment takes all that a sandbox is to mount to a depot.
type shipment struct {
	engine *Engine
	keeper *runningKeeper
	spec   spec
	stage  depot.Stage
}

// sync returns a sandbox's mounts, once the depot has all that the engine cannot
// see here. Unless it fails, the sandbox is then one of the keeper's users.
func (e *Engine) sync(ctx context.Context, s spec, away sandbox.Away, program sandbox.Program) (placement, error) {
	info, err := e.describe(ctx)
	if err != nil {
		return placement{}, err
	}
	keeper, err := e.keeper.use(ctx, s.Progress)
	if err != nil {
		return placement{}, err
	}
	there, err := shipment{e, keeper, s, depot.Stage{Name: away.Name, Owner: s.User(), Old: away.Made, Files: map[string]depot.File{}}}.send(ctx, program)
	if err == nil && !away.Made {
		away.Made = true
		err = s.Layers.MoveAway(away)
	}
	if err != nil {
		e.keeper.release()
		return there, e.explain(err)
	}
	there.rootless = offers(info, "rootless")
	return there, nil
}

func (sh shipment) send(ctx context.Context, program sandbox.Program) (placement, error) {
	e := sh.engine
	there := placement{overlay: overlay{layers: sandbox.Layers{Dir: sh.path(depot.StagePath(sh.stage.Name))}}, binds: sh.spec.Binds(program)}
	var rest []*toolchain.Mount
	for i := range there.binds {
		switch m := &there.binds[i]; m.Target {
		case wire.ProgramDir:
			m.Source = sh.path(programPath(program))
		case wire.UpperDir:
			m.Source = there.layers.Upper()
		case wire.LowerDir:
		default:
			if !sh.enclose(m) {
				rest = append(rest, m)
			}
		}
	}
	lower, err := sh.keeper.Open(ctx, sh.stage)
	if errors.Is(err, depot.ErrLost) {
		return there, runner.Failed.Errorf("the stage is gone from the engine at %s, as its volume %s was removed", e.endpoint, e.depotName()).
			WithHint("what was proposed can still be approved; `agentgate rm` forgets the task")
	} else if err != nil {
		return there, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	if lower == "" {
		group.Go(func() (err error) {
			lower, err = sh.sendSnapshot(ctx)
			return err
		})
	}
	for _, m := range rest {
		group.Go(func() error { return sh.sendMount(ctx, m) })
	}
	if err := group.Wait(); err != nil {
		return there, err
	}
	there.layers.Lower = sh.path(lower)
	there.binds[slices.IndexFunc(there.binds, func(m toolchain.Mount) bool { return m.Target == wire.LowerDir })].Source = there.layers.Lower
	return there, nil
}

// path names a place in the depot to the engine.
func (sh shipment) path(inDepot string) string { return path.Join(sh.keeper.root, inDepot) }

func slot(m *toolchain.Mount) string { return store.Sum([]byte(m.Target)).Short() }

// enclose adds a mount to the stage's files, if it is a small file. That takes no round trip.
func (sh shipment) enclose(m *toolchain.Mount) bool {
	const small = 256 << 10
	info, err := os.Stat(m.Source)
	if err != nil || !info.Mode().IsRegular() || info.Size() > small {
		return false
	}
	content, err := os.ReadFile(m.Source)
	if err == nil {
		sh.stage.Files[slot(m)] = depot.File{Mode: info.Mode().Perm(), Content: content}
		m.Source = sh.path(depot.FilePath(sh.stage.Name, slot(m)))
	}
	return err == nil
}

func (sh shipment) sendSnapshot(ctx context.Context) (string, error) {
	source, err := depot.Snapshot(ctx, sh.spec.Layers.Lower)
	if err != nil {
		return "", err
	}
	return sh.keeper.Hold(ctx, depot.Hold{
		Stage: sh.stage, Slot: depot.LowerSlot, Lineage: "project " + sh.spec.Project, Source: source, Progress: newMeter(sh.spec.Progress, "the project"),
	})
}

// sendMount changes a mount's source to a copy, unless the engine sees the
// source itself. What the sandbox would have masked is never sent, nor what its
// stage covers: in a mount around the project that is the live one, with its never files.
func (sh shipment) sendMount(ctx context.Context, m *toolchain.Mount) error {
	lineage := "mount " + m.Source
	if hostfile.Within(m.Source, sh.spec.Layers.Dir) { // it was made for this stage, and the last stage had its like
		lineage = "made " + m.Target + " " + sh.spec.Project
	} else if sees, err := sh.engine.sees(ctx, m.Source); sees || err != nil {
		return err
	}
	var blank []string
	for _, masked := range slices.Concat(sh.spec.View.MaskFiles, sh.spec.View.MaskFolders, []string{sh.spec.Project}) {
		if hostfile.Within(masked, m.Target) {
			blank = append(blank, m.Source+strings.TrimPrefix(masked, m.Target))
		}
	}
	source, err := depot.Folder(ctx, m.Source, blank)
	if err != nil {
		return err
	}
	sent, err := sh.keeper.Hold(ctx, depot.Hold{Stage: sh.stage, Slot: slot(m), Lineage: lineage, Source: source, Progress: newMeter(sh.spec.Progress, m.Target)})
	m.Source = sh.path(sent)
	return err
}

// Tidy deletes from the engine's depot the stages that this home no longer has.
// If that fails, the next keeper does it.
func (e *Engine) Tidy(ctx context.Context) error {
	keeper, err := e.keeper.use(ctx, nil)
	if err != nil {
		return err
	}
	defer e.keeper.release()
	return e.sweepDepot(ctx, keeper)
}

// sweepDepot asks the keeper first. A stage is noted here before it is made
// there, so none that is just beginning can be taken for a stray.
func (e *Engine) sweepDepot(ctx context.Context, keeper *runningKeeper) error {
	strays, err := keeper.Stages(ctx)
	if err != nil {
		return err
	}
	ours, err := os.ReadDir(e.pool.stages)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range ours {
		away, isAway := sandbox.Layers{Dir: filepath.Join(e.pool.stages, entry.Name())}.Away()
		if isAway && away.Name == "" {
			return nil // its note cannot be read, so any might be its
		}
		strays = slices.DeleteFunc(strays, func(name string) bool { return name == away.Name })
	}
	if len(strays) == 0 {
		return nil
	}
	return keeper.Discard(ctx, strays)
}

// A syncedBox is a container whose upper layer only the keeper can read.
type syncedBox struct {
	*box
	stage string

	mu   sync.Mutex
	size int64
}

// UpperSize gives the last that was known if the keeper does not answer.
func (b *syncedBox) UpperSize(ctx context.Context) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.withKeeper(ctx, func(ctx context.Context, keeper *runningKeeper) {
		if size, err := keeper.Size(ctx, b.stage); err == nil {
			b.size = size
		}
	})
	return b.size
}

// ReadUpper passes over what cannot be read, as the task is at work.
func (b *syncedBox) ReadUpper(ctx context.Context, folder string) (entries []fs.DirEntry) {
	b.withKeeper(ctx, func(ctx context.Context, keeper *runningKeeper) { entries, _ = keeper.ReadDir(ctx, b.stage, folder) })
	return entries
}

func (b *syncedBox) withKeeper(ctx context.Context, do func(context.Context, *runningKeeper)) {
	ctx, cancel := context.WithTimeout(ctx, 4*patience)
	defer cancel()
	if keeper, err := b.engine.keeper.use(ctx, nil); err == nil {
		defer b.engine.keeper.release()
		do(ctx, keeper)
	}
}

// isFull goes by the words, as the error may have come from another machine.
func isFull(err error) bool { return strings.Contains(err.Error(), syscall.ENOSPC.Error()) }
