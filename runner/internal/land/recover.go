package land

import (
	"context"
	"slices"

	"agentgate/runner"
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
	begun := a.begun != "" && a.disk.exists(a.begun)
	switch {
	case a.begun != "" && a.disk.exists(a.done):
		a.tidy()
		return nil
	case l.Commit != nil && t.reached(ctx, *l.Commit):
		if begun || a.begun == "" && l.Commit.Old != "" {
			t.catchUp(ctx, *l.Commit)
		}
		if begun {
			a.conclude()
		}
		return nil
	case begun && a.allSwapped():
		return a.finish(ctx)
	case begun:
		return a.rollBack(ctx, interrupted("and was rolled back"))
	case a.sweep():
		return interrupted("before it had any effect")
	case l.Commit != nil:
		return interrupted("before it made its commit")
	}
	return a.judge(ctx)
}

func interrupted(when string) error {
	return runner.Failed.Errorf("the apply was interrupted %s", when).WithHint("try again")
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
