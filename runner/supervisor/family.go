package supervisor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"agentgate/boundary/gateway"
	"agentgate/runner"
	"agentgate/runner/internal/feed"
	"agentgate/store"
)

// A kinship is a live task's place among its ancestors and descendants. They
// find each other by id, so one that is resumed is back among the rest.
type kinship struct {
	// ancestors are nearest first, and may have ended.
	ancestors []store.TaskID
	// feeds are those of the ancestors that were live when it was admitted.
	feeds []*feed.Feed
	// running and started count descendants, with those that are being asked for.
	running, started atomic.Int64
	// pausedAlong is set while the task is paused because its parent is.
	pausedAlong atomic.Bool
	share       share
	inbox       inbox
}

// place gives a task that is being admitted its ancestors, and has its requests
// count against its parent's.
func (s *supervisor) place(t *live) error {
	for id := t.setup.Parent; id != 0; {
		task, err := s.journal.Task(s.life, id.String())
		if errors.Is(err, store.ErrNotFound) {
			return runner.Invalid.Errorf("%s is bound by the rules of %s, which the journal no longer holds", t.id, id).WithHint("start a new task")
		} else if err != nil {
			return err
		}
		t.kin.ancestors, id = append(t.kin.ancestors, id), task.Parent
	}
	for _, ancestor := range s.lineage(t)[1:] {
		t.kin.feeds = append(t.kin.feeds, ancestor.feed)
	}
	if parent := s.parent(t); parent != nil {
		t.quota.parent, t.quota.parentLimits = &parent.quota, parent.policy.Limits()
		// Rego rules on what a task did before are not shed by starting a child.
		parent.judge.mu.Lock()
		defer parent.judge.mu.Unlock()
		t.judge.history = slices.Clone(parent.judge.history)
	}
	return nil
}

// lineage returns a task and then its live ancestors, nearest first.
func (s *supervisor) lineage(t *live) []*live {
	s.mu.Lock()
	defer s.mu.Unlock()
	line := []*live{t}
	for _, id := range t.kin.ancestors {
		if ancestor := s.live[id]; ancestor != nil {
			line = append(line, ancestor)
		}
	}
	return line
}

// parent returns a task's nearest live ancestor, or nil.
func (s *supervisor) parent(t *live) *live {
	if line := s.lineage(t); len(line) > 1 {
		return line[1]
	}
	return nil
}

// parentGateway returns the gateway whose limits a task's traffic counts against
// as well. Both may be nil.
func (s *supervisor) parentGateway(t *live) *gateway.Gateway {
	if t != nil {
		if parent := s.parent(t); parent != nil {
			return parent.network.gateway
		}
	}
	return nil
}

// descendants returns the live ones.
func (s *supervisor) descendants(t *live) []*live {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(s.live)), func(other *live) bool { return !slices.Contains(other.kin.ancestors, t.id) })
}

func (s *supervisor) children(t *live) []*live {
	return slices.DeleteFunc(s.descendants(t), func(other *live) bool { return s.parent(other) != t })
}

// catchUp gives a child that has just started what its ancestors were ordered
// while it could not be reached. It comes before the child's first request.
func (s *supervisor) catchUp(t *live) {
	for _, id := range t.kin.ancestors {
		ancestor, err := s.journal.Task(s.life, id.String())
		if err != nil {
			t.halt(halt{store.Failed, exitKilled, store.Text(fmt.Sprintf("the rules of %s could not be read: %v", id, err))})
			return
		}
		for _, role := range splitNames(ancestor.Policy.Role) {
			s.tightenChild(t, store.BySupervisor, runner.Tightening{Role: role})
		}
		for _, phase := range splitNames(ancestor.Policy.Phase) {
			s.tightenChild(t, store.BySupervisor, runner.Tightening{Phase: phase})
		}
		if ancestor.Paused {
			s.pauseChild(t, store.BySupervisor, true)
		}
	}
}

// splitNames undoes [joinNames].
func splitNames(joined string) []string {
	return strings.FieldsFunc(joined, func(r rune) bool { return r == '+' })
}

// tightenChild gives a child what it lacks of a role and a phase. One that cannot
// take them is not left to run.
func (s *supervisor) tightenChild(child *live, by store.Actor, to runner.Tightening) {
	if s.liveTask(child.id) == nil {
		return
	}
	task, err := s.journal.Task(s.life, child.id.String())
	if slices.Contains(splitNames(task.Policy.Role), to.Role) {
		to.Role = ""
	}
	if slices.Contains(splitNames(task.Policy.Phase), to.Phase) {
		to.Phase = ""
	}
	if to.Task = child.id; err == nil && to.Role+to.Phase != "" {
		_, err = s.tighten(s.life, by, to)
	}
	if err != nil && child.running.Err() == nil {
		child.halt(halt{store.Stopped, exitKilled, store.Text(fmt.Sprintf("it could not be tightened with its parent: %v", err))})
	}
}

// pauseChild pauses a child with its parent, or lets it go on if that is why it
// is paused.
func (s *supervisor) pauseChild(child *live, by store.Actor, paused bool) {
	if s.liveTask(child.id) == nil {
		return
	}
	task, err := s.journal.Task(s.life, child.id.String())
	if err == nil && task.Paused != paused && (paused || child.kin.pausedAlong.Load()) {
		err = s.pause(s.life, by, child.id, paused)
		child.kin.pausedAlong.Store(paused)
	}
	if err != nil && paused && child.running.Err() == nil {
		child.halt(halt{store.Stopped, exitKilled, store.Text(fmt.Sprintf("it could not be paused with its parent: %v", err))})
	}
}

// stopChildren orders a task's descendants to stop, and returns them.
func (s *supervisor) stopChildren(t *live) []*live {
	children := s.descendants(t)
	for _, child := range children {
		cause := fmt.Sprintf("its parent %s ended", child.setup.Parent)
		if _, halted := t.haltReason(); halted {
			cause = fmt.Sprintf("its parent %s was stopped", child.setup.Parent)
		}
		s.stopChild(child, store.BySupervisor, store.Text(cause))
	}
	return children
}

func (s *supervisor) stopChild(child *live, by store.Actor, cause store.Text) {
	if s.liveTask(child.id) != nil && child.halted.Err() == nil && child.running.Err() == nil {
		report(s.journal.Append(child.id, by, store.Stopping{}))
		child.halt(halt{State: store.Stopped, Cause: cause})
	}
}

// leadFamily serves a task's part as a child and as a parent. The returned
// function is called once the task can ask for nothing more, and returns when its
// descendants have ended.
func (s *supervisor) leadFamily(t *live) (finish func()) {
	if len(t.kin.ancestors) > 0 {
		s.catchUp(t)
		t.workers.Go(func() { s.shareLimits(t) })
	}
	// The children have their time to end beside the parent's, and not after it.
	notYet := context.AfterFunc(t.halted, func() { s.stopChildren(t) })
	return func() {
		notYet()
		for _, child := range s.stopChildren(t) {
			<-child.done
		}
		if len(t.kin.ancestors) > 0 {
			s.leaveShare(t)
		}
	}
}
