package supervisor

import (
	"agentgate/runner"
	"agentgate/store"
)

type lookout struct{}

func (l *lookout) launched([]store.Launch)                  {}
func (l *lookout) judged(store.Judged, store.ProposalState) {}
func (l *lookout) used(runner.Usage)                        {}
func (l *lookout) changed(*store.Change, int)                    {}
func (s *supervisor) watchAnomalies(*live)                  {}

type habits struct{}

func (l *lookout) begin(*plan)                       {}
func (s *supervisor) lastAlerts(*live, *store.Ended) {}
