// Package habits learns from the journal what is usual in a project. It replays
// past tasks through an anomaly detector, as that saw them live.
package habits

import (
	"context"
	"errors"
	"slices"
	"sync"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/anomaly"
	"agentgate/store"
)

// A Memory holds what the journal says of each project's recent tasks. Its
// zero value is ready.
type Memory struct {
	mu        sync.Mutex
	byProject map[store.Text]map[lessonKey]anomaly.Conduct
}

// A lessonKey changes whenever a task's records may teach something else.
type lessonKey struct {
	task    store.TaskID
	ended   int64
	pending int
}

// Usual learns from the tasks that came before one in its project. It reads
// the records of each only once.
func (h *Memory) Usual(journal store.Reader, project store.Text, before store.TaskID) (anomaly.Usual, error) {
	ctx := context.Background()
	tasks, err := teachers(ctx, journal, project, before)
	if err != nil {
		return anomaly.Usual{}, err
	}
	h.mu.Lock()
	known := h.byProject[project]
	h.mu.Unlock()
	lessons := map[lessonKey]anomaly.Conduct{}
	var past []anomaly.Conduct
	for _, task := range tasks {
		key := lessonKey{task.ID, task.Ended.UnixNano(), len(task.Pending)}
		conduct, ok := known[key]
		if !ok {
			if conduct, err = conductOf(ctx, journal, task); err != nil {
				return anomaly.Usual{}, err
			}
		}
		lessons[key], past = conduct, append(past, conduct)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byProject == nil {
		h.byProject = map[store.Text]map[lessonKey]anomaly.Conduct{}
	}
	h.byProject[project] = lessons
	return anomaly.Learn(past), nil
}

// teachers goes by id, since a listing would leave out removed tasks.
func teachers(ctx context.Context, journal store.Reader, project store.Text, before store.TaskID) (tasks []store.Task, err error) {
	const farthest = 2000
	for id := before - 1; id > 0 && before-id <= farthest && len(tasks) < anomaly.Recent; id-- {
		task, err := journal.Task(ctx, id.String())
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		} else if err == nil && task.Project == project && teaches(task) {
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
}

// teaches reports whether what a task did counts as usual. After an alert it
// does only if the task was let run to its own end, untightened.
func teaches(t store.Task) bool {
	if t.State.Live() {
		return false
	}
	heldBack := slices.ContainsFunc(t.Alerts, func(a store.Alert) bool {
		return a.Response == string(policy.Tighten) || a.Response == string(policy.Stop)
	})
	return len(t.Alerts) == 0 || !heldBack && t.State != store.Stopped && t.Cause == ""
}

// conductOf replays a task's records through a detector, as far as a bound on the work allows.
func conductOf(ctx context.Context, journal store.Reader, task store.Task) (anomaly.Conduct, error) {
	const mostLaunches, mostRecords = 20_000, 5_000
	r := replay{project: task.Project, detector: anomaly.New(anomaly.Setting{}), requests: map[store.ProposalID]store.Request{}}
	q := store.RecordQuery{Task: task.ID, NoOutput: true}
	for records := 0; records < mostRecords; {
		q.NoExecs = r.launches >= mostLaunches
		page, err := journal.Records(ctx, q)
		if err != nil {
			return anomaly.Conduct{}, err
		} else if len(page) == 0 {
			break
		}
		for _, record := range page {
			r.add(record.Time, record.Event)
		}
		q.After, records = page[len(page)-1].Seq, records+len(page)
	}
	return r.detector.Conduct(), nil
}
