package supervisor

import (
	"agentgate/runner"
	"agentgate/store"
)

type lookout struct{}

func (l *lookout) launched([]store.Launch)                  {}
func (l *lookout) judged(store.Judged, store.ProposalState) {}
func (l *lookout) used(runner.Usage)                        {}
func (l *lookout) changed(*store.Change)                    {}
func (s *supervisor) watchAnomalies(*live)                  {}
