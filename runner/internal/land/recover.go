package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentgate/runner"
	"agentgate/runner/internal/crash"
	"agentgate/store"
)

// Recover ends an [Tree.Apply] of which no outcome is known. It returns nil if
// the landing is now whole, and otherwise rolls it back and says why. Whatever
// the operator has edited in the meantime is kept.
func (t Tree) Recover(ctx context.Context, id store.ProposalID, l store.Landing) error {
	a, err := t.openApply(id, l)
	if err != nil {
		return err
	}
	defer a.disk.close()
	ctx = context.WithoutCancel(ctx)
	switch {
	case a.begun != "" && a.disk.exists(a.done):
		a.tidy()
		return nil
	case a.begun != "" && a.disk.exists(a.begun):
		if l.Commit != nil && t.reached(ctx, *l.Commit) || a.allSwapped() {
			return a.finish(ctx)
		}
		return a.rollBack(ctx, interrupted("and was rolled back"))
	case a.sweep():
		return interrupted("before it had any effect")
	case l.Commit != nil && t.reached(ctx, *l.Commit):
		return t.advance(ctx, *l.Commit)
	case l.Commit != nil:
		return interrupted("before it made its commit")
	}
	return a.judge(ctx)
}

func interrupted(when string) error {
	return runner.Failed.Errorf("was interrupted %s", when).WithHint("try again")
}

// judge tells by content alone whether an apply that left no trace had ended or
// not begun. It writes nothing, since any difference may be the operator's.
func (a *apply) judge(ctx context.Context) error {
	p := a.tree.planner(a.disk)
	p.contents = newScratch(p.contents)
	edits := editsOf(a.Steps)
	rest, err := p.landing(ctx, wish{edits, a.NewFolders, a.GoneFolders}, 0)
	if err != nil {
		return err
	}
	edited := pathSet{}
	for _, clash := range p.clashes {
		edited[string(clash.Path)] = true
	}
	waiting := slices.ContainsFunc(rest.Steps, func(s store.Step) bool { return !edited[string(s.Path)] })
	if len(edits) == 0 {
		waiting = len(rest.NewFolders)+len(rest.GoneFolders) > 0
	}
	if waiting || len(edits) > 0 && len(edited) >= len(edits) {
		return interrupted("and is not in effect, or not all of it; your files were left as they are")
	}
	return nil
}

// swapped reports whether step i was put into effect, and what its temp name holds.
func (a *apply) swapped(i int) (ok bool, held spot, err error) {
	step := a.Steps[i]
	if err := a.disk.mend(a.temps[i], string(step.Path)); err != nil {
		return false, held, err
	}
	held, err = a.disk.look(a.temps[i])
	if !step.To.Exists() {
		return held.taken(), held, err
	}
	return !sameContent(held.entry, step.To) || held.entry == step.From, held, err
}

// allSwapped reports whether every step is in effect, and replaced no more than
// it was planned to.
func (a *apply) allSwapped() bool {
	for i, step := range a.Steps {
		ok, held, err := a.swapped(i)
		if err != nil || !ok || held.entry != step.From {
			return false
		}
		// With its temp file deleted, a new file that never moved would look the same.
		if !step.From.Exists() && !a.disk.exists(string(step.Path)) {
			return false
		}
	}
	return !slices.ContainsFunc(a.NewFolders, func(f store.Folder) bool { return !a.disk.exists(string(f.Path)) })
}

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
		e.Message += store.Text(fmt.Sprintf("; left as you have edited it since: %s", strings.Join(kept, ", ")))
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
