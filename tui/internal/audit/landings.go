package audit

import (
	"path/filepath"

	"agentgate/store"
)

// An Author is the approved change behind a line.
type Author struct {
	Task     store.TaskID     `json:"task"`
	Proposal store.ProposalID `json:"proposal"`
	// Path is the file's name in the proposal.
	Path store.Text `json:"path"`
	// Decision is the number of the approval's record.
	Decision uint64 `json:"decision"`
}

// A landing is an approval or an undo that was carried out.
type landing struct {
	project  string
	task     store.TaskID
	proposal store.ProposalID
	decision uint64
	undo     bool
	// apart is set for a commit on a new branch, which wrote no file. Its steps are
	// the proposal's files.
	apart bool
	steps []step
}

// A step takes a file from one content to the next. Its paths are absolute.
type step struct {
	path, source string
	name         store.Text
	from, to     store.Entry
	// picked, if there are any, are the hunks of the way from one to the other that were taken.
	hunks  []store.Hunk
	picked []int
}

// landingsIn returns the landings of every project, in the order in which they ended.
func landingsIn(records Records) (landings []landing, err error) {
	projects := map[store.TaskID]string{}
	pending := map[store.ProposalID]*store.Change{}
	begun := map[store.ProposalID]landing{}
	for r, err := range records {
		if err != nil {
			return nil, err
		}
		l := landing{project: projects[r.Task], task: r.Task, decision: r.Seq}
		switch e := r.Event.(type) {
		case store.Created:
			projects[r.Task] = string(e.Project)
		case store.Proposed:
			if e.Request.Change != nil {
				pending[e.Proposal] = e.Request.Change
			}
		case store.Decision:
			if l.proposal = e.Proposal; e.Landing == nil {
				delete(pending, e.Proposal)
			} else if l.apart = len(e.Landing.Steps) == 0 && e.Landing.Commit != nil; l.apart {
				begun[e.Proposal] = l.withFiles(pending[e.Proposal], e.Selection)
			} else {
				begun[e.Proposal] = l.withSteps(e.Landing.Steps)
			}
		case store.Undo:
			l.proposal, l.undo = e.Proposal, true
			begun[e.Proposal] = l.withSteps(e.Landing.Steps)
		case store.Outcome:
			if l, ok := begun[e.Proposal]; ok && e.Error == "" {
				landings = append(landings, l)
				delete(pending, e.Proposal)
			}
			delete(begun, e.Proposal)
		}
	}
	return landings, nil
}

func (l landing) abs(path store.Text) string { return filepath.Join(l.project, string(path)) }

func (l landing) withSteps(steps []store.Step) landing {
	before := map[store.Text]store.Entry{}
	for _, s := range steps {
		before[s.Path] = s.From
	}
	for _, s := range steps {
		next := step{path: l.abs(s.Path), source: l.abs(s.Path), name: s.Path, from: s.From, to: s.To}
		if from := before[s.Source]; from.Exists() {
			next.source, next.from = l.abs(s.Source), from
		}
		l.steps = append(l.steps, next)
	}
	return l
}

func (l landing) withFiles(change *store.Change, selection store.Selection) landing {
	if change == nil {
		return l
	}
	picks := map[store.Text][]int{}
	for _, pick := range selection {
		picks[pick.Path] = pick.Hunks
	}
	for _, f := range change.Files {
		if picked, ok := picks[f.Path]; ok || len(picks) == 0 {
			next := step{path: l.abs(f.Path), source: l.abs(f.Path), name: f.Path, from: f.Before, to: f.After, hunks: f.Hunks, picked: picked}
			if f.From != "" {
				next.source = l.abs(f.From)
			}
			l.steps = append(l.steps, next)
		}
	}
	return l
}
