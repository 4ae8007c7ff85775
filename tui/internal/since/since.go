// Package since works out what a change holds that is new since the operator last
// reviewed its task.
package since

import (
	"cmp"
	"context"
	"slices"

	"agentgate/runner"
	"agentgate/runner/diff"
	"agentgate/store"
)

// A Revision leads from a task's files as they were last reviewed to those that it proposes now.
type Revision struct {
	// Review is the task's last change that the operator decided before.
	Review store.ProposalID
	// Request has only the files that differ, and their risks.
	store.Request
}

// Reviewed returns the changes of p's task that the operator decided before p, oldest first.
func Reviewed(ctx context.Context, from store.Reader, p store.Proposal) ([]store.Proposal, error) {
	all, err := from.Proposals(ctx, store.ProposalQuery{Task: p.Task, Decided: true})
	return slices.DeleteFunc(all, func(other store.Proposal) bool {
		return other.ID >= p.ID || other.Change == nil || !slices.Contains([]store.ProposalState{store.Approved, store.Denied, store.Undone}, other.State)
	}), err
}

// Review returns the revision that a change holds.
func Review(ctx context.Context, from store.Reader, p store.Proposal) (Revision, error) {
	reviewed, err := Reviewed(ctx, from, p)
	if err != nil {
		return Revision{}, err
	}
	r := Revision{Request: store.Request{Kind: store.KindChange, Change: &store.Change{Files: []store.File{}, Origin: p.Origin}}}
	seen := map[store.Text]store.File{}
	for _, earlier := range reviewed {
		r.Review = earlier.ID
		note(seen, earlier)
	}
	if r.Review == 0 {
		return r, runner.Failed.Errorf("no change of %s was decided before %s, so all of it is new", p.Task, p.ID).WithHint("agentgate diff %s", p.ID)
	}
	paths := map[store.Text]bool{"": true}
	for _, f := range p.Files {
		if f, err = revise(ctx, from, f, seen); err != nil {
			return r, err
		} else if f.From != "" || f.Before != f.After {
			r.Files, paths[f.Path], paths[f.From] = append(r.Files, f), true, true
		}
	}
	r.Risks = slices.DeleteFunc(slices.Clone(p.Risks), func(risk store.Risk) bool { return !paths[risk.Path] })
	return r, nil
}

// note keeps the files that a review saw and that did not land whole. For the
// others, what a later change starts from is what was reviewed.
func note(seen map[store.Text]store.File, p store.Proposal) {
	whole := map[store.Text]bool{}
	for _, pick := range p.Decision.Selection {
		whole[pick.Path] = len(pick.Hunks) == 0
	}
	for _, f := range p.Files {
		seen[f.Path] = f
		if f.Staged == nil && p.State == store.Approved && (len(p.Decision.Selection) == 0 || whole[f.Path]) {
			delete(seen, f.Path)
		}
	}
}

func staged(f store.File) store.Entry { return *cmp.Or(f.Staged, &f.After) }

func revise(ctx context.Context, from store.ContentReader, f store.File, seen map[store.Text]store.File) (store.File, error) {
	was, ok := seen[f.Path]
	if ok && (f.From == "" || staged(was).Exists()) {
		f.From = ""
	} else if was, ok = seen[f.From]; !ok || !staged(was).Exists() {
		return f, nil
	}
	f.Before, f.After, f.Staged, f.Hunks = staged(was), staged(f), nil, nil
	switch {
	case f.From != "":
	case !f.Before.Exists():
		f.Status = store.Added
	case !f.After.Exists():
		f.Status = store.Deleted
	default:
		f.Status = store.Modified
	}
	if f.Form == store.FormText {
		f.Form = was.Form
	}
	if f.Form != store.FormText || f.Before.Content == f.After.Content {
		return f, nil
	}
	before, err := store.ReadContent(ctx, from, f.Before.Content)
	if err != nil {
		return f, err
	}
	after, err := store.ReadContent(ctx, from, f.After.Content)
	f.Hunks = diff.Hunks(before, after)
	return f, err
}
