// Package change turns a task's stage into a frozen request, and merges the
// project's later work into a stage.
//
// Three versions of each path matter. Landed is what the task takes the project
// to hold. Seen is what the stage held at the last decision: Landed, and the
// parts that were denied. Staged is what it holds now. The first two are the
// snapshot's until a [store.Base] says otherwise. What is proposed is the step
// from Seen to Staged, carried onto Landed, so nothing is asked twice. Folders
// follow the same rule, under their path with a slash at its end.
//
// [Decided], [Undone] and [Work.Refresh] return bases, which replace the task's
// earlier ones for the same paths.
//
// All that a stage says is a claim. Its paths are checked before use, its files
// are read no further than their stated size, and no link is ever followed.
package change

import (
	"cmp"
	"context"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// Work is a task's stage with what it is measured against. Nothing else may
// write to the stage during a call.
type Work struct {
	Stage stage.Stage
	// Snapshot is the stage's lower layer, also after a refresh.
	Snapshot *snapshot.Snapshot
	Contents store.Contents
	Bases    map[store.Text]store.Base
	Policy   *policy.Policy
	// Origin is where the project stood when the task last saw it.
	Origin store.Origin
}

// Options shape a request.
type Options struct {
	// Message is the task's account of the change.
	Message store.Text
	// Ignored are ignored files or folders to take in too.
	Ignored []store.Text
	// Since is when the task's work was last decided. Without a Message, the
	// commits that the task made from then on give the account.
	Since time.Time
	// NameDenied lists, among the omissions, the files that still hold denied work.
	NameDenied bool
}

// Request freezes the task's undecided work, and stores the content of both
// its sides. The change may be [Empty], and still name omissions.
func (w Work) Request(ctx context.Context, opts Options) (store.Request, error) {
	v, err := w.scan(ctx)
	if err != nil {
		return store.Request{}, err
	}
	tracks, err := w.survey(ctx, v, opts.Ignored, w.checkLimits)
	if err != nil {
		return store.Request{}, err
	}
	c, risks, err := w.freeze(ctx, tracks)
	if err != nil {
		return store.Request{}, err
	}
	aside, err := setAside(ctx, v)
	if err != nil {
		return store.Request{}, err
	}
	c.Omitted = append(c.Omitted, aside...)
	if opts.NameDenied && !Empty(c) {
		denied, err := w.stillDenied(ctx, v, c)
		if err != nil {
			return store.Request{}, err
		}
		c.Omitted = append(c.Omitted, denied...)
	}
	message := opts.Message
	if subject(message) == "" {
		if message, err = commitMessage(ctx, v, opts.Since); err != nil {
			return store.Request{}, err
		}
	}
	r := store.Request{Kind: store.KindChange, Change: c, Reason: shorten(message, maxMessage)}
	r.Title = shorten(cmp.Or(subject(message), summary(c)), maxTitle)
	r.Risks = w.allRisks(v.snapshot, r, risks)
	return r, v.snapshot.err
}

// Paths returns, in order, the paths that a request would propose. It stores
// nothing and applies no limit.
func (w Work) Paths(ctx context.Context) ([]store.Text, error) {
	v, err := w.scan(ctx)
	if err != nil {
		return nil, err
	}
	tracks, err := w.survey(ctx, v, nil, func([]*track) error { return nil })
	var paths []store.Text
	for _, t := range tracks {
		if t.proposesFile() {
			paths = append(paths, t.path)
		}
	}
	return paths, err
}

// Empty reports whether c holds nothing to decide.
func Empty(c *store.Change) bool {
	return c == nil || len(c.Files)+len(c.NewFolders)+len(c.GoneFolders) == 0
}
