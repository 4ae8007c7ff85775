package store

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func stateAfter(t *testing.T, events ...Event) *State {
	t.Helper()
	s := new(State)
	for _, e := range append([]Event{named("one")}, events...) {
		check(t, s.Apply(Record{Task: 1, Event: e}))
	}
	return s
}

func TestFold(t *testing.T) {
	change, command := changeOf(1, 1), commandOf(1, 1)
	awaited, yes, ended := Awaited{1, true}, decision(change, Approved), Ended{State: Stopped}
	done, failed := Outcome{Proposal: 1}, Outcome{Proposal: 1, Error: "disk full"}
	for name, c := range map[string]struct {
		events   []Event
		task     TaskState
		proposal ProposalState
	}{
		"a change blocks nothing":          {[]Event{change}, Running, Pending},
		"a command blocks":                 {[]Event{command}, Waiting, Pending},
		"a change is awaited":              {[]Event{change, awaited}, Waiting, Pending},
		"the waiter leaves":                {[]Event{change, awaited, Awaited{1, false}}, Running, Pending},
		"a decision ends the wait":         {[]Event{command, decision(command, Expired)}, Running, Expired},
		"the end frees the task":           {[]Event{command, Paused{true}, ended}, Stopped, Pending},
		"an ended task is never blocked":   {[]Event{ended, command, Started{}}, Running, Pending},
		"a resumed task waits for nothing": {[]Event{command, ended, Started{}}, Running, Pending},
		"a failed change waits again":      {[]Event{change, awaited, yes, failed}, Waiting, Pending},
		"unless its waiter left":           {[]Event{change, awaited, yes, Awaited{1, false}, failed}, Running, Pending},
		"or its sandbox did":               {[]Event{change, awaited, yes, ended, Started{}, failed}, Running, Pending},
		"and can be approved again":        {[]Event{change, yes, failed, yes, done}, Running, Approved},
		"a failed command stays approved":  {[]Event{command, decision(command, Approved), failed}, Running, Approved},
		"an undo":                          {[]Event{change, yes, done, ended, Removed{}, Undo{Proposal: 1}, done}, Stopped, Undone},
		"a failed undo":                    {[]Event{change, yes, done, Undo{Proposal: 1}, failed}, Running, Approved},
	} {
		t.Run(name, func(t *testing.T) {
			s := stateAfter(t, c.events...)
			task, _ := s.Task(1)
			p, _ := s.Proposal(1)
			equal(t, task.State, c.task)
			equal(t, p.State, c.proposal)
			equal(t, task.Paused, false)
			equal(t, task.ExitCode == nil, c.task.Live())
			equal(t, p.Blocking, c.task == Waiting)
			equal(t, p.Decision == nil, c.proposal == Pending)
			equal(t, len(task.Pending) == 1, c.proposal == Pending)
		})
	}
}

func TestFoldKeepsTheLastResultOfEachCheck(t *testing.T) {
	test, lint := CheckResult{Proposal: 1, Name: "test"}, CheckResult{Proposal: 1, Name: "lint"}
	p, _ := stateAfter(t, changeOf(1, 1), CheckResult{Proposal: 1, Name: "test", ExitCode: 1}, lint, test).Proposal(1)
	equal(t, p.Checks, []CheckResult{test, lint})
}

func TestFoldRefusesWhatCannotBe(t *testing.T) {
	change, command, ended := changeOf(1, 1), commandOf(1, 1), Ended{State: Done}
	yes, done, undo := decision(change, Approved), Outcome{Proposal: 1}, Undo{Proposal: 1}
	hollow := Proposed{Proposal: 1, Request: Request{Kind: KindChange}}
	for name, c := range map[string]struct {
		before []Event
		task   TaskID
		event  Event
	}{
		"no event":                {nil, 1, nil},
		"an unknown task":         {nil, 2, Output{}},
		"no task":                 {nil, 0, Output{}},
		"a task twice":            {nil, 1, named("")},
		"a task without an id":    {nil, 0, named("")},
		"a name in use":           {[]Event{ended}, 2, named("one")},
		"a name like an id":       {nil, 2, named("t9")},
		"a second end":            {[]Event{ended}, 1, ended},
		"an end that is none":     {nil, 1, Ended{State: Running}},
		"a pause after the end":   {[]Event{ended}, 1, Paused{true}},
		"removing a live task":    {nil, 1, Removed{}},
		"resuming a removed task": {[]Event{ended, Removed{}}, 1, Started{}},
		"a proposal twice":        {[]Event{change}, 1, change},
		"a kind without its part": {nil, 1, hollow},
		"an unknown proposal":     {nil, 1, yes},
		"a second decision":       {[]Event{change, decision(change, Denied)}, 1, yes},
		"another digest":          {[]Event{command}, 1, yes},
		"a decision that is none": {[]Event{change}, 1, decision(change, Undone)},
		"waiting on a denial":     {[]Event{change, decision(change, Denied)}, 1, Awaited{1, true}},
		"an outcome of nothing":   {[]Event{change}, 1, done},
		"a second outcome":        {[]Event{change, yes, done}, 1, done},
		"undoing what is pending": {[]Event{change}, 1, undo},
		"undoing mid-apply":       {[]Event{change, yes}, 1, undo},
		"undoing twice":           {[]Event{change, yes, done, undo, done}, 1, undo},
		"undoing a command":       {[]Event{command, decision(command, Approved), done}, 1, undo},
	} {
		if err := stateAfter(t, c.before...).Apply(Record{Task: c.task, Event: c.event}); !errors.Is(err, ErrRefused) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// drawEvent draws from so few ids that most events meet what they name.
func drawEvent(t *rapid.T) (TaskID, Event) {
	id := ProposalID(rapid.IntRange(1, 4).Draw(t, "proposal"))
	task := TaskID(id%2 + 1)
	p := changeOf(task, id)
	if id == 4 {
		p = commandOf(task, id)
	}
	flag := rapid.Bool().Draw(t, "flag")
	name := map[bool]string{true: "a"}[flag]
	return task, rapid.SampledFrom([]Event{
		named(name), p, decision(p, Approved), Outcome{Proposal: id, Error: Text(name)}, Undo{Proposal: id},
		named(""), p, decision(p, Approved), Outcome{Proposal: id}, decision(p, Denied), Awaited{id, flag},
		CheckResult{Proposal: id, Name: Text(name)}, Started{}, Paused{flag}, Ended{State: Failed, ExitCode: 3},
		Removed{}, outputOf(1), Trusted{Project: Text(name)},
	}).Draw(t, "event")
}

func TestIndexEqualsFold(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		j := must(Open(t.TempDir()))
		defer j.Close()
		j.db.NoSync = true
		tasks, proposals := map[TaskID]Task{}, map[ProposalID]Proposal{}
		j.Observe(func(d Delta) {
			for _, task := range d.Tasks {
				tasks[task.ID] = task
			}
			for _, p := range d.Proposals {
				proposals[p.ID] = p
			}
		})
		var model, replayed State
		for range 80 {
			task, e := drawEvent(rt)
			refused := model.Apply(Record{Task: task, Event: e}) != nil
			if err := j.Append(task, BySupervisor, e); (err != nil) != refused || refused && !errors.Is(err, ErrRefused) {
				rt.Fatalf("Append gave %v, and the fold refused: %t", err, refused)
			}
		}
		_, err := j.Verify(t.Context())
		check(rt, err)
		for _, r := range allRecords(t, j, RecordQuery{}) {
			check(rt, replayed.Apply(r))
		}

		kept, all := []Task{}, []Proposal{}
		for n := range 5 {
			if task, ok := replayed.Task(TaskID(n)); ok && !task.Removed {
				equal(rt, tasks[task.ID], task)
				kept = append(kept, task)
			}
			if p, ok := replayed.Proposal(ProposalID(n)); ok {
				equal(rt, proposals[p.ID], p)
				all = append(all, p)
			}
		}
		equal(rt, must(j.Tasks(t.Context())), kept)
		for _, q := range []ProposalQuery{{}, {Pending: true}, {Decided: true, Last: 1}, {Task: 1}, {Task: 2, Pending: true}, {Last: 2}} {
			want := slices.DeleteFunc(slices.Clone(all), func(p Proposal) bool {
				return q.Task != 0 && p.Task != q.Task || q.Pending && p.State != Pending || q.Decided && p.State == Pending
			})
			if q.Last > 0 {
				want = want[max(0, len(want)-q.Last):]
			}
			equal(rt, must(j.Proposals(t.Context(), q)), want)
		}
	})
}
