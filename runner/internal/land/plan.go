package land

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"agentgate/runner"
	"agentgate/store"
)

// A wish is a change or an undo that has yet to meet the work tree.
type wish struct {
	edits []edit
	// newFolders are wanted even if empty, and goneFolders go if they can.
	newFolders, goneFolders []store.Folder
}

// Plan merges a change with the work tree as it is now, and stores all that
// the result would overwrite. A conflict is a [runner.Conflict] error.
func (t Tree) Plan(ctx context.Context, chosen *store.Change) (store.Landing, error) {
	return t.plan(ctx, t.wishOf(chosen))
}

// PlanUndo is [Tree.Plan] for taking back a landing. Later edits are kept, and
// so is a commit that came with it.
func (t Tree) PlanUndo(ctx context.Context, applied store.Landing) (store.Landing, error) {
	if c := applied.Commit; c != nil && c.Old == "" && len(applied.Steps) == 0 {
		branch := strings.TrimPrefix(string(c.Ref), branchPrefix)
		return store.Landing{}, runner.Invalid.Errorf("the change went to the branch %s and changed no file here, so there is nothing to undo", branch).
			WithHint("git branch -D %s", store.Words{branch})
	}
	back := wish{edits: editsOf(applied.Steps), newFolders: applied.GoneFolders, goneFolders: applied.NewFolders}
	for i, e := range back.edits {
		back.edits[i] = e.reversed()
	}
	return t.plan(ctx, back)
}

// Foresee tells what planning a selection would meet: the files that would be
// merged, and the conflicts. It stores and writes nothing.
func (t Tree) Foresee(ctx context.Context, c *store.Change, sel store.Selection) (merges []store.Text, clashes []runner.Clash, err error) {
	t.Contents = newScratch(t.Contents)
	chosen, err := Chosen(ctx, t.Contents, c, sel)
	if err != nil {
		return nil, nil, err
	}
	d, err := t.openDisk()
	if err != nil {
		return nil, nil, err
	}
	defer d.close()
	p := t.planner(d)
	_, err = p.landing(ctx, t.wishOf(chosen), t.Umask)
	return p.merges, p.clashes, err
}

func (t Tree) planner(d *disk) *planner {
	return &planner{view: d, contents: t.Contents, limit: t.mergeLimit(), words: workTreeWording()}
}

func (t Tree) plan(ctx context.Context, w wish) (store.Landing, error) {
	d, err := t.openDisk()
	if err != nil {
		return store.Landing{}, err
	}
	defer d.close()
	p := t.planner(d)
	l, err := p.landing(ctx, w, t.Umask)
	if errors.Is(err, fs.ErrPermission) {
		return store.Landing{}, runner.Failed.Errorf("cannot %v", err).WithHint("make it readable and try again")
	} else if err := cmp.Or(err, p.conflict()); err != nil {
		return store.Landing{}, err
	}
	for _, step := range l.Steps {
		if err := t.keep(ctx, d, string(step.Path), step.From); err != nil {
			return store.Landing{}, err
		}
	}
	return l, nil
}

// keep stores the file e, which stands at path, unless it is stored already.
func (t Tree) keep(ctx context.Context, d *disk, path string, e store.Entry) error {
	if !e.IsFile() {
		return nil
	}
	if r, err := t.Contents.Content(ctx, e.Content); err == nil {
		return r.Close()
	}
	r, err := d.open(ctx, path, e)
	if err != nil {
		return err
	}
	defer r.Close()
	_, _, err = t.Contents.Put(r)
	return err
}

func (t Tree) wishOf(c *store.Change) wish {
	var w wish
	for _, f := range c.Files {
		e := edit{path: string(f.Path), source: string(f.From), before: f.Before, after: f.After}
		if e.after.IsFile() && e.after.Mode != e.before.Mode {
			// A file that its owner cannot read could not be checked or undone.
			e.after.Mode = e.after.Mode.Perm() | 0o400
		}
		if e.after.IsFile() && !e.before.IsFile() {
			e.after.Mode = newMode(e.after.Mode|0o400, t.Umask)
		}
		w.edits = append(w.edits, e)
	}
	for _, folder := range c.NewFolders {
		w.newFolders = append(w.newFolders, store.Folder{Path: folder, Mode: 0o777 &^ t.Umask})
	}
	for _, folder := range c.GoneFolders {
		w.goneFolders = append(w.goneFolders, store.Folder{Path: folder})
	}
	return w
}

// editsOf returns the edits that steps make, with both halves of a rename as one.
func editsOf(steps []store.Step) []edit {
	was := map[store.Text]store.Entry{}
	for _, step := range steps {
		was[step.Path] = step.From
	}
	var edits []edit
	sources := pathSet{}
	for _, step := range steps {
		e := edit{path: string(step.Path), before: step.From, after: step.To}
		if step.Source != "" && !step.From.Exists() {
			e.source, e.before = string(step.Source), was[step.Source]
			sources[e.source] = true
		}
		edits = append(edits, e)
	}
	return slices.DeleteFunc(edits, func(e edit) bool { return sources[e.path] })
}

func (e edit) reversed() edit {
	e.before, e.after = e.after, e.before
	if e.source != "" {
		e.path, e.source = e.source, e.path
	}
	return e
}

// A scratch lies over stored content, and keeps what is put in memory.
type scratch struct {
	stored store.ContentReader
	added  map[store.Digest][]byte
}

func newScratch(stored store.ContentReader) scratch {
	return scratch{stored, map[store.Digest][]byte{}}
}

func (s scratch) Content(ctx context.Context, d store.Digest) (io.ReadCloser, error) {
	if data, ok := s.added[d]; ok {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	return s.stored.Content(ctx, d)
}

func (s scratch) Put(r io.Reader) (store.Digest, int64, error) {
	data, err := io.ReadAll(r)
	d := store.Sum(data)
	s.added[d] = data
	return d, int64(len(data)), err
}
