package store

import (
	"errors"
	"fmt"
)

// ErrRefused is wrapped by the error for an event that cannot follow the
// records before it.
var ErrRefused = errors.New("the journal refuses the record")

func refusef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// fold applies a record to the index. Stored indexes are checked against it, so
// what it writes for an existing event must never change.
func (d *draft) fold(r Record) error {
	d.seq = r.Seq
	switch e := r.Event.(type) {
	case nil:
		return refusef("it has no event")
	case Created:
		return d.create(r.Task, e)
	case Started:
		return d.onTask(r.Task, d.start)
	case Paused:
		return d.onTask(r.Task, func(t *foldedTask) error { return t.pause(e) })
	case Ended:
		return d.onTask(r.Task, func(t *foldedTask) error { return d.end(t, e) })
	case Removed:
		return d.onTask(r.Task, d.remove)
	case Proposed:
		return d.onTask(r.Task, func(t *foldedTask) error { return d.propose(t, e) })
	case Awaited:
		return d.onProposal(r.Task, e.Proposal, func(p *foldedProposal) error { return p.await(e) })
	case Decision:
		return d.onProposal(r.Task, e.Proposal, func(p *foldedProposal) error { return d.decide(p, e) })
	case Undo:
		return d.onProposal(r.Task, e.Proposal, d.undo)
	case Outcome:
		return d.onProposal(r.Task, e.Proposal, func(p *foldedProposal) error { return d.finish(p, e) })
	case CheckResult:
		return d.onProposal(r.Task, e.Proposal, func(p *foldedProposal) error { return d.check(p, e) })
	case Revoked:
		return d.onProposal(r.Task, e.Proposal, d.revoke)
	case Tightened:
		return d.onTask(r.Task, d.tighten)
	case Alert:
		return d.onTask(r.Task, d.alert)
	case Counted:
		return d.onTask(r.Task, d.count)
	case Trusted:
		d.put(digestKey(trustRows, Sum([]byte(e.Project))), r.Seq)
		return d.lasting(r.Task, d.knownOrNone)
	case Pinned:
		d.put(pinKey(e.Project, e.Server), r.Seq)
		return d.lasting(r.Task, d.known)
	case Withheld:
		return d.withheld(r.Task)
	case Pruned:
		return d.prune(r.Task, e)
	case Notice, Aside, Judged, Connections: // a cache may be filled for no one task
		return d.knownOrNone(r.Task)
	default:
		return d.known(r.Task)
	}
}

func (d *draft) known(id TaskID) error {
	if d.find(key(taskRows, uint64(id))) == nil {
		return refusef("there is no task %q", id)
	}
	return nil
}

func (d *draft) knownOrNone(id TaskID) error {
	if id == 0 {
		return nil
	}
	return d.known(id)
}
