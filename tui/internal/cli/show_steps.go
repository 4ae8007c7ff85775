package cli

import (
	"fmt"
	"slices"

	"agentgate/runner"
	"agentgate/store"
)

// nextSteps returns the commands that fit a proposal now, each with its effect.
func nextSteps(shown shownProposal) [][]string {
	var steps [][]string
	p := shown.Proposal
	add := func(fits bool, effect, format string, args ...any) {
		if fits {
			steps = append(steps, []string{"agentgate " + fmt.Sprintf(format, args...), effect})
		}
	}
	var outlook runner.Outlook
	if shown.Outlook != nil {
		outlook = *shown.Outlook
	}
	change, pending := p.Change != nil, p.State == store.Pending
	conflicts, moved := len(outlook.Conflicts) > 0, outlook.Moved != ""
	ignored := change && slices.ContainsFunc(p.Omitted, func(o store.Omission) bool { return o.Why == store.OmittedIgnored })

	add(change, "read it", "diff %s", p.ID)
	add(len(outlook.Checks) > 0, "run the policy's checks on it", "check %s", p.ID)
	denied := change && slices.ContainsFunc(p.Omitted, func(o store.Omission) bool { return o.Why == store.OmittedDenied })
	add(pending && denied, "propose what was denied earlier too", "propose %s --denied", p.Task)
	add(pending && ignored, "propose an ignored path too", "propose %s --ignored PATH", p.Task)
	add(pending && change && !conflicts && !moved, "apply it; --only or --hunk takes a part", "approve %s --digest %s", p.ID, p.Digest.Short())
	add(pending && p.Tool != nil && p.Tool.Call != nil, "make the call", "approve %s --digest %s", p.ID, p.Digest.Short())
	add(pending && p.Tool != nil && p.Tool.Call == nil, "pin these tools, and offer them", "approve %s --digest %s", p.ID, p.Digest.Short())
	add(pending && p.Command != nil && p.Command.Action == nil, "run it on this machine", "approve %s --digest %s", p.ID, p.Digest.Short())
	add(pending && p.Command != nil && p.Command.Action != nil, "run it in a sandbox of its own", "approve %s --digest %s", p.ID, p.Digest.Short())
	add(pending && p.Disclosure != nil, "let it be sent", "approve %s --digest %s", p.ID, p.Digest.Short())
	add(pending && p.Network != nil, "let it through", "approve %s --digest %s", p.ID, p.Digest.Short())
	add(pending && p.Exec != nil, "let it start in the sandbox", "approve %s --digest %s", p.ID, p.Digest.Short())
	add(pending && len(p.Grants) > 0, "and remember it; also --scope project, --for 2h", "approve %s --scope task", p.ID)
	add(moved && !conflicts, "apply it here anyway", "approve %s --here", p.ID)
	add(conflicts, "merge today's project into the task's stage", "refresh %s", p.Task)
	add((conflicts || moved) && p.Origin.Commit != "", "commit it on a new branch", "approve %s --branch NAME", p.ID)
	add(pending, "say no, and why", "deny %s --reason TEXT", p.ID)
	add(change && p.State == store.Approved && (p.Decision.Landing == nil || len(p.Decision.Landing.Steps) > 0), "take it back", "undo %s", p.ID)
	return steps
}
