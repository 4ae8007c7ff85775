package store

import "slices"

type foldedTask struct {
	id TaskID
	taskRow
}

// onTask lets change edit a task's row.
func (d *draft) onTask(id TaskID, change func(*foldedTask) error) error {
	if err := d.known(id); err != nil {
		return err
	}
	t, k := foldedTask{id: id}, key(taskRows, uint64(id))
	if _, err := d.read(k, &t.taskRow); err != nil {
		return err
	}
	if err := change(&t); err != nil {
		return err
	}
	d.put(k, t.taskRow)
	return nil
}

func (d *draft) create(id TaskID, e Created) error {
	if id == 0 {
		return refusef("a new task needs an id")
	}
	if d.known(id) == nil || d.find(key(prunedTasks, uint64(id))) != nil {
		return refusef("%s exists already", id)
	}
	row := taskRow{Created: d.seq}
	if e.Name != "" {
		if new(TaskID).UnmarshalText([]byte(e.Name)) == nil {
			return refusef("the name %q reads as a task's id", e.Name)
		}
		row.Name = Sum([]byte(e.Name))
		var holder TaskID
		if taken, err := d.read(digestKey(namedTasks, row.Name), &holder); err != nil {
			return err
		} else if taken {
			return refusef("%s has the name %q", holder, e.Name)
		}
		d.put(digestKey(namedTasks, row.Name), id)
	}
	d.put(key(taskRows, uint64(id)), row)
	d.mark(key(keptTasks, uint64(id)))
	d.mark(key(liveTasks, uint64(id)))
	return nil
}

func (d *draft) start(t *foldedTask) error {
	if t.Removed {
		return refusef("%s is removed", t.id)
	}
	if !t.live() {
		t.Ended, t.Resumed = 0, d.seq
		d.mark(key(liveTasks, uint64(t.id)))
	}
	return nil
}

func (t *foldedTask) pause(e Paused) error {
	if !t.live() {
		return refusef("%s has ended", t.id)
	}
	t.Paused = e.Paused
	return nil
}

func (d *draft) end(t *foldedTask, e Ended) error {
	if !t.live() {
		return refusef("%s has ended already", t.id)
	}
	if !slices.Contains([]TaskState{Done, Failed, Stopped, Interrupted}, e.State) {
		return refusef("a task cannot end as %q", e.State)
	}
	for _, id := range t.WaitsFor {
		var p proposalRow
		k := key(proposalRows, uint64(id))
		if _, err := d.read(k, &p); err != nil {
			return err
		}
		p.Awaited = false
		d.put(k, p)
	}
	t.Ended, t.Paused, t.WaitsFor = d.seq, false, nil
	d.drop(key(liveTasks, uint64(t.id)))
	return nil
}

func (d *draft) remove(t *foldedTask) error {
	if t.live() {
		return refusef("%s has not ended", t.id)
	}
	if t.Removed {
		return refusef("%s is removed already", t.id)
	}
	t.Removed = true
	d.drop(key(keptTasks, uint64(t.id)))
	if !t.Name.IsZero() {
		d.drop(digestKey(namedTasks, t.Name))
	}
	return nil
}

func (d *draft) tighten(t *foldedTask) error {
	t.Tightened = d.seq
	return nil
}

func (d *draft) alert(t *foldedTask) error {
	const kept = 8
	t.Alerts = append(t.Alerts[max(0, len(t.Alerts)+1-kept):], d.seq)
	return nil
}
