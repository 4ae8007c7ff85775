package change

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// A move is a path where the project may have moved on since the task saw it.
type move struct {
	*track
	today *version
	// ignored is set if git ignores the path today, and unnamed if the task's
	// own changes to it would not be proposed.
	ignored, unnamed bool
	// seenNext and stagedNext are nil if the path is to be left alone.
	seenNext, stagedNext *version
	conflict             bool
}

func (m *move) wasBlocked() bool { return m.base != nil && m.base.Blocked }

// Refresh merges today's project, and its git history, into the stage, and
// returns how many files the stage took. Where the task's undecided work
// conflicts with the project, a text file gets conflict markers and any other
// stays as the task left it. Where denied work does, the project wins.
//
// Today is not needed afterwards. Everything is worked out before the first write.
func (w Work) Refresh(ctx context.Context, today *snapshot.Snapshot) (_ store.Refreshed, updated int, _ error) {
	v, err := w.scan(ctx)
	if err != nil {
		return store.Refreshed{}, 0, err
	}
	project := newTree(today.Dir)
	moves := w.moves(v, project)
	if err := w.markIgnored(ctx, today, moves); err != nil {
		return store.Refreshed{}, 0, err
	}
	if err := each(ctx, readers, moves, w.plan); err != nil {
		return store.Refreshed{}, 0, err
	}
	moves = slices.DeleteFunc(moves, func(m *move) bool { return m.stagedNext == nil })
	git, err := planGit(ctx, v, project)
	if err = cmp.Or(err, v.snapshot.err, project.err); err != nil {
		return store.Refreshed{}, 0, err
	}

	var writes []write
	for _, m := range moves {
		if m.stagedNext != m.staged {
			writes = append(writes, write{m.path, m.stagedNext})
		}
	}
	blocked, err := v.apply(ctx, writes)
	if err != nil {
		return store.Refreshed{}, 0, err
	}
	for _, batch := range [][]write{git.objects, git.refs} {
		if _, err := v.apply(ctx, batch); err != nil {
			return store.Refreshed{}, 0, err
		}
	}
	refreshed, updated := outcome(moves, blocked)
	refreshed.Origin = git.origin
	return refreshed, updated, nil
}

// moves returns, in order, the paths whose version today may not be the landed one.
func (w Work) moves(v *view, today *tree) []*move {
	keys := map[store.Text]bool{}
	for key := range w.Bases {
		keys[key] = true
	}
	var walk func(folder store.Text)
	walk = func(folder store.Text) {
		paths := append(v.snapshot.children(folder), today.children(folder)...)
		slices.Sort(paths)
		for _, p := range slices.Compact(paths) {
			// Snapshots share the files that did not change between them.
			if inOwnGit(p) || os.SameFile(v.snapshot.info(p), today.info(p)) {
				continue
			}
			keys[p] = true
			if v.snapshot.isFolder(p) || today.isFolder(p) {
				keys[asFolder(p)] = true
				walk(p)
			}
		}
	}
	walk("")
	var moves []*move
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		m := &move{track: w.track(v, key), today: today.version(key)}
		if m.wasBlocked() {
			m.landed = m.seen // the stage has yet to get the project's version
		}
		still := m.today.kind != stage.File && m.today.resembles(m.landed) && !m.wasBlocked()
		// A task may write where it may not read, and no snapshot shows that.
		hidden := !m.today.exists() && !m.frozen.exists() && w.Policy.Read(string(bare(key))).Verdict == policy.Deny
		if !still && !hidden {
			moves = append(moves, m)
		}
	}
	return moves
}

func (w Work) markIgnored(ctx context.Context, today *snapshot.Snapshot, moves []*move) error {
	undecided := slices.DeleteFunc(slices.Clone(moves), func(m *move) bool { return m.base != nil && !m.refreshedOnly() })
	var keys, touched []store.Text
	for _, m := range undecided {
		if keys = append(keys, m.path); m.staged != m.seen {
			touched = append(touched, m.path)
		}
	}
	now, err := ignoredTops(ctx, today, keys)
	if err != nil {
		return err
	}
	then, err := ignoredTops(ctx, w.Snapshot, touched)
	for _, m := range undecided {
		nested := gitFolder(m.path) != ""
		m.ignored, m.unnamed = nested || now[m.path] != "", nested || then[m.path] != "" || m.refreshedOnly()
	}
	return err
}

// plan works out m's next versions, and stores what a later merge will need.
func (w Work) plan(ctx context.Context, m *move) error {
	if still, err := m.today.equals(ctx, m.landed); still && !m.wasBlocked() || err != nil {
		return err
	}
	untouched, err := m.staged.equals(ctx, m.seen)
	if err != nil {
		return err
	}
	caughtUp, err := m.staged.equals(ctx, m.today)
	switch {
	case err != nil:
		return err
	case caughtUp:
		m.seenNext, m.stagedNext = m.today, m.staged
	case untouched && (m.base == nil || m.refreshedOnly()):
		m.seenNext, m.stagedNext = m.today, m.today
	case m.unnamed:
		return nil
	default:
		m.ignored = false
		if err := w.mergeToday(ctx, m); err != nil {
			return err
		}
	}
	if m.ignored {
		return m.today.sum(ctx)
	}
	return m.today.keep(ctx, w.Contents)
}

// mergeToday first moves the denied parts onto today's file, then the task's
// undecided work onto that.
func (w Work) mergeToday(ctx context.Context, m *move) (err error) {
	merger := w.merger()
	if m.seenNext, _, err = merger.merge(ctx, m.landed, m.seen, m.today); err != nil {
		return err
	}
	merger.marked = true
	if m.stagedNext, m.conflict, err = merger.merge(ctx, m.seen, m.seenNext, m.staged); err != nil {
		return err
	}
	if same, err := m.stagedNext.equals(ctx, m.staged); same || err != nil {
		m.stagedNext = m.staged
		return err
	}
	return nil
}

// outcome describes the moves once they are written. A path that was blocked by
// the task's own file or folder counts as a deletion that was denied, so it is
// proposed only along with what took its place, until a refresh finds room for it.
func outcome(moves []*move, blocked map[store.Text]bool) (r store.Refreshed, updated int) {
	for _, m := range moves {
		base := store.Base{Path: m.path, Landed: m.today.entry, Seen: m.seenNext.entry, Ignored: m.ignored}
		if blocked[m.path] {
			base.Seen, base.Blocked = store.Entry{}, true
		}
		r.Bases = append(r.Bases, base)
		if isFolder(m.path) {
			continue
		}
		if m.conflict || blocked[m.path] && !m.ignored {
			r.Conflicts = append(r.Conflicts, m.path)
		}
		if m.stagedNext != m.staged && !blocked[m.path] {
			updated++
		}
	}
	return r, updated
}
