package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) printTask(t store.Task) {
	state := a.ink.paint(stateStyle(t.State), stateOf(t))
	if t.ExitCode != nil {
		state += fmt.Sprintf(", exit code %d", *t.ExitCode)
	}
	if t.Removed {
		state += ", removed"
	}
	a.printf("%s  %s\n", a.ink.paint(bold, safe.Line(t.Label())), state)

	var facts []words.Fact
	add := func(label, text string) {
		if text != "" {
			facts = append(facts, words.Fact{Label: label, Text: text})
		}
	}
	add("Command", safe.Command(t.Command))
	add("Parent", t.Parent.String())
	add("Project", safe.Path(string(t.Project)))
	if t.Dir != t.Project {
		add("Folder", safe.Path(string(t.Dir)))
	}
	add("Based on", originOf(t.Origin))
	add("Started", a.moment(t.Created))
	if !t.State.Live() {
		add("Ended", a.moment(t.Ended))
	}
	add("Cause", safe.Line(string(t.Cause)))
	add("Pending", joinIDs(t.Pending))
	add("Waits for", joinIDs(t.WaitsFor))
	add("Tokens", words.Spending(t.Tokens))
	add("", words.SpentOn(t.Tokens))
	add("Image", cmp.Or(safe.Line(string(t.Image)), "this machine's toolchains, read-only"))
	add("Limits", limitsOf(t.Limits))
	add("Role", safe.Line(t.Policy.Role))
	add("Phase", safe.Line(t.Policy.Phase))
	add("Policy", safe.Path(string(t.Policy.Source)))
	facts = append(facts, labelled("", escapeEach(t.Policy.Summary)...)...)
	for _, alert := range t.Alerts {
		add("Alert", a.ink.paint(red, words.Alert(alert)))
		facts = append(facts, labelled("", escapeEach(alert.Evidence)...)...)
	}
	a.printFacts("", facts)
}

// clock gives a time in the operator's zone.
func (a *app) clock(t time.Time) string { return t.In(a.Now().Location()).Format(time.DateTime) }

func (a *app) moment(t time.Time) string {
	return fmt.Sprintf("%s (%s ago)", a.clock(t), words.Age(a.Now().Sub(t)))
}

func originOf(o store.Origin) string {
	commit := fmt.Sprintf("%.12s", safe.Line(o.Commit))
	if o.Branch == "" || commit == "" {
		return safe.Line(string(o.Branch)) + commit
	}
	return safe.Line(string(o.Branch)) + " at " + commit
}

func limitsOf(l store.Limits) string {
	var parts []string
	add := func(set bool, text string) {
		if set {
			parts = append(parts, text)
		}
	}
	add(l.CPUs > 0, fmt.Sprintf("cpus %g", l.CPUs))
	add(l.Memory > 0, "memory "+words.Size(l.Memory))
	add(l.Processes > 0, fmt.Sprintf("processes %d", l.Processes))
	add(l.Disk > 0, "disk "+words.Size(l.Disk))
	add(l.Time > 0, "time "+l.Time.String())
	return strings.Join(parts, ", ")
}
