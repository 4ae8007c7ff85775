package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
	"agentgate/runner"
	"agentgate/runner/internal/crash"
	"agentgate/store"
)

// rollBack takes back the steps that are in effect, and returns cause with
// anything that the operator should know besides.
func (a *apply) rollBack(ctx context.Context, cause error) error {
	var kept []string
	var failure error
	steps := func(writes bool) {
		for i, step := range slices.Backward(a.Steps) {
			if step.To.Exists() != writes {
				continue
			}
			if err := a.revert(ctx, i); errors.Is(err, errKept) {
				kept = append(kept, string(step.Path))
			} else {
				failure = cmp.Or(failure, err)
			}
		}
	}
	steps(true)
	for _, folder := range slices.Backward(a.NewFolders) {
		a.disk.removeFolder(string(folder.Path))
	}
	steps(false)

	e := runner.AsError(cause)
	if failure = cmp.Or(failure, a.sync()); failure != nil {
		return runner.Failed.Errorf("%s; but not all of it could be rolled back: %v", e.Message, failure).
			WithHint("what it replaced lies beside it, in files named %s%s-*", tempPrefix, a.id)
	}
	a.sweep()
	if slices.Sort(kept); len(kept) > 0 {
		e.Message += store.Text("; left as you have edited it since: " + strings.Join(kept, ", "))
	}
	return e
}

// errKept says that a step stays in effect, because the operator built on it.
var errKept = errors.New("edited since")

// revert takes back step i. Unless the operator has edited its path, that is
// one rename, and needs no space.
func (a *apply) revert(ctx context.Context, i int) error {
	step, temp := a.Steps[i], a.temps[i]
	ok, held, err := a.swapped(i)
	if err != nil || !ok {
		return err
	}
	defer crash.At("land.revert")
	if held.taken() || !step.From.Exists() {
		err := a.swap(string(step.Path), step.To, temp, held.taken())
		if hostfile.NoRoom(err) && !held.taken() {
			return a.disk.removeFile(string(step.Path)) // the folder has no room even for the temp name
		}
		if err == nil || runner.AsError(explain(err, "")).Code != runner.Conflict {
			return err
		}
	}
	if held.taken() && held.entry != step.From {
		return fmt.Errorf("%s was edited both before and after it was replaced", step.Path)
	}

	p := a.tree.planner(a.disk)
	if err := p.run(ctx, []edit{{path: string(step.Path), before: step.To, after: step.From}}); err != nil {
		return err
	} else if len(p.clashes) > 0 {
		return errKept
	} else if len(p.steps) == 0 {
		return nil
	}
	back := p.steps[0]
	a.disk.discard(temp)
	if back.To.Exists() {
		for folder := range parents(string(back.Path)) {
			if err := a.disk.makeFolder(folder, 0o700); err != nil {
				return err
			}
		}
		if err := a.stage(ctx, back, temp); err != nil {
			a.disk.discard(temp)
			return err
		}
	}
	return a.swap(string(back.Path), back.From, temp, back.To.Exists())
}
