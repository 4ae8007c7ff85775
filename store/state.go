package store

// A State is the tasks and proposals that some records leave, in memory. It
// takes a whole journal's records or one task's. The zero value is empty.
type State struct {
	index map[string][]byte
	// records are those that the index may name, numbered from 1 as they came.
	records []Record
}

// Apply folds the next record in. If it refuses the record, with an error that
// wraps [ErrRefused], the state is unchanged.
func (s *State) Apply(r Record) error {
	r.Seq = uint64(len(s.records) + 1)
	d := newDraft(s.row)
	if err := d.fold(r); err != nil || len(d.changes) == 0 {
		return err
	}
	if s.index == nil {
		s.index = map[string][]byte{}
	}
	for k, row := range d.changes {
		if s.index[k] = row; row == nil {
			delete(s.index, k)
		}
	}
	s.records = append(s.records, r)
	return nil
}

// Task returns a task, even a removed one.
func (s *State) Task(id TaskID) (Task, bool) {
	t, err := s.folded().task(id)
	return t, err == nil
}

// Proposal returns a proposal.
func (s *State) Proposal(id ProposalID) (Proposal, bool) {
	p, err := s.folded().proposal(id)
	return p, err == nil
}

func (s *State) row(key string) []byte { return s.index[key] }

func (s *State) folded() folded {
	return folded{s.row, func(seq uint64) (Record, error) { return s.records[seq-1], nil }}
}

// folded is an index with the records that it names.
type folded struct {
	rows
	record func(seq uint64) (Record, error)
}

// eventAt returns a record that the index takes to hold an E.
func eventAt[E Event](f folded, seq uint64) (E, Record, error) {
	r, err := f.record(seq)
	e, ok := r.Event.(E)
	if err == nil && !ok {
		err = &DamageError{Seq: seq, Cause: "it is not what the index says"}
	}
	return e, r, err
}

func (f folded) task(id TaskID) (Task, error) {
	var row taskRow
	if found, err := f.read(key(taskRows, uint64(id)), &row); err != nil {
		return Task{}, err
	} else if !found {
		return Task{}, f.absent("task", id, key(prunedTasks, uint64(id)))
	}
	created, r, err := eventAt[Created](f, row.Created)
	if err != nil {
		return Task{}, err
	}
	t := Task{
		ID: id, State: Running, Setup: created.Setup, Created: r.Time,
		Paused: row.Paused, Removed: row.Removed, Pending: row.Pending, WaitsFor: row.WaitsFor,
	}
	if t.Tokens, err = f.spending(t); err != nil {
		return Task{}, err
	}
	if len(row.WaitsFor) > 0 {
		t.State = Waiting
	}
	if row.Tightened != 0 {
		tightened, _, err := eventAt[Tightened](f, row.Tightened)
		if err != nil {
			return Task{}, err
		}
		t.Policy = tightened.Policy
	}
	for _, seq := range row.Alerts {
		alert, _, err := eventAt[Alert](f, seq)
		if err != nil {
			return Task{}, err
		}
		t.Alerts = append(t.Alerts, alert)
	}
	if !row.live() {
		ended, r, err := eventAt[Ended](f, row.Ended)
		if err != nil {
			return Task{}, err
		}
		t.State, t.ExitCode, t.Cause, t.Ended = ended.State, &ended.ExitCode, ended.Cause, r.Time
	}
	return t, nil
}

func (f folded) proposal(id ProposalID) (Proposal, error) {
	var row proposalRow
	if found, err := f.read(key(proposalRows, uint64(id)), &row); err != nil {
		return Proposal{}, err
	} else if !found {
		return Proposal{}, f.absent("proposal", id, key(prunedProposals, uint64(id)))
	}
	proposed, r, err := eventAt[Proposed](f, row.Proposed)
	if err != nil {
		return Proposal{}, err
	}
	p := Proposal{
		ID: id, Task: row.Task, State: row.State, Digest: proposed.Digest, Rule: proposed.Rule,
		Blocking: row.Awaited && row.State == Pending, Created: r.Time, Request: proposed.Request,
	}
	if row.Decision != 0 {
		decision, r, err := eventAt[Decision](f, row.Decision)
		if err != nil {
			return Proposal{}, err
		}
		p.Decision, p.DecidedBy, p.DecidedAt = &decision, r.Actor, r.Time
	}
	if row.Outcome != 0 {
		outcome, _, err := eventAt[Outcome](f, row.Outcome)
		if err != nil {
			return Proposal{}, err
		}
		p.Outcome = &outcome
	}
	for _, check := range row.Checks {
		result, _, err := eventAt[CheckResult](f, check.Result)
		if err != nil {
			return Proposal{}, err
		}
		p.Checks = append(p.Checks, result)
	}
	return p, nil
}
