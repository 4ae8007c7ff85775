package change

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"agentgate/runner"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// A view is a stage's checked claims laid over its snapshot. A path that is not
// listed is as in the snapshot.
type view struct {
	stage    stage.Stage
	snapshot *tree
	listed   map[store.Text]stage.Item
	// inside holds the listed paths by their parent.
	inside map[store.Text][]store.Text
}

func (w Work) scan(ctx context.Context) (*view, error) {
	items, err := w.Stage.Scan(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the stage: %w", err)
	}
	return newView(w.Stage, newTree(w.Snapshot.Dir), items)
}

func newView(s stage.Stage, snapshot *tree, items []stage.Item) (*view, error) {
	v := &view{s, snapshot, make(map[store.Text]stage.Item, len(items)), map[store.Text][]store.Text{}}
	for _, item := range items {
		if _, twice := v.listed[item.Path]; twice {
			return nil, badClaim(item.Path, "it is listed twice")
		}
		if fault := faultOf(item); fault != "" {
			return nil, badClaim(item.Path, fault)
		}
		v.set(item)
	}
	for _, item := range items {
		if item.Type != stage.Folder {
			v.bury(item.Path)
		}
	}
	for _, item := range items {
		if above := parent(item.Path); item.Type != stage.Absent && above != "" && v.item(above).Type != stage.Folder {
			return nil, badClaim(item.Path, "its parent is not a folder")
		}
	}
	return v, snapshot.err
}

// faultOf says why no file system could hold item, if that is so.
func faultOf(item stage.Item) string {
	switch {
	case len(item.Path) > maxPath:
		return fmt.Sprintf("its path is longer than %d bytes", maxPath)
	case strings.Count(string(item.Path), "/") > maxDepth:
		return fmt.Sprintf("it lies more than %d folders deep", maxDepth)
	case !validPath(item.Path):
		return "it is not a plain path inside the project"
	case !slices.Contains([]stage.Type{stage.Absent, stage.File, stage.Link, stage.Folder, stage.Special}, item.Type):
		return "its type is unknown"
	case item.Size < 0:
		return "its size is negative"
	case item.Type == stage.Link && (item.Link == "" || len(item.Link) > maxPath || strings.Contains(string(item.Link), "\x00")):
		return "its target is not a path"
	}
	return ""
}

func badClaim(p store.Text, fault string) error {
	return runner.Failed.Errorf("cannot trust what the stage says of %q: %s", shorten(p, maxTitle), fault).
		WithHint("nothing was proposed; try again, resume the task to remove that path, or drop its work with `agentgate rm`")
}

// bury lists what the snapshot has beneath p as absent. It stops at paths that
// are listed already: each is buried in its own turn, or is a false claim.
func (v *view) bury(p store.Text) {
	for _, child := range v.snapshot.children(p) {
		if _, ok := v.listed[child]; !ok {
			v.set(stage.Item{Path: child, Type: stage.Absent})
			v.bury(child)
		}
	}
}

func (v *view) set(item stage.Item) {
	if _, ok := v.listed[item.Path]; !ok {
		v.inside[parent(item.Path)] = append(v.inside[parent(item.Path)], item.Path)
	}
	v.listed[item.Path] = item
}

func (v *view) item(p store.Text) stage.Item {
	if item, ok := v.listed[p]; ok {
		return item
	}
	return v.snapshot.item(p)
}

func (v *view) isEmpty(folder store.Text) bool {
	exists := func(p store.Text) bool { return v.item(p).Type != stage.Absent }
	return !slices.ContainsFunc(v.inside[folder], exists) && !slices.ContainsFunc(v.snapshot.children(folder), exists)
}

// version returns what the stage holds under a file's or a folder's key.
func (v *view) version(key store.Text) *version {
	item, ok := v.listed[bare(key)]
	if !ok {
		return v.snapshot.version(key)
	}
	return newVersion(key, item, func(ctx context.Context) (io.ReadCloser, error) {
		r, err := v.stage.Open(ctx, key)
		if err != nil {
			return nil, fmt.Errorf("reading %q from the stage: %w", key, err)
		}
		return &sized{r, key, item.Size}, nil
	})
}

// sized fails as soon as a file proves longer or shorter than was claimed, so
// that limits which were checked against the claim hold.
type sized struct {
	io.ReadCloser
	path store.Text
	left int64
}

func (s *sized) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if s.left -= int64(n); s.left < 0 || s.left > 0 && err == io.EOF {
		return 0, badClaim(s.path, "it does not have the size that was listed")
	}
	return n, err
}
