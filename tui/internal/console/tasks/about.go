package tasks

import (
	"fmt"

	"agentgate/store"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

const labelWidth = 10

// about lists what a task is, what it uses and what it may do.
func (m *Model) about(task store.Task, width int) []string {
	t := m.s.Theme
	var lines []string
	fact := func(label, text string) {
		for _, line := range theme.Wrap(text, width-labelWidth-1) {
			lines = append(lines, t.Dim.Render(theme.Fit(" "+label, labelWidth))+line)
			label = ""
		}
	}

	if task.Cause != "" {
		fact("Ended", screen.Line(task.Cause))
	}
	command := screen.Command(task.Command)
	if m.focus != aboutPane {
		command = theme.Cut(command, width-labelWidth-1)
	}
	fact("Command", command)
	fact("Folder", screen.Dotted(safe.Path(string(task.Dir)), screen.Line(task.Origin.Branch)))
	if task.State.Live() {
		lines = append(lines, m.meters(task, width)...)
	}
	fact("Limits", m.limits(task))
	fact("Policy", screen.Dotted(screen.Line(task.Policy.Source), safe.Line(task.Policy.Role), safe.Line(task.Policy.Phase)))
	if task.Image != "" {
		fact("Image", screen.Line(task.Image))
	}
	label := "Rules"
	for _, rule := range task.Policy.Summary {
		fact(label, screen.Line(rule))
		label = ""
	}
	return lines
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
