package tasks

import (
	"fmt"
	"slices"

	"agentgate/store"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// about lists what a task is, what it uses and what it may do.
func (m *Model) about(task store.Task, width int) []string {
	facts := screen.Facts{Theme: m.s.Theme, Width: width}
	// Until the pane has the keys, what may be long gets one line.
	brief := func(text string) string {
		if m.focus == aboutPane {
			return text
		}
		return theme.Cut(text, width-screen.LabelWidth-3)
	}

	if task.Cause != "" {
		facts.Add("Ended", screen.Line(task.Cause))
	}
	for _, alert := range slices.Backward(task.Alerts) {
		for i, line := range theme.Wrap(words.Alert(alert), width-screen.LabelWidth-1) {
			facts.Lines = append(facts.Lines, m.s.Theme.Bad.Render(theme.Fit([]string{" ! Alert", ""}[min(i, 1)], screen.LabelWidth)+line))
		}
		if m.focus != aboutPane { // the meters stay in view
			if n := len(alert.Evidence); n > 0 {
				facts.Add("", brief("- "+screen.Line(alert.Evidence[0])+[]string{"", " …"}[min(n-1, 1)]))
			}
			break
		}
		for _, evidence := range alert.Evidence {
			facts.Add("", "- "+screen.Line(evidence))
		}
	}
	facts.Add("Command", brief(screen.Command(task.Command)))
	if task.Parent != 0 {
		facts.Add("Parent", task.Parent.String())
	}
	facts.Add("Folder", brief(screen.Dotted(safe.Path(string(task.Dir)), screen.Line(task.Origin.Branch))))
	m.calls(&facts, task, brief)
	m.tokens(&facts, task.Tokens)
	if task.State.Live() {
		facts.Lines = append(facts.Lines, m.meters(task, width)...)
	}
	facts.Add("Limits", m.limits(task))
	facts.Add("Policy", screen.Dotted(screen.Line(task.Policy.Source), words.Narrowing(task.Policy)))
	if task.Image != "" {
		facts.Add("Image", screen.Line(task.Image))
	}
	label := "Rules"
	for _, rule := range task.Policy.Summary {
		facts.Add(label, screen.Line(rule))
		label = ""
	}
	return facts.Lines
}

// limits names the limits that no meter shows.
func (m *Model) limits(task store.Task) string {
	l := task.Limits
	processes, time := fmt.Sprintf("%d processes", l.Processes), words.Age(l.Time)
	if usage := m.s.Board.Usage(task.ID); len(usage) > 0 {
		now := usage[len(usage)-1]
		processes, time = fmt.Sprintf("%d of %s", now.Processes, processes), words.Age(now.Time)+" of "+time
	}
	if l.Processes == 0 {
		processes = ""
	}
	if l.Time == 0 {
		time = "no time limit"
	}
	if task.State.Live() {
		return screen.Dotted(processes, time)
	}
	return screen.Dotted(cores(l.CPUs)+" CPUs", size(float64(l.Memory))+" memory", size(float64(l.Disk))+" disk", processes, time)
}
