package words

import (
	"fmt"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

// Outlook foretells an approval, worst news first. It is empty when the change
// would simply apply.
func Outlook(o runner.Outlook) []string {
	var lines []string
	if o.Invalid != "" {
		lines = append(lines, "cannot be approved as chosen: "+line(o.Invalid))
	}
	if o.Moved != "" {
		lines = append(lines, "the project has moved: "+line(o.Moved))
	}
	for _, clash := range o.Conflicts {
		place := path(clash.Path)
		if clash.Line > 0 {
			place += fmt.Sprintf(":%d", clash.Line)
		}
		lines = append(lines, fmt.Sprintf("will conflict at %s: %s", place, line(clash.Why)))
	}
	if len(o.Merges) > 0 {
		lines = append(lines, "will merge with later edits of "+list(o.Merges, 0, path))
	}
	for _, n := range o.Neighbours {
		lines = append(lines, fmt.Sprintf("%s of %s touches the same lines of %s", n.Proposal, n.Task, path(n.Path)))
	}
	for _, check := range o.Checks {
		switch {
		case check.Running:
			lines = append(lines, "check "+line(check.Name)+" is running")
		case check.Result == nil:
			lines = append(lines, "check "+line(check.Name)+" has not run")
		case check.Stale:
			lines = append(lines, Check(*check.Result)+" (stale: the selection or the project has changed since)")
		default:
			lines = append(lines, Check(*check.Result))
		}
	}
	return lines
}

// Check says how one of the policy's checks went.
func Check(c store.CheckResult) string {
	name, took := "check "+line(c.Name), c.Took.Round(10*time.Millisecond)
	switch {
	case c.Error != "":
		return name + " failed: " + line(c.Error)
	case c.ExitCode != 0:
		return fmt.Sprintf("%s failed with exit code %d in %s", name, c.ExitCode, took)
	}
	return fmt.Sprintf("%s passed in %s", name, took)
}
