package store

import "slices"

type foldedProposal struct {
	id   ProposalID
	task *foldedTask
	proposalRow
}

// onProposal lets change edit the row of one of a task's proposals.
func (d *draft) onProposal(task TaskID, id ProposalID, change func(*foldedProposal) error) error {
	return d.onTask(task, func(t *foldedTask) error {
		p := foldedProposal{id: id, task: t}
		if found, err := d.read(key(proposalRows, uint64(id)), &p.proposalRow); err != nil {
			return err
		} else if !found || p.Task != task {
			return refusef("%s has no proposal %q", task, id)
		}
		if err := change(&p); err != nil {
			return err
		}
		d.putProposal(&p)
		return nil
	})
}

// putProposal writes p's row, and brings the lists that name it into step.
func (d *draft) putProposal(p *foldedProposal) {
	pending := p.State == Pending
	p.Awaited = p.Awaited && p.task.live()
	p.task.Pending = listed(p.task.Pending, p.id, pending)
	p.task.WaitsFor = listed(p.task.WaitsFor, p.id, pending && p.Awaited)
	d.put(key(proposalRows, uint64(p.id)), p.proposalRow)
	if k := key(pendingOnes, uint64(p.id)); pending {
		d.mark(k)
	} else {
		d.drop(k)
	}
}

// listed returns a sorted list with or without id.
func listed(list []ProposalID, id ProposalID, want bool) []ProposalID {
	switch i, has := slices.BinarySearch(list, id); {
	case want && !has:
		return slices.Insert(list, i, id)
	case has && !want:
		return slices.Delete(list, i, i+1)
	}
	return list
}

func (d *draft) propose(t *foldedTask, e Proposed) error {
	switch r := e.Request; {
	case t.Removed:
		return refusef("%s is removed", t.id)
	case e.Proposal == 0:
		return refusef("a new proposal needs an id")
	case d.find(key(proposalRows, uint64(e.Proposal))) != nil:
		return refusef("%s exists already", e.Proposal)
	case !r.wellFormed():
		return refusef("%s does not hold a request of kind %q", e.Proposal, r.Kind)
	}
	d.mark(key(ofTask, uint64(t.id), uint64(e.Proposal)))
	d.putProposal(&foldedProposal{e.Proposal, t, proposalRow{
		Task: t.id, Kind: e.Request.Kind, State: Pending, Digest: e.Digest, Awaited: e.Blocking, Proposed: d.seq,
	}})
	return nil
}

// wellFormed reports whether r has the part that its kind calls for, and no other.
func (r Request) wellFormed() bool {
	for kind, has := range map[Kind]bool{
		KindChange: r.Change != nil, KindCommand: r.Command != nil, KindExec: r.Exec != nil,
		KindNetwork: r.Network != nil, KindTool: r.Tool != nil, KindCredential: r.Disclosure != nil,
		KindTask: r.Child != nil, KindMessage: r.Message != nil,
	} {
		if has != (r.Kind == kind) {
			return false
		}
	}
	return r.Kind != ""
}

func (p *foldedProposal) await(e Awaited) error {
	if mayReturn := p.State == Approved && p.Acting != 0; p.State != Pending && !mayReturn {
		return refusef("%s is already %s", p.id, p.State)
	}
	p.Awaited = e.Blocking
	return nil
}

func (d *draft) decide(p *foldedProposal, e Decision) error {
	switch {
	case p.State != Pending:
		return refusef("%s is already %s", p.id, p.State)
	case e.Digest != p.Digest:
		return refusef("the decision is for another digest than that of %s", p.id)
	case !slices.Contains([]ProposalState{Approved, Denied, Expired, Cancelled}, e.State):
		return refusef("a decision cannot leave a proposal %q", e.State)
	case e.Grant != nil && (e.State != Approved || p.Kind == KindChange || p.Kind == KindCommand):
		return refusef("this decision on %s cannot make a grant", p.id)
	}
	p.State, p.Decision, p.Outcome = e.State, d.seq, 0
	if e.State == Approved {
		d.act(p)
	}
	if e.Grant != nil {
		d.mark(key(grantedOnes, uint64(p.id)))
	}
	return nil
}

func (d *draft) revoke(p *foldedProposal) error {
	k := key(grantedOnes, uint64(p.id))
	if d.find(k) == nil {
		return refusef("%s has no grant", p.id)
	}
	d.drop(k)
	return nil
}

func (d *draft) undo(p *foldedProposal) error {
	if p.Kind != KindChange || p.State != Approved || p.Acting != 0 {
		return refusef("%s is not an applied change", p.id)
	}
	p.State = Undone
	d.act(p)
	return nil
}

func (d *draft) act(p *foldedProposal) {
	p.Acting = d.seq
	d.mark(key(unfinished, d.seq))
}

func (d *draft) finish(p *foldedProposal, e Outcome) error {
	if p.Acting == 0 {
		return refusef("%s has no approval or undo that lacks an outcome", p.id)
	}
	d.drop(key(unfinished, p.Acting))
	failed := e.Error != ""
	switch {
	case p.State == Undone && failed:
		p.State = Approved
	case p.State == Undone:
	case p.Kind == KindChange && failed:
		// A program that waited in an earlier sandbox waits no more.
		p.Awaited = p.Awaited && p.task.Resumed < p.Decision
		p.State, p.Decision, p.Outcome = Pending, 0, d.seq
	default:
		p.Outcome = d.seq
	}
	p.Acting = 0
	return nil
}

func (d *draft) check(p *foldedProposal, e CheckResult) error {
	if p.Kind != KindChange {
		return refusef("%s is not a change", p.id)
	}
	row := checkRow{Sum([]byte(e.Name)), d.seq}
	if i := slices.IndexFunc(p.Checks, func(c checkRow) bool { return c.Name == row.Name }); i >= 0 {
		p.Checks[i] = row
	} else {
		p.Checks = append(p.Checks, row)
	}
	return nil
}
