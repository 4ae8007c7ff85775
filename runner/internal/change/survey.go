package change

import (
	"context"
	"maps"
	"slices"

	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// A track is the three versions of one file or folder.
type track struct {
	// path ends in a slash for a folder.
	path                 store.Text
	landed, seen, staged *version
	// frozen is the snapshot's version.
	frozen *version
	// base is nil if the path was never decided or refreshed.
	base *store.Base
	// omitted is nil if the path may be proposed.
	omitted *store.Omission
	// fresh is set once the stage is known to hold undecided work here.
	fresh bool
}

func (w Work) track(v *view, key store.Text) *track {
	frozen := v.snapshot.version(key)
	t := &track{path: key, landed: frozen, seen: frozen, staged: frozen, frozen: frozen}
	if _, ok := v.listed[bare(key)]; ok {
		t.staged = v.version(key)
	}
	if base, ok := w.Bases[key]; ok {
		t.base, t.landed, t.seen = &base, recorded(w.Contents, base.Landed), recorded(w.Contents, base.Seen)
	}
	return t
}

func (t *track) proposes() bool     { return t.fresh && t.omitted == nil }
func (t *track) proposesFile() bool { return t.proposes() && !isFolder(t.path) }

// refreshedOnly reports whether t's base names ignored content, which was not stored.
func (t *track) refreshedOnly() bool { return t.base != nil && t.base.Ignored }

// survey returns the tracks that hold undecided work, in order of path. Check
// sees them once before any content is read, when only those that plainly
// differ are fresh, and again at the end.
func (w Work) survey(ctx context.Context, v *view, take []store.Text, check func([]*track) error) ([]*track, error) {
	tracks := w.suspects(v)
	if err := w.sortOut(ctx, tracks, take); err != nil {
		return nil, err
	}
	var unsure []*track
	for _, t := range tracks {
		unread := t.base == nil && t.omitted != nil && t.omitted.Why != store.OmittedPolicy
		if t.fresh = unread || !t.staged.resembles(t.seen) && !t.staged.resembles(t.landed); !t.fresh {
			unsure = append(unsure, t)
		}
	}
	if err := check(tracks); err != nil {
		return nil, err
	}
	if err := each(ctx, readers, unsure, compare); err != nil {
		return nil, err
	}
	makeRoom(tracks)
	tracks = slices.DeleteFunc(tracks, func(t *track) bool { return !t.fresh })
	if v.snapshot.err != nil {
		return nil, v.snapshot.err
	}
	return tracks, check(tracks)
}

// suspects returns the tracks that cannot be cleared without reading a file.
func (w Work) suspects(v *view) []*track {
	keys := make(map[store.Text]bool, len(v.listed)+len(w.Bases))
	for key := range w.Bases {
		keys[key] = true
	}
	for p, item := range v.listed {
		if inOwnGit(p) || w.Snapshot.Grafted(p) {
			continue
		}
		keys[p] = true
		if item.Type == stage.Folder || v.snapshot.isFolder(p) {
			keys[asFolder(p)] = true
		}
	}
	var tracks []*track
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		t := w.track(v, key)
		unchanged := t.staged.kind != stage.File && t.staged.resembles(t.landed)
		// A folder with anything in it is made for the sake of that.
		implied := t.staged.kind == stage.Folder && !unchanged && !v.isEmpty(bare(key))
		if !unchanged && !implied {
			tracks = append(tracks, t)
		}
	}
	return tracks
}

// compare finds out whether t is fresh. It is not if the stage is as it was at
// the last decision, or has gone back to what the project holds.
func compare(ctx context.Context, t *track) error {
	for _, old := range []*version{t.seen, t.landed} {
		if same, err := t.staged.equals(ctx, old); same || err != nil {
			return err
		}
	}
	t.fresh = true
	return nil
}

// makeRoom proposes a denied deletion again if fresh work needs its place, as
// when a file is added to a folder that replaced a file. Without the deletion
// that work could never be approved.
func makeRoom(tracks []*track) {
	files, folders := pathSet{}, pathSet{}
	for _, t := range tracks {
		if !t.proposes() || t.landed.exists() {
			continue
		}
		folders.addAncestors(t.path)
		if isFolder(t.path) {
			folders[bare(t.path)] = true
		} else {
			files[t.path] = true
		}
	}
	for _, t := range tracks {
		if !t.staged.exists() && t.landed.exists() && (folders[t.path] || files.covers(t.path)) {
			t.fresh = true
		}
	}
}
