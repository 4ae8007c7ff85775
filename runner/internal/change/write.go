package change

import (
	"context"
	"fmt"
	"io"
	"slices"

	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// A write puts a version under a key of the stage.
type write struct {
	key     store.Text
	version *version
}

func (w write) item() stage.Item { return w.version.item(bare(w.key)) }

// apply makes writes, which are in order of key, and keeps v in step. It never
// destroys anything to make room: a folder goes only once it is empty, and the
// writes that something is in the way of are returned as blocked.
func (v *view) apply(ctx context.Context, writes []write) (blocked map[store.Text]bool, err error) {
	if err := v.remove(ctx, writes); err != nil {
		return nil, err
	}
	blocked = map[store.Text]bool{}
	var files []write
	for _, w := range writes {
		if !w.version.exists() {
			continue
		}
		folders := slices.Collect(ancestors(w.key))
		if isFolder(w.key) {
			folders = append(folders, bare(w.key))
		}
		made, err := v.makeFolders(ctx, folders)
		switch {
		case err != nil:
			return nil, err
		case !made, !isFolder(w.key) && v.item(w.key).Type == stage.Folder:
			blocked[w.key] = true
		case !isFolder(w.key):
			files = append(files, w)
			v.set(w.item())
		}
	}
	return blocked, each(ctx, readers, files, v.send)
}

// remove makes the writes that delete: files, then folders from the inside out.
func (v *view) remove(ctx context.Context, writes []write) error {
	var files, folders []write
	for _, w := range writes {
		switch {
		case w.version.exists():
		case isFolder(w.key):
			folders = append(folders, w)
		default:
			files = append(files, w)
			v.set(w.item())
		}
	}
	if err := each(ctx, readers, files, v.send); err != nil {
		return err
	}
	for _, w := range slices.Backward(folders) {
		if v.isEmpty(bare(w.key)) {
			v.set(w.item())
			if err := v.send(ctx, w); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeFolders makes each folder in turn, and stops if something else is there.
func (v *view) makeFolders(ctx context.Context, folders []store.Text) (made bool, err error) {
	for _, p := range folders {
		switch v.item(p).Type {
		case stage.Folder:
		case stage.Absent:
			w := write{asFolder(p), &version{kind: stage.Folder, entry: store.Entry{Mode: 0o755}}}
			v.set(w.item())
			if err := v.send(ctx, w); err != nil {
				return false, err
			}
		default:
			return false, nil
		}
	}
	return true, nil
}

func (v *view) send(ctx context.Context, w write) error {
	var content io.Reader
	if w.version.kind == stage.File {
		r, err := w.version.open(ctx)
		if err != nil {
			return err
		}
		defer r.Close()
		content = r
	}
	if err := v.stage.Write(ctx, w.item(), content); err != nil {
		return fmt.Errorf("writing %q to the stage: %w", w.key, err)
	}
	return nil
}
