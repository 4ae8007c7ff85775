package change

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"agentgate/store"
)

// setAside names the task's work that is only in git: on a branch that is not
// checked out, or in the stash. The task's own reflogs tell of it.
func setAside(ctx context.Context, v *view) (omitted []store.Omission, err error) {
	const logs, stash = ".git/logs/", "refs/stash"
	var head refs
	for _, p := range slices.Sorted(maps.Keys(v.listed)) {
		name, ok := strings.CutPrefix(string(p), logs)
		if !ok || name != stash && !strings.HasPrefix(name, branches) {
			continue
		}
		if head == nil {
			if head, err = readRefs(ctx, v.version, []string{"HEAD"}); err != nil {
				return nil, err
			}
		}
		now, err := v.version(p).read(ctx, maxGitFile)
		if err != nil {
			return nil, err
		}
		before, err := v.snapshot.version(p).read(ctx, maxGitFile)
		if err != nil {
			return nil, err
		}
		if name == stash && len(now) > len(before) || name != head.branch() && len(commitSubjects(now, time.Time{})) > 0 {
			omitted = append(omitted, store.Omission{Path: store.Text(name), Why: store.OmittedRef, Count: 1})
		}
	}
	return omitted, nil
}
