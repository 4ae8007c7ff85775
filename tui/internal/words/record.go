package words

import (
	"fmt"
	"strings"

	"agentgate/boundary/policy"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// Record says what a record of the journal holds. Its number, time and task
// are left for the caller to set beside it.
func Record(r store.Record) string {
	switch e := r.Event.(type) {
	case store.Created:
		if e.Parent != 0 {
			return fmt.Sprintf("%s ran %s in %s as its child", e.Parent, safe.Command(e.Command), path(e.Dir))
		}
		return fmt.Sprintf("%s ran %s in %s under policy %s", Actor(r.Actor), safe.Command(e.Command), path(e.Dir), path(e.Policy.Source))
	case store.Started:
		return fmt.Sprintf("started %s in a sandbox, as user %s", safe.Command(e.Command), safe.Line(e.User))
	case store.Output:
		return output(e)
	case store.Sampled:
		return sampled(e)
	case store.Aside:
		return aside(e)
	case store.Paused:
		if e.Paused {
			return "paused by " + Actor(r.Actor)
		}
		return "resumed by " + Actor(r.Actor)
	case store.Stopping:
		return "told to stop by " + Actor(r.Actor)
	case store.Ended:
		return because(fmt.Sprintf("%s with exit code %d", safe.Line(string(e.State)), e.ExitCode), e.Cause)
	case store.Removed:
		return "removed by " + Actor(r.Actor)
	case store.Released:
		return "stage deleted"
	case store.Judged:
		return judged(e)
	case store.Proposed:
		return fmt.Sprintf("%s proposed, digest %s: %s", e.Proposal, e.Digest.Short(), line(e.Request.Title))
	case store.Awaited:
		if e.Blocking {
			return "the task waits for " + e.Proposal.String()
		}
		return "the task no longer waits for " + e.Proposal.String()
	case store.Decision:
		return Decision(e, r.Actor)
	case store.Outcome:
		return Outcome(e)
	case store.Undo:
		return fmt.Sprintf("%s undone by %s", e.Proposal, Actor(r.Actor))
	case store.Refreshed:
		if len(e.Conflicts) > 0 {
			return "stage refreshed, with conflicts in " + list(e.Conflicts, 0, path)
		}
		return "stage refreshed"
	case store.Settled:
		return "later changes to " + Count(len(e.Bases), "path") + " start from here"
	case store.CheckResult:
		return e.Proposal.String() + " " + Check(e)
	case store.Connections:
		return connections(e)
	case store.Credential:
		return credentialStep(e)
	case store.Execs:
		return execs(e)
	case store.Acted:
		return "the agent calls " + Acted(e)
	case store.Serving:
		return "tool server " + ToolServer(e.Tool)
	case store.Pinned:
		return pinned(e, r.Actor)
	case store.Called:
		return called(e)
	case store.Answered:
		return answered(e)
	case store.Spawned:
		return fmt.Sprintf("started the child %s; rule: %s", e.Child, line(e.Rule))
	case store.Sent:
		return sent(e)
	case store.Received:
		return fmt.Sprintf("took a message of %s from %s", Size(int64(len(e.Text))), e.From)
	case store.Revoked:
		return fmt.Sprintf("the grant of %s revoked by %s", e.Proposal, Actor(r.Actor))
	case store.Tightened:
		return fmt.Sprintf("tightened by %s to %s", Actor(r.Actor), Narrowing(e.Policy))
	case store.Alert:
		return Alert(e)
	case store.Counted:
		return counted(e, r.Actor)
	case store.Withheld:
		return fmt.Sprintf("(%s) %s by %s", safe.Line(string(e.Why)), safe.Line(string(r.Type)), Actor(r.Actor))
	case store.Pruned:
		return because("pruned by "+Actor(r.Actor), e.Why)
	case store.Told:
		return told(e)
	case store.Notice:
		return line(e.Text)
	case store.Trusted:
		if e.Digest.IsZero() {
			return fmt.Sprintf("%s accepted that %s has no policy", Actor(r.Actor), path(e.Project))
		}
		return fmt.Sprintf("%s trusted policy %s of %s", Actor(r.Actor), e.Digest.Short(), path(e.Project))
	}
	return safe.Line(string(r.Type))
}

// Actor names who caused a record: a login name, or "the task" and the like.
func Actor(a store.Actor) string {
	if login, ok := strings.CutPrefix(string(a), string(store.Operator(""))); ok {
		return safe.Line(login)
	}
	return "the " + safe.Line(string(a))
}

// Decision says who decided what, on which digest, and why.
func Decision(d store.Decision, by store.Actor) string {
	text := fmt.Sprintf("%s %s by %s, digest %s", d.Proposal, safe.Line(string(d.State)), Actor(by), d.Digest.Short())
	if len(d.Selection) > 0 {
		text += ", only " + Selection(d.Selection)
	}
	if d.Landing != nil && d.Landing.Commit != nil {
		text += ", as " + Commit(*d.Landing.Commit)
	}
	if d.Grant != nil {
		text += ", granting " + Grant(*d.Grant)
	}
	if d.Withhold {
		text += ", output withheld"
	}
	if len(d.Comments) > 0 {
		text += ", with " + Count(len(d.Comments), "comment")
	}
	return because(text, d.Reason)
}

// Commit names a commit and the branch that it is on.
func Commit(c store.Commit) string {
	return fmt.Sprintf("commit %.12s on %s", safe.Line(c.New), safe.Line(strings.TrimPrefix(string(c.Ref), "refs/heads/")))
}

// Outcome says what came of an approval or an undo.
func Outcome(o store.Outcome) string {
	switch {
	case o.Error != "":
		return because(o.Proposal.String()+" failed", o.Error)
	case o.ExitCode != nil:
		return fmt.Sprintf("%s ran and exited with %d", o.Proposal, *o.ExitCode)
	}
	return o.Proposal.String() + " carried out"
}

// Alert says how a task departed from the usual, and what the policy does about
// it. The evidence is left out.
func Alert(a store.Alert) string {
	text := safe.Line(a.Anomaly) + ": " + line(a.Message)
	if a.Response != "" && policy.Response(a.Response) != policy.Alert {
		text += " (the policy's response: " + safe.Line(a.Response) + ")"
	}
	return text
}

// Narrowing names a policy's role and phase, such as "role reader".
func Narrowing(p store.Policy) string {
	var parts []string
	if p.Role != "" {
		parts = append(parts, "role "+safe.Line(p.Role))
	}
	if p.Phase != "" {
		parts = append(parts, "phase "+safe.Line(p.Phase))
	}
	return strings.Join(parts, " and ")
}

func execs(e store.Execs) string {
	var programs []store.Text
	seen := map[store.Text]bool{}
	for _, launch := range e.Execs {
		if !seen[launch.Program] {
			programs, seen[launch.Program] = append(programs, launch.Program), true
		}
	}
	text := because(Count(len(e.Execs), "program")+" started", store.Text(list(programs, 0, path)))
	if e.Cut {
		text += "; limits.output in the policy was met"
	}
	return text
}

func judged(j store.Judged) string {
	subject := safe.Command(j.Subject)
	if j.Kind == store.KindNetwork {
		subject = "request " + safe.Line(strings.Join(j.Subject, " "))
	}
	if j.Kind == store.KindMessage {
		subject = safe.Line(strings.Join(j.Subject, " "))
	}
	if j.Kind == store.KindChange {
		subject = "to " + list(j.Subject, 0, safe.Path)
	}
	return fmt.Sprintf("%s on the %s %s; rule: %s", safe.Line(string(j.Verdict)), safe.Line(string(j.Kind)), subject, line(j.Rule))
}

func output(o store.Output) string {
	bytes := map[store.Stream]int64{}
	for _, chunk := range o.Chunks {
		bytes[chunk.Stream] += int64(len(chunk.Data))
	}
	var parts []string
	for _, stream := range []store.Stream{store.Stdin, store.Stdout, store.Stderr} {
		if n := bytes[stream]; n > 0 {
			parts = append(parts, fmt.Sprintf("%s of %s", Size(n), stream))
		}
	}
	if o.Cut {
		parts = append(parts, "limits.output in the policy was met")
	}
	if len(parts) == 0 {
		return "terminal resized"
	}
	return strings.Join(parts, ", ")
}

func because(text string, why store.Text) string {
	if why == "" {
		return text
	}
	return text + ": " + line(why)
}
