package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"agentgate/boundary/hostfile"
	"agentgate/runner"
	"agentgate/runner/internal/crash"
	"agentgate/store"
)

// writers is how many files are written at once. A file system commits
// concurrent syncs together.
const writers = 32

// An apply is a landing under way. Its whole state lies in the work tree, so
// that an error and a crash are rolled back by the same code:
//
//  1. Each new content is written to its step's temp file. No other space is needed.
//  2. The mark "begun" says that the temp files are whole.
//  3. Each is exchanged with its target, and a deleted file is moved to its
//     step's temp name. So the temp names now hold all that was replaced.
//  4. The ref and the index move, if there is a commit.
//  5. The mark becomes "done". Then the temp files go, and the mark last.
type apply struct {
	store.Landing
	tree Tree
	disk *disk
	id   store.ProposalID
	// temps has a name for each step, in a folder that neither comes nor goes.
	temps []string
	// begun and done are the marks. They are empty if no path is to change.
	begun, done string
	// folders are those in which a name changes.
	folders pathSet
}

// Apply carries out a landing that was planned for the proposal id. After an
// error the project is as it was, unless the error says otherwise. If a path no
// longer holds what was planned for, that is a [runner.Conflict].
func (t Tree) Apply(ctx context.Context, id store.ProposalID, l store.Landing) error {
	a, err := t.openApply(id, l)
	if err != nil {
		return err
	}
	defer a.disk.close()
	if a.begun != "" && a.disk.exists(a.begun) {
		return runner.Failed.Errorf("this was tried before, and not all of that was rolled back").
			WithHint("take what you need from the files named %s%s-*, delete them and try again", tempPrefix, id)
	}
	if err := a.prepare(ctx); err != nil {
		a.sweep()
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := a.swapAll(); err != nil {
		return a.rollBack(ctx, err)
	}
	return a.finish(ctx)
}

func (t Tree) openApply(id store.ProposalID, l store.Landing) (*apply, error) {
	a := &apply{Landing: l, tree: t, id: id, folders: pathSet{}}
	var paths []string
	for _, step := range l.Steps {
		paths = append(paths, string(step.Path))
	}
	passing := pathSet{}
	for _, folder := range slices.Concat(l.NewFolders, l.GoneFolders) {
		passing[string(folder.Path)] = true
		paths = append(paths, string(folder.Path))
	}
	for _, p := range paths {
		if err := checkPath(p); err != nil {
			return nil, err
		}
		a.folders[path.Dir(p)] = true
	}
	name := func(near string, suffix string) string {
		return path.Join(passing.nearestOutside(near), tempPrefix+id.String()+"-"+suffix)
	}
	for i := range l.Steps {
		a.temps = append(a.temps, name(paths[i], fmt.Sprint(i)))
	}
	if len(paths) > 0 {
		a.begun, a.done = name(paths[0], "begun"), name(paths[0], "done")
	}
	var err error
	a.disk, err = t.openDisk()
	return a, err
}

// prepare writes the temp files, and then the mark.
func (a *apply) prepare(ctx context.Context) error {
	if a.begun == "" {
		return nil
	}
	crash.At("land.start")
	a.sweep()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i, step := range a.Steps {
		if step.To.Exists() {
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				err := a.stage(ctx, step, a.temps[i])
				if errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS) {
					return explain(err, a.temps[i]) // the step's own folder may not exist yet
				}
				return explain(err, string(step.Path))
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	crash.At("land.written")
	if err := a.sync(); err != nil {
		return err
	}
	mark, err := a.disk.openFile(a.begun, unix.O_WRONLY|unix.O_CREAT, 0o600)
	if err == nil {
		err = cmp.Or(mark.Close(), a.disk.syncFolder(path.Dir(a.begun)))
	}
	crash.At("land.begun")
	return explain(err, a.begun)
}

func (a *apply) stage(ctx context.Context, step store.Step, temp string) error {
	model := step.Source
	if step.From.IsFile() {
		model = step.Path
	}
	return a.disk.create(ctx, a.tree.Contents, temp, step.To, string(model))
}

// finish ends an apply all of whose steps are in effect.
func (a *apply) finish(ctx context.Context) error {
	if err := a.sync(); err != nil {
		return a.rollBack(ctx, err)
	}
	if a.Commit != nil {
		if err := a.tree.advance(ctx, *a.Commit); err != nil {
			return a.rollBack(ctx, err)
		}
	}
	if a.begun != "" {
		a.conclude()
	}
	return nil
}

// conclude passes the point from which there is no way back.
func (a *apply) conclude() {
	_ = a.disk.rename(a.begun, a.done, 0) // without it, Recover has the content to go by
	_ = a.disk.syncFolder(path.Dir(a.done))
	crash.At("land.done")
	a.tidy()
}

// tidy clears up after an apply that is done.
func (a *apply) tidy() {
	for _, folder := range slices.Backward(a.GoneFolders) {
		a.disk.removeFolder(string(folder.Path))
		crash.At("land.tidy")
	}
	a.sweep()
	_ = a.sync()
	crash.At("land.end")
}

// sweep removes the temp files and the marks, and reports whether there were
// temp files. "begun" vouches for them all, so it goes first.
func (a *apply) sweep() (found bool) {
	if a.begun == "" {
		return false
	}
	if a.disk.discard(a.begun) {
		_ = a.disk.syncFolder(path.Dir(a.begun))
	}
	for _, temp := range a.temps {
		if a.disk.discard(temp) {
			found = true
			crash.At("land.sweep")
		}
	}
	a.disk.discard(a.done)
	return found
}

func (a *apply) sync() error {
	var group errgroup.Group
	group.SetLimit(writers)
	for folder := range a.folders {
		group.Go(func() error { return explain(a.disk.syncFolder(folder), folder) })
	}
	return group.Wait()
}

// explain turns the system's error in writing p into one for the operator, who
// knows nothing of temp files.
func explain(err error, p string) error {
	errno, fromSystem := errors.AsType[unix.Errno](err)
	switch {
	case !fromSystem:
		return err
	case raced(err):
		return movedOn(p)
	case hostfile.NoRoom(errno):
		return runner.Failed.Errorf("cannot write %s: the disk is full", p).WithHint("free some space and try again")
	case errors.Is(errno, fs.ErrPermission) || errno == unix.EROFS:
		return runner.Failed.Errorf("cannot write in the folder %q: %v", path.Dir(p), errno).
			WithHint("make it writable and try again")
	}
	return runner.Failed.Errorf("cannot write %s: %v", p, errno)
}
