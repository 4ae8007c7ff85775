package review

import (
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// A command is the body of a request to run a program on the host.
type command struct{ *sheet }

func newCommand(m *Model) command {
	return command{newSheet(m, "Host command: runs as you", func() []paragraph { return describeCommand(m) })}
}

// describeCommand returns the command's page. The first paragraph is the command.
func describeCommand(m *Model) []paragraph {
	p, t := m.proposal, m.theme
	literal := !slices.ContainsFunc(p.Command.Args, hasEscapes)
	facts := words.Command(p, m.task)

	// The command comes with its scripts, whose lines are numbered.
	spelt := []paragraph{{label: facts[0].Label, text: facts[0].Text, style: &t.Strong, literal: literal}}
	for facts = facts[1:]; len(facts) > 0 && isScriptLine(facts[0].Text) && facts[0].Label != "Task says"; facts = facts[1:] {
		spelt = append(spelt, paragraph{label: facts[0].Label, text: facts[0].Text, literal: literal})
	}
	var about, arguments []paragraph
	for _, fact := range facts {
		about = append(about, paragraph{label: fact.Label, text: fact.Text})
	}
	about = append(about, paragraph{label: "Rule", text: line(p.Rule)})
	for i, arg := range p.Command.Args[min(1, len(p.Command.Args)):] {
		arguments = append(arguments, paragraph{mark: fmt.Sprint(i + 1), text: safe.Command([]string{arg}), literal: !hasEscapes(arg)})
	}
	return sections(spelt, labelled("Risks", m.risks(p.Risks)), about, labelled("Arguments", arguments))
}

func isScriptLine(text string) bool {
	var n int
	_, err := fmt.Sscanf(text[:min(len(text), 16)], "%d│", &n)
	return err == nil
}

func (c command) ways() []choice {
	m := c.m
	return []choice{
		{m.keys.Approve, func() tea.Cmd { return m.approve(runner.Approval{}, "") }},
		{m.keys.Review.Withhold, func() tea.Cmd {
			return m.approve(runner.Approval{Withhold: true}, "The command runs, and the task gets its exit code and none of its output.")
		}},
	}
}

func (c command) doubts() []paragraph {
	doubts := c.m.risks(c.m.proposal.Risks)
	if !c.page.firstSeen {
		doubts = slices.Insert(doubts, 0, c.m.warning("The end of the command has not been on screen."))
	}
	return doubts
}

func (c command) status() []paragraph {
	if !c.m.decidable() {
		return nil
	}
	var status []paragraph
	if !c.page.firstSeen && !c.page.showsFirst() {
		more := c.m.warning("The command goes on below")
		more.hint = keys.As(c.m.keys.PageDown, "read on")
		status = append(status, more)
	}
	if n := len(c.m.proposal.Risks); n > 0 {
		status = append(status, c.m.warning(words.Count(n, "risk")+": approving takes a second key"))
	}
	return status
}
