package habits

import (
	"path"
	"slices"
	"strings"
	"time"

	"agentgate/runner/internal/anomaly"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A replay tells a detector of recorded events what it was told of them live.
type replay struct {
	project  store.Text
	detector *anomaly.Detector
	started  bool
	launches int
	requests map[store.ProposalID]store.Request
}

func (r *replay) add(at time.Time, event store.Event) {
	switch e := event.(type) {
	case store.Started:
		if !r.started {
			setting := anomaly.Setting{Project: string(r.project)}
			for _, mount := range e.Mounts {
				setting.ReadOnly = append(setting.ReadOnly, string(mount))
			}
			r.detector, r.started = anomaly.New(setting), true
		}
	case store.Execs:
		FeedLaunches(r.detector, e.Execs)
		r.launches += len(e.Execs)
	case store.Connections:
		feedConnections(r.detector, e.Connections)
		r.launches += len(e.Connections)
	case store.Judged:
		if e.Verdict == store.Deny && e.Kind != store.KindChange {
			r.detector.Denied(at, e.Subject)
		}
	case store.Proposed:
		r.requests[e.Proposal] = e.Request
	case store.Decision:
		request := r.requests[e.Proposal]
		delete(r.requests, e.Proposal)
		if e.State == store.Denied && request.Kind != store.KindChange {
			r.detector.Denied(at, nil)
		} else if e.State == store.Approved {
			r.detector.Approved(approvedDeletions(request.Change, e.Selection))
		}
	}
}

func approvedDeletions(c *store.Change, selection store.Selection) int {
	picked := map[string]bool{}
	for _, pick := range selection {
		picked[string(pick.Path)] = true
	}
	return len(slices.DeleteFunc(DeletedBy(c), func(path string) bool { return len(selection) > 0 && !picked[path] }))
}

// FeedLaunches tells a detector of the programs that a task chose to start.
func FeedLaunches(d *anomaly.Detector, batch []store.Launch) {
	for _, l := range batch {
		if strings.HasPrefix(string(l.Program), wire.ProgramDir+"/") && path.Base(string(l.Program)) != "agentgate" {
			continue // the guest's own loader
		}
		if l.ByAgent {
			continue // it repeats these with every tool call
		}
		d.Launched(anomaly.Launch{Time: l.Time, Program: string(l.Program), Dir: string(l.Dir), Args: l.Args})
	}
}

// feedConnections tells a detector of recorded connections, as the gateway did live.
func feedConnections(d *anomaly.Detector, batch []store.Connection) {
	for _, c := range batch {
		if c.Rule != "" && !c.Open {
			d.Reached(string(c.Host))
			d.Sent(string(c.Host), c.Sent)
		}
	}
}

// DeletedBy returns the paths that a change deletes. It may be nil.
func DeletedBy(c *store.Change) (paths []string) {
	if c == nil {
		return nil
	}
	for _, file := range c.Files {
		if file.Status == store.Deleted {
			paths = append(paths, string(file.Path))
		}
	}
	return paths
}
