package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"agentgate/store/internal/boltfile"
)

// A Pruning says what to prune. A task goes if either limit calls for it.
type Pruning struct {
	// Before takes the tasks that were last active before it, unless it is zero.
	Before time.Time `json:"before,omitzero"`
	// Size takes tasks, oldest first, until the journal fits in about so many
	// bytes, unless it is zero.
	Size int64 `json:"size,omitempty"`
	// DryRun changes nothing.
	DryRun bool `json:"dry_run,omitempty"`
}

// A PruneReport says what a prune did, or would do.
type PruneReport struct {
	Pruned []TaskID `json:"pruned"`
	// Kept are the tasks that a limit called for and that are still needed.
	Kept []KeptTask `json:"kept"`
	// SizeBefore and SizeAfter are in bytes. A dry run estimates the second.
	SizeBefore int64 `json:"size_before"`
	SizeAfter  int64 `json:"size_after"`
}

// A KeptTask is one that a prune leaves, with the reason.
type KeptTask struct {
	Task TaskID `json:"task"`
	Why  Text   `json:"why"`
}

// A Need says why a task must not be pruned, given its last record's number, or
// returns nothing.
type Need func(t Task, last uint64) Text

// Prune deletes the payloads, content and files of whole tasks, records that it
// did, and gives the space back. Their headers stay, so the chain verifies.
//
// It leaves a task that is live, has a pending proposal, an action with no
// outcome or a project's grant, or that need speaks for, and their ancestors.
// It writes a new database beside the old while writers go on, and renames it
// into place, so a crash leaves one or the other. It refuses a journal that does
// not verify, as it would destroy the evidence.
func (j *Journal) Prune(ctx context.Context, by Actor, p Pruning, need Need) (PruneReport, error) {
	if !j.writable() {
		return PruneReport{}, errReadOnly
	}
	j.pruning.Lock()
	defer j.pruning.Unlock()
	plan := &prunePlan{Pruning: p, PruneReport: PruneReport{Pruned: []TaskID{}, Kept: []KeptTask{}, SizeBefore: j.Size()}}
	err := j.read(ctx, func(v *view) error { return plan.make(ctx, v, need) })
	if err != nil || p.DryRun {
		return plan.PruneReport, err
	}
	// Even with no task to take, the sweep would delete files that damage has disowned.
	if _, err := j.Verify(ctx); err != nil {
		return PruneReport{}, err
	}
	if len(plan.chosen) > 0 {
		if err := j.rewrite(ctx, by, plan.chosen); err != nil {
			return PruneReport{}, err
		}
	}
	err = j.sweepPruned(context.WithoutCancel(ctx))
	plan.SizeAfter = j.Size()
	return plan.PruneReport, err
}

// A candidate is a task as a prune weighs it.
type candidate struct {
	Task
	// last is its last record, and active the last that did more than clear it away.
	last   uint64
	active header
	// needed says why it must stay, and why which limit it is past.
	needed, why Text
	proposals   []ProposalID
	// weight is what pruning it frees, once all that are older and not needed are gone.
	weight int64
}

type prunePlan struct {
	Pruning
	PruneReport
	chosen map[TaskID]*candidate
}

func (p *prunePlan) make(ctx context.Context, v *view, need Need) error {
	p.SizeAfter, p.chosen = p.SizeBefore, map[TaskID]*candidate{}
	if p.Before.IsZero() && (p.Size == 0 || p.SizeBefore <= p.Size) {
		return nil
	}
	all, err := v.candidates(ctx, need)
	if err != nil {
		return err
	}
	size, err := v.weigh(ctx, all)
	if err != nil {
		return err
	}
	for _, c := range all {
		switch over := p.Size > 0 && p.SizeBefore > p.Size; {
		case c.active.Time.Before(p.Before):
			c.why = Text("it was last active before " + p.Before.UTC().Format(time.RFC3339))
		case over && (size > p.Size || len(p.chosen) == 0):
			c.why = "the journal was over its size"
		default:
			continue
		}
		if c.needed != "" {
			p.Kept = append(p.Kept, KeptTask{c.ID, c.needed})
			continue
		}
		size -= c.weight
		p.chosen[c.ID], p.Pruned, p.SizeAfter = c, append(p.Pruned, c.ID), min(size, p.SizeBefore)
	}
	slices.Sort(p.Pruned)
	return nil
}

// candidates returns every task that is not pruned, the longest idle first.
func (v *view) candidates(ctx context.Context, need Need) (all []*candidate, err error) {
	for id := range ascending(v.index, taskRows, 0) {
		c := &candidate{}
		if c.Task, err = v.task(TaskID(id)); err != nil {
			return nil, listedRow(err)
		}
		if c.last, c.active, err = v.lastActive(c.ID); err != nil {
			return nil, err
		}
		for id := range ascending(v.index, key(ofTask, id), 0) {
			c.proposals = append(c.proposals, ProposalID(id))
		}
		if c.needed, err = v.needs(c); cmp.Or(err, ctx.Err()) != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		if c.needed == "" && need != nil {
			c.needed = need(c.Task, c.last)
		}
		c.Setup = Setup{Name: c.Name, Project: c.Project, Parent: c.Parent} // a year of whole ones is large
		all = append(all, c)
	}
	keepAncestors(all)
	slices.SortFunc(all, func(a, b *candidate) int { return cmp.Compare(a.active.Seq, b.active.Seq) })
	return all, nil
}

// keepAncestors spares the tasks whose rules bind one that is needed. all is in
// order of id, so a child comes after its parent.
func keepAncestors(all []*candidate) {
	neededBy := map[TaskID]TaskID{}
	for _, c := range slices.Backward(all) {
		if child, ok := neededBy[c.ID]; ok && c.needed == "" {
			c.needed = Text("its child " + child.String() + " is kept")
		}
		if c.needed != "" {
			neededBy[c.Parent] = c.ID
		}
	}
}

func (v *view) lastActive(task TaskID) (last uint64, active header, err error) {
	clearing := []Type{Released{}.eventType(), Removed{}.eventType(), Revoked{}.eventType()}
	for seq := range v.backwards(task) {
		last = max(last, seq)
		if active, err = v.header(seq); err != nil || !slices.Contains(clearing, active.Type) {
			break
		}
	}
	return last, active, err
}

func (v *view) needs(c *candidate) (Text, error) {
	if c.State.Live() {
		return "it is running", nil
	}
	for _, id := range c.proposals {
		var row proposalRow
		if _, err := v.read(key(proposalRows, uint64(id)), &row); err != nil {
			return "", err
		}
		switch {
		case row.State == Pending:
			return Text(id.String() + " is pending"), nil
		case row.Acting != 0:
			return Text(id.String() + " is being carried out"), nil
		case v.rows(key(grantedOnes, uint64(id))) == nil:
			continue
		}
		decision, _, err := eventAt[Decision](v.folded, row.Decision)
		if err != nil {
			return "", err
		}
		if g := decision.Grant; g != nil && g.Scope == ScopeProject && (g.Expires.IsZero() || g.Expires.After(time.Now())) {
			return Text("the grant of " + id.String() + " stands"), nil
		}
	}
	return "", nil
}

// weigh sets each candidate's weight, and estimates the size of a new journal
// that holds them all.
func (v *view) weigh(ctx context.Context, all []*candidate) (size int64, err error) {
	const lasting = -1
	ranks := map[TaskID]int{}
	for rank, c := range all {
		files := sizeOf(v.journal.beside.ofTask(c.ID))
		if size += files; c.needed == "" {
			ranks[c.ID], c.weight = rank, files
		}
	}
	charge := func(rank int, room int64) {
		if size += room; rank != lasting {
			all[rank].weight += room
		}
	}
	owners := map[contentName]int{} // the last to go of those that name it
	for seq := range v.seqs(RecordQuery{}) {
		h, err := v.header(seq)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		rank, ok := ranks[h.Task]
		if !ok || !prunable(h) {
			rank = lasting
		}
		charge(lasting, boltfile.Room(len(v.part(seq, headerPart))))
		list := v.part(seq, listPart)
		for _, part := range [][]byte{v.part(seq, payloadPart), list} {
			if part != nil {
				charge(rank, boltfile.Room(len(part)))
			}
		}
		for ; len(list) >= listEntry; list = list[listEntry:] {
			if owner, named := owners[contentName(list)]; !named || owner != lasting && (rank == lasting || rank > owner) {
				owners[contentName(list)] = rank
			}
		}
	}
	for name, rank := range owners {
		stored := storedContent(v.content.Get(name[:]))
		if charge(rank, boltfile.Room(len(stored))); len(stored) == sha256.Size+1 {
			charge(rank, sizeOf(v.journal.beside.path(Digest(stored))))
		}
	}
	const emptyFile = 32 << 10
	return size + emptyFile, ctx.Err()
}
