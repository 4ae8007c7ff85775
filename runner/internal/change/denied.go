package change

import (
	"context"
	"maps"
	"slices"

	"agentgate/store"
)

func holdsDenied(b store.Base) bool { return b.Landed != b.Seen && !b.Ignored && !b.Blocked }

// Reopened returns the bases under which denied work counts as undecided again.
func Reopened(bases map[store.Text]store.Base) []store.Base {
	reopened := baseSet{}
	for key, b := range bases {
		if holdsDenied(b) {
			reopened.set(key, b.Landed, b.Landed)
		}
	}
	return reopened.sorted()
}

// stillDenied names the files whose denied work is staged, and is left out of c in whole or in part.
func (w Work) stillDenied(ctx context.Context, v *view, c *store.Change) ([]store.Omission, error) {
	whole := pathSet{}
	for _, f := range c.Files {
		whole[f.Path], whole[f.From] = f.Staged == nil, true
	}
	var left []*track
	for _, key := range slices.Sorted(maps.Keys(w.Bases)) {
		if !holdsDenied(w.Bases[key]) || isFolder(key) || whole[key] {
			continue
		}
		t := w.track(v, key)
		if reverted, err := t.staged.equals(ctx, t.landed); err != nil {
			return nil, err
		} else if !reverted {
			t.omitted = &store.Omission{Path: key, Why: store.OmittedDenied}
			left = append(left, t)
		}
	}
	return omissions(left), nil
}
