package land

import (
	"cmp"
	"context"
	"strings"

	"agentgate/runner"
	"agentgate/runner/internal/crash"
	"agentgate/store"
)

// advance moves c's ref, provided that it stands where it did, and if that is
// the current branch brings the index along. It does both or neither.
func (t Tree) advance(ctx context.Context, c store.Commit) error {
	r, err := t.openRepository(ctx, t.Env)
	if err != nil {
		return err
	}
	ref := string(c.Ref)
	current, _, err := r.head()
	if err != nil {
		return err
	}
	if now, err := r.resolve(ref); err != nil {
		return err
	} else if now != c.Old || c.Old != "" && current != ref {
		return runner.Conflict.Errorf("cannot commit: %s has just been moved or left", strings.TrimPrefix(ref, branchPrefix)).
			WithHint("try again")
	}
	crash.At("land.before-ref")
	if _, err := r.run(nil, "update-ref", "-m", "agentgate: approve", "--", ref, c.New, c.Old); err != nil {
		return gitFailure(err)
	}
	crash.At("land.ref")
	if current != ref {
		return nil
	}
	if err = t.updateIndex(ctx, r, c); err == nil {
		return nil
	}
	back := []string{"update-ref", "-m", "agentgate: roll back", "--", ref, c.Old, c.New}
	if c.Old == "" {
		back = []string{"update-ref", "-d", "--", ref, c.New}
	}
	if _, failed := r.run(nil, back...); failed != nil {
		return runner.Failed.Errorf("%v; and the commit %s could not be taken back: %v", err, c.New, failed)
	}
	return err
}

// catchUp brings the index along after a crash, as far as the operator has not
// moved on. They may have seen the commit, so it stands whatever happens here.
func (t Tree) catchUp(ctx context.Context, c store.Commit) {
	r, err := t.openRepository(ctx, t.Env)
	if err != nil {
		return
	}
	if ref, commit, _ := r.head(); ref == string(c.Ref) && commit == c.New {
		_ = t.updateIndex(ctx, r, c)
	}
}

func (t Tree) updateIndex(ctx context.Context, r repository, c store.Commit) error {
	b := newBlobs(r)
	steps, err := t.planIndex(ctx, b, c)
	if err != nil {
		return err
	}
	if err := b.writeIndex(r, steps); err != nil {
		return gitFailure(err)
	}
	crash.At("land.index")
	// Plumbing such as diff-files takes a file for changed until this is done.
	_, _ = r.run(nil, "update-index", "-q", "--ignore-submodules", "--refresh")
	return nil
}

func gitFailure(err error) error {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return runner.Failed.Errorf("cannot commit: %s", cause).WithHint("if another git command is running, let it end and try again")
}

// reached reports whether c's ref was moved to its commit.
func (t Tree) reached(ctx context.Context, c store.Commit) bool {
	r, err := t.openRepository(ctx, t.Env)
	if err == nil {
		_, err = r.run(nil, "merge-base", "--is-ancestor", "--", c.New, string(c.Ref))
	}
	return err == nil
}

// planIndex merges a commit into the real index, so that what the operator had
// staged stays staged, and nothing else is.
func (t Tree) planIndex(ctx context.Context, b blobs, c store.Commit) ([]store.Step, error) {
	r := b.repository
	old, err := r.treeOf(c.Old)
	if err != nil {
		return nil, err
	}
	out, err := r.run(nil, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--find-renames", old, c.New)
	if err != nil {
		return nil, err
	}
	var edits []edit
	// Each is ":MODE MODE ID ID STATUS", and then a path, or two for a rename.
	for rest := fields(out); len(rest) >= 2; rest = rest[2:] {
		facts := strings.Fields(rest[0][1:])
		e := edit{path: rest[1], before: b.entry(facts[0], facts[2]), after: b.entry(facts[1], facts[3])}
		if facts[4][0] == 'R' {
			e.source, e.path, rest = rest[1], rest[2], rest[1:]
		}
		edits = append(edits, e)
	}
	staged, err := b.readIndex(r)
	if err != nil {
		return nil, err
	}
	p := planner{view: staged, contents: b, limit: t.mergeLimit(), words: wording{
		line:    "cannot commit: the change conflicts with what you have staged in git for %s:%d",
		file:    "cannot commit: the change conflicts with what you have staged in git for %s (%s)",
		missing: "you removed it",
		hint:    "commit or unstage that first, or use --branch NAME",
	}}
	err = cmp.Or(p.run(ctx, edits), p.conflict())
	return p.steps, err
}
