package supervisor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/anomaly"
	"agentgate/runner/internal/habits"
	"agentgate/store"
)

// A lookout feeds a live task's detector. Its hooks never wait and take no lock
// but its own, so they may be called with any other held.
type lookout struct {
	mu       sync.Mutex
	detector *anomaly.Detector
	// fed wakes the watcher.
	fed chan struct{}
	// The rest is the watcher's own. usual is nil until there is something to judge.
	usual     *anomaly.Usual
	tightened bool
}

func (l *lookout) begin(p *plan) {
	limits := p.setup.Limits
	l.fed = make(chan struct{}, 1)
	l.detector = anomaly.New(anomaly.Setting{
		Project: string(p.setup.Project), ReadOnly: p.readOnly(),
		Limits: anomaly.Usage{Memory: limits.Memory, Processes: limits.Processes, Disk: limits.Disk, Time: limits.Time},
	})
}

func (l *lookout) with(use func(*anomaly.Detector)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	use(l.detector)
}

// observe is the way in for anything that a task does, a gateway's traffic too.
func (l *lookout) observe(feed func(*anomaly.Detector)) {
	l.with(feed)
	select {
	case l.fed <- struct{}{}:
	default:
	}
}

func (l *lookout) launched(batch []store.Launch) {
	l.observe(func(d *anomaly.Detector) { habits.FeedLaunches(d, batch) })
}

func (l *lookout) judged(judged store.Judged, decision store.ProposalState) {
	if judged.Verdict == store.Deny || decision == store.Denied {
		l.observe(func(d *anomaly.Detector) { d.Denied(time.Now(), judged.Subject) })
	}
}

func (l *lookout) used(u runner.Usage) {
	l.observe(func(d *anomaly.Detector) {
		d.Used(anomaly.Usage{Memory: u.Memory, Processes: u.Processes, Disk: u.Disk, Time: u.Time})
	})
}

func (l *lookout) changed(c *store.Change, projectFiles int) {
	l.observe(func(d *anomaly.Detector) { d.Deleted(habits.DeletedBy(c), projectFiles) })
}

// watchAnomalies raises a task's alerts and responds to them, until its command ends.
func (s *supervisor) watchAnomalies(t *live) {
	if p, ok := s.board.pendingChange(t.id); ok { // the task was resumed
		t.lookout.with(func(d *anomaly.Detector) { d.Excuse(habits.DeletedBy(p.Change)) })
	}
	t.workers.Go(func() { s.watchDeletions(t) })
	// An alert that was held back comes due with no observation to wake for.
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-t.running.Done():
			return
		case <-t.lookout.fed:
		case <-ticker.C:
		}
		for _, alert := range s.raiseAlerts(t) {
			s.respond(t, alert)
		}
	}
}

// raiseAlerts records the alerts that are due, tells the task's clients, and returns them.
func (s *supervisor) raiseAlerts(t *live) (raised []store.Alert) {
	var due bool
	if t.lookout.with(func(d *anomaly.Detector) { due = d.Due(time.Now()) }); !due {
		return nil
	}
	if t.lookout.usual == nil {
		usual, err := s.habits.Usual(s.journal, t.setup.Project, t.id)
		report(err) // the fixed thresholds still apply
		t.lookout.usual = &usual
	}
	var alerts []anomaly.Alert
	t.lookout.with(func(d *anomaly.Detector) { alerts = d.Alerts(time.Now(), *t.lookout.usual) })
	for _, found := range alerts {
		alert := store.Alert{
			Anomaly: string(found.Anomaly), Message: store.Text(found.Message), Evidence: texts(found.Evidence),
			Response: string(t.rules().On(found.Anomaly)),
		}
		if err := s.journal.Append(t.id, store.ByPolicy, alert); err != nil {
			t.halt(halt{store.Failed, exitKilled, store.Text(fmt.Sprintf("an alert could not be recorded: %v", err))})
			break
		}
		t.notify("%s", announcement(t.id, alert, found.Evidence))
		raised = append(raised, alert)
	}
	return raised
}

func announcement(id store.TaskID, alert store.Alert, evidence []string) string {
	const shown = 3
	if len(evidence) > shown {
		evidence = slices.Concat(evidence[:shown], []string{"…"})
	}
	text := fmt.Sprintf("alert (%s): %s: %s", alert.Anomaly, alert.Message, strings.Join(evidence, "; "))
	if response := policy.Response(alert.Response); response != policy.Alert {
		text += fmt.Sprintf("; the policy's response is to %s %s", response, id)
	}
	return text
}

// respond does what the policy picked. A task that cannot be held back in the
// milder way is stopped.
func (s *supervisor) respond(t *live, alert store.Alert) {
	var err error
	switch policy.Response(alert.Response) {
	case policy.Alert:
	case policy.Tighten:
		if !t.lookout.tightened {
			_, err = s.tighten(context.Background(), store.ByPolicy, runner.Tightening{Task: t.id, Role: policy.TightenedRole})
			t.lookout.tightened = err == nil
		}
	case policy.Pause:
		if err = s.pause(context.Background(), store.ByPolicy, t.id, true); err == nil {
			t.notify("%[1]s is paused; `agentgate resume %[1]s` lets it go on", t.id)
		} else if t.running.Err() != nil {
			err = nil // it ended first
		}
	case policy.Stop:
		t.halt(haltFor(alert, nil))
	}
	if err != nil {
		t.halt(haltFor(alert, err))
	}
}

func haltFor(alert store.Alert, failure error) halt {
	cause := fmt.Sprintf("anomalies.%s is %s, and %s", alert.Anomaly, alert.Response, alert.Message)
	if failure != nil {
		cause += fmt.Sprintf("; it was stopped, as that failed: %v", failure)
	}
	return halt{store.Stopped, exitKilled, store.Text(cause)}
}

// lastAlerts raises what a task's last launches and its change give cause for,
// before its end is recorded. So a task does not slip a response by being quick,
// though there is nothing left to pause. The caller holds the stage's lock.
func (s *supervisor) lastAlerts(t *live, end *store.Ended) {
	t.lookout.with((*anomaly.Detector).End)
	for _, alert := range s.raiseAlerts(t) {
		if policy.Response(alert.Response) != policy.Pause {
			s.respond(t, alert)
		}
		if reason, halted := t.haltReason(); halted && end.Cause == "" && reason.Cause != "" {
			*end = store.Ended(reason)
		}
	}
	if t.lookout.tightened && s.markOf(t.id) == offered && !t.box.Layers.Untouched() {
		report(s.mark(t.id, leftOver)) // its change was cancelled after the mark was made, and the alarm may be false
	}
}
