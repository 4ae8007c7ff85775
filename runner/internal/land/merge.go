package land

import (
	"bytes"
	"context"
	"io"
	"io/fs"

	"agentgate/runner"
	"agentgate/runner/diff"
	"agentgate/store"
)

// sameContent compares what two entries hold, whatever their modes.
func sameContent(a, b store.Entry) bool { return a.Content == b.Content && a.Link == b.Link }

// merge makes e's edit in ours, which stands at path. If it cannot, it notes a
// clash and returns ours.
func (p *planner) merge(ctx context.Context, e edit, path string, ours store.Entry) (store.Entry, error) {
	base, result := e.before, e.after
	switch {
	case sameContent(ours, base):
	case sameContent(ours, e.after) || sameContent(base, e.after):
		result = ours
	case !e.after.Exists():
		return ours, p.clash(path, "you edited it, and it is to be deleted")
	case !base.Exists():
		return ours, p.clash(path, "it exists already, with other content")
	case ours.IsLink() || base.IsLink() || e.after.IsLink():
		return ours, p.clash(path, "you changed it, and a link cannot be merged")
	default:
		clashes := len(p.clashes)
		var err error
		if result, err = p.mergeLines(ctx, e, path, ours); err != nil || len(p.clashes) > clashes {
			return ours, err
		}
	}
	if result.IsFile() && ours.IsFile() && e.after.IsFile() {
		if !base.IsFile() {
			base.Mode = e.after.Mode &^ 0o111
		}
		result.Mode = mergeModes(base.Mode, ours.Mode, e.after.Mode)
	}
	return result, nil
}

func (p *planner) mergeLines(ctx context.Context, e edit, path string, ours store.Entry) (store.Entry, error) {
	var texts [3][]byte
	for i, open := range []func() (io.ReadCloser, error){
		func() (io.ReadCloser, error) { return p.contents.Content(ctx, e.before.Content) },
		func() (io.ReadCloser, error) { return p.view.open(ctx, path, ours) },
		func() (io.ReadCloser, error) { return p.contents.Content(ctx, e.after.Content) },
	} {
		r, err := open()
		if err != nil {
			return ours, err
		}
		texts[i], err = io.ReadAll(io.LimitReader(r, p.limit+1))
		r.Close()
		switch {
		case err != nil:
			return ours, err
		case int64(len(texts[i])) > p.limit:
			return ours, p.clash(path, "you edited it, and it is too large to merge")
		case !diff.IsText(texts[i]):
			return ours, p.clash(path, "you edited it, and a binary file cannot be merged")
		}
	}
	merged := diff.Merge(texts[0], texts[1], texts[2])
	if lines := merged.Conflicts(); len(lines) > 0 {
		for _, line := range lines {
			p.clashes = append(p.clashes, runner.Clash{Path: store.Text(path), Line: line, Why: "the same lines have changed"})
		}
		return ours, nil
	}
	var err error
	ours.Content, ours.Size, err = p.contents.Put(bytes.NewReader(merged.Theirs()))
	return ours, err
}

// mergeModes changes in ours the bits that differ between base and theirs.
// Whoever the operator has barred from reading the file gains nothing by it.
func mergeModes(base, ours, theirs fs.FileMode) fs.FileMode {
	barred := base &^ ours & 0o044
	gained := theirs &^ base &^ (barred | barred>>1 | barred>>2)
	return (ours&^(base&^theirs) | gained).Perm()
}

// newMode returns the mode for a file that a task made. The usual modes say no
// more than whether it is executable, and a narrower one is taken as meant.
func newMode(made, umask fs.FileMode) fs.FileMode {
	switch made.Perm() | 0o022 {
	case 0o666, 0o777:
		if made&0o200 != 0 {
			made |= 0o022
		}
	}
	return made.Perm() &^ umask
}
