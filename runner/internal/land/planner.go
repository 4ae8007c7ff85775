package land

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"agentgate/runner"
	"agentgate/store"
)

// A view is a tree of files that edits can be merged into: the work tree, a
// commit or git's index.
type view interface {
	look(path string) (spot, error)
	// open reads the regular file e, which look found at path.
	open(ctx context.Context, path string, e store.Entry) (io.ReadCloser, error)
	// children returns the paths directly inside a folder.
	children(folder string) ([]string, error)
}

// A spot is what a view has at a path.
type spot struct {
	// entry is zero unless there is a regular file or a link.
	entry store.Entry
	// folder is set for a folder, and then mode is too.
	folder bool
	mode   fs.FileMode
	// odd names anything else, such as "a FIFO, socket or device".
	odd string
	// blocker is a parent that is not a folder, and viaLink says it is a link.
	blocker string
	viaLink bool
	// inode tells whether two names are of one file. It is zero in git.
	inode [2]uint64
}

func (s spot) taken() bool { return s.entry.Exists() || s.folder || s.odd != "" }

// An edit turns before into after at a path.
type edit struct {
	path string
	// source is where before stood, for a rename.
	source        string
	before, after store.Entry
}

// wording is how conflicts with one kind of view are told.
type wording struct {
	// line and file take the path, and then the line or the reason.
	line, file string
	missing    string
	hint       string
}

func workTreeWording() wording {
	return wording{
		line:    "conflicts with your edit of %s:%d",
		file:    "conflicts with %s as it is now: %s",
		missing: "you deleted or moved it",
	}
}

// A planner merges edits into a view, and collects the steps that result. It
// writes nothing but merged content.
type planner struct {
	view     view
	contents store.Contents
	limit    int64
	words    wording

	steps   []store.Step
	merges  []store.Text
	clashes []runner.Clash
	// displaced are the folders, emptied by the steps, that a file replaces.
	displaced []string

	targets pathSet
	removed pathSet
	// freed holds the inodes of removed. Where names ignore case, a file that
	// is renamed to another spelling seems to stand in its own way.
	freed map[[2]uint64]bool
}

// run plans the edits. Removals come first, as they make room for the rest.
func (p *planner) run(ctx context.Context, edits []edit) error {
	p.targets, p.removed, p.freed = pathSet{}, pathSet{}, map[[2]uint64]bool{}
	for _, e := range edits {
		if err := cmp.Or(checkPath(e.path), checkPath(cmp.Or(e.source, e.path))); err != nil {
			return err
		}
		p.targets[e.path] = e.after.Exists()
	}
	carried := make([]store.Entry, len(edits))
	for i, e := range edits {
		var err error
		if e.source != "" || !e.after.Exists() {
			carried[i], err = p.vacate(ctx, e)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	for i, e := range edits {
		if e.after.Exists() {
			if err := cmp.Or(p.write(ctx, e, carried[i]), ctx.Err()); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(p.steps, func(a, b store.Step) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortStableFunc(p.clashes, func(a, b runner.Clash) int { return cmp.Compare(a.Path, b.Path) })
	slices.Sort(p.merges)
	return nil
}

// vacate removes a file that is deleted or renamed, and returns what a rename
// has to put at the new path.
func (p *planner) vacate(ctx context.Context, e edit) (store.Entry, error) {
	path := cmp.Or(e.source, e.path)
	now, err := p.view.look(path)
	switch {
	case err != nil:
		return store.Entry{}, err
	case now.viaLink && !p.targets[now.blocker]:
		return store.Entry{}, p.clash(path, now.blocker+" is a link now")
	case now.odd != "":
		return store.Entry{}, p.clash(path, "it is "+now.odd)
	case !now.entry.Exists():
		return store.Entry{}, nil
	}
	p.removed[path], p.freed[now.inode] = true, now.inode != [2]uint64{}
	p.steps = append(p.steps, store.Step{Path: store.Text(path), From: now.entry})
	return p.merge(ctx, e, path, now.entry)
}

// write plans what e leaves at its path. For a rename whose source was found,
// that is carried.
func (p *planner) write(ctx context.Context, e edit, carried store.Entry) error {
	now, err := p.view.look(e.path)
	if err != nil {
		return err
	}
	if p.freed[now.inode] && (carried.Exists() || !e.before.Exists()) {
		now = spot{}
	}
	switch {
	case now.viaLink && !p.removed[now.blocker]:
		return p.clash(e.path, now.blocker+" is a link now")
	case now.blocker != "" && !p.removed[now.blocker]:
		return p.clash(e.path, now.blocker+" is not a folder now")
	case now.odd != "":
		return p.clash(e.path, "it is "+now.odd)
	case now.folder:
		if held, err := p.displace(e.path); err != nil {
			return err
		} else if held != "" {
			return p.clash(e.path, "it is a folder that holds "+held+", which is not to be removed")
		}
	}

	step := store.Step{Path: store.Text(e.path), From: now.entry}
	here := e
	if carried.Exists() {
		here.before, here.after = store.Entry{}, carried
		step.Source = store.Text(e.source)
	} else if e.before.Exists() && !now.entry.Exists() {
		return p.clash(cmp.Or(e.source, e.path), p.words.missing)
	}
	if step.To, err = p.merge(ctx, here, e.path, now.entry); err != nil || step.To == step.From {
		return err
	}
	if step.Merged = !sameContent(step.To, e.after); step.Merged {
		p.merges = append(p.merges, step.Path)
	}
	p.steps = append(p.steps, step)
	return nil
}

// displace notes that a file replaces folder, or returns a path that would stay
// in it.
func (p *planner) displace(folder string) (held string, err error) {
	children, err := p.view.children(folder)
	if err != nil {
		return "", err
	}
	for _, child := range children {
		if p.removed[child] {
			continue
		}
		if now, err := p.view.look(child); err != nil || !now.folder {
			return child, err
		}
		if held, err := p.displace(child); err != nil || held != "" {
			return held, err
		}
	}
	p.displaced = append(p.displaced, folder)
	return "", nil
}

// clash notes a conflict with a file as a whole. It returns nil, since planning
// goes on to find the others.
func (p *planner) clash(path, why string) error {
	p.clashes = append(p.clashes, runner.Clash{Path: store.Text(path), Why: store.Text(why)})
	return nil
}

// conflict returns the error that tells of the clashes, or nil if there is none.
func (p *planner) conflict() error {
	if len(p.clashes) == 0 {
		return nil
	}
	first := p.clashes[0]
	message := fmt.Sprintf(p.words.file, first.Path, first.Why)
	if first.Line > 0 {
		message = fmt.Sprintf(p.words.line, first.Path, first.Line)
	}
	if more := len(p.clashes) - 1; more > 0 {
		message += fmt.Sprintf(" (and %d more)", more)
	}
	return runner.Conflict.Errorf("%s", message).WithHint("%s", p.words.hint)
}
