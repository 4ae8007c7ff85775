package change

import "agentgate/runner"

// checkLimits refuses work that is too much for one proposal.
func (w Work) checkLimits(tracks []*track) error {
	const hint = "the work is still staged; resume the task to remove some of it, or raise %s in the policy for a new task"
	limits := w.Policy.Limits()
	var files, empty int64
	room, over := limits.ProposalBytes, false
	for _, t := range tracks {
		switch {
		case t.proposesFile():
			files++
			over = over || t.staged.entry.Size > room
			room -= t.staged.entry.Size
		case t.proposes() && t.staged.exists():
			empty++
		}
	}
	switch {
	case files+empty > limits.ProposalFiles:
		return runner.Failed.Errorf("the task changed %d paths, and limits.proposal_files allows %d in a proposal", files+empty, limits.ProposalFiles).
			WithHint(hint, "limits.proposal_files")
	case over:
		return runner.Failed.Errorf("the task's changed files hold more than the %d bytes that limits.proposal_bytes allows in a proposal", limits.ProposalBytes).
			WithHint(hint, "limits.proposal_bytes")
	}
	return nil
}
