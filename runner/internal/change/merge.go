package change

import (
	"bytes"
	"context"

	"agentgate/runner/diff"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// A merger joins two versions of a path. Where they conflict and cannot be
// joined as text, theirs wins.
type merger struct {
	contents store.Contents
	// limit is the largest file that is merged as text.
	limit int64
	// marked leaves conflicts in text between markers. Otherwise theirs wins.
	marked bool
}

// The labels of conflict markers.
const (
	projectLabel = "project"
	taskLabel    = "task"
)

func (w Work) merger() merger { return merger{contents: w.Contents, limit: w.Policy.Limits().Diff} }

// merge returns ours or theirs itself when that is the answer.
func (m merger) merge(ctx context.Context, base, ours, theirs *version) (_ *version, conflict bool, _ error) {
	for _, easy := range []struct{ a, b, answer *version }{{base, ours, theirs}, {ours, theirs, theirs}, {base, theirs, ours}} {
		if same, err := easy.a.equals(ctx, easy.b); same || err != nil {
			return easy.answer, false, err
		}
	}
	if ours.kind != stage.File || theirs.kind != stage.File {
		return theirs, true, nil
	}
	for _, v := range []*version{base, ours, theirs} {
		if err := v.sum(ctx); err != nil {
			return nil, false, err
		}
	}
	merged, conflict, err := m.mergeContent(ctx, base, ours, theirs)
	if err != nil {
		return nil, false, err
	}
	if err := merged.keep(ctx, m.contents); err != nil {
		return nil, false, err
	}
	e := merged.entry
	if e.Mode = theirs.entry.Mode; base.kind == stage.File && e.Mode == base.entry.Mode {
		e.Mode = ours.entry.Mode
	}
	return recorded(m.contents, e), conflict, nil
}

func (m merger) mergeContent(ctx context.Context, base, ours, theirs *version) (_ *version, conflict bool, _ error) {
	switch {
	case ours.entry.Content == base.entry.Content, ours.entry.Content == theirs.entry.Content:
		return theirs, false, nil
	case theirs.entry.Content == base.entry.Content:
		return ours, false, nil
	}
	var texts [3][]byte
	for i, v := range []*version{base, ours, theirs} {
		var err error
		if texts[i], err = v.text(ctx, m.limit); err != nil || texts[i] == nil && v.kind == stage.File {
			return theirs, true, err
		}
	}
	var joined []byte
	if m.marked {
		merged := diff.Merge(texts[0], texts[1], texts[2])
		joined, conflict = merged.Marked(projectLabel, taskLabel), merged.Conflicts() != nil
	} else {
		joined = diff.Carry(texts[0], texts[1], texts[2])
	}
	digest, size, err := m.contents.Put(bytes.NewReader(joined))
	return recorded(m.contents, store.Entry{Content: digest, Size: size}), conflict, err
}
