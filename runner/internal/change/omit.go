package change

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// sortOut marks the tracks that may not be proposed. Ignored ones under take may.
func (w Work) sortOut(ctx context.Context, tracks []*track, take []store.Text) error {
	taken := pathSet{}
	for _, p := range take {
		taken[store.Text(path.Clean(string(p)))] = true
	}
	var keys []store.Text
	for _, t := range tracks {
		if (t.base == nil || t.refreshedOnly()) && !taken.covers(t.path) {
			keys = append(keys, t.path)
		}
	}
	tops, err := ignoredTops(ctx, w.Snapshot, keys)
	if err != nil {
		return err
	}
	for _, t := range tracks {
		top := tops[t.path]
		if t.refreshedOnly() && !taken.covers(t.path) {
			top = cmp.Or(top, t.path)
		}
		if t.omitted = w.omission(t, top); t.omitted == nil && t.refreshedOnly() {
			// The snapshot has the only earlier content that there is to show.
			t.landed = t.frozen
		}
	}
	return nil
}

// omission says why t is not proposed, if it is not. Top is the outermost
// ignored key that holds it, if any.
func (w Work) omission(t *track, top store.Text) *store.Omission {
	if folder := gitFolder(t.path); folder != "" {
		return &store.Omission{Path: folder, Why: store.OmittedGit}
	}
	if isFolder(top) {
		return &store.Omission{Path: top, Why: store.OmittedIgnored}
	}
	switch ruling := w.Policy.Write(string(bare(t.path))); {
	case t.staged.kind == stage.Special:
		return &store.Omission{Path: t.path, Why: store.OmittedSpecial}
	case ruling.Verdict == policy.Deny:
		return &store.Omission{Path: t.path, Why: store.OmittedPolicy, Rule: store.Text(ruling.Rule)}
	case top != "":
		return &store.Omission{Path: top, Why: store.OmittedIgnored}
	}
	return nil
}

// ignoredTops maps each ignored key to the outermost ignored folder that holds
// it, or else to itself.
func ignoredTops(ctx context.Context, s *snapshot.Snapshot, keys []store.Text) (map[store.Text]store.Text, error) {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key store.Text) bool { return gitFolder(key) != "" })
	if len(keys) == 0 {
		return nil, nil
	}
	asked := map[string]bool{}
	for _, key := range keys {
		asked[string(key)] = true
		for folder := range ancestors(key) {
			asked[string(key[:len(folder)+1])] = true
		}
	}
	ignored, err := s.Ignored(ctx, slices.Sorted(maps.Keys(asked)))
	if err != nil {
		return nil, fmt.Errorf("finding out which paths git ignores: %w", err)
	}
	tops := map[store.Text]store.Text{}
	for _, key := range keys {
		if !ignored[string(key)] {
			continue
		}
		tops[key] = key
		for folder := range ancestors(key) {
			if ignored[string(asFolder(folder))] {
				tops[key] = asFolder(folder)
				break
			}
		}
	}
	return tops, nil
}

// maxOmissions is how many paths are named for one reason and rule.
const maxOmissions = 100

// omissions counts the omitted tracks, in order of path.
func omissions(tracks []*track) []store.Omission {
	groups := map[store.Omission]map[store.Text]int{}
	for _, t := range tracks {
		if t.omitted == nil {
			continue
		}
		reason := store.Omission{Why: t.omitted.Why, Rule: t.omitted.Rule}
		if groups[reason] == nil {
			groups[reason] = map[store.Text]int{}
		}
		groups[reason][t.omitted.Path]++
	}
	var all []store.Omission
	for o, counts := range groups {
		for o.Path, o.Count = range rollUp(counts) {
			all = append(all, o)
		}
	}
	slices.SortFunc(all, func(a, b store.Omission) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Why, b.Why), cmp.Compare(a.Rule, b.Rule))
	})
	return all
}

// rollUp counts paths under ever shallower folders until few are left.
func rollUp(counts map[store.Text]int) map[store.Text]int {
	for depth := 8; len(counts) > maxOmissions; depth-- {
		rolled := map[store.Text]int{}
		for key, n := range counts {
			if names := strings.SplitAfterN(string(key), "/", depth+1); len(names) > depth {
				key = cmp.Or(key[:len(key)-len(names[depth])], "./")
			}
			rolled[key] += n
		}
		counts = rolled
	}
	return counts
}
