package review

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// A command is the body of a request to run a program on the host.
type command struct{ *sheet }

func newCommand(m *Model) command {
	return command{newSheet(m, "Host command: runs as you", describeCommand(m, m.proposal.Command.Args))}
}

// describeCommand returns the page of a command or an exec. The first paragraph
// is the command.
func describeCommand(m *Model, args []string) []paragraph {
	p, t := m.proposal, m.theme
	literal := !slices.ContainsFunc(args, hasEscapes)
	facts := words.Command(p, m.task)

	// The command comes with its scripts, whose lines are numbered.
	spelt := []paragraph{{label: facts[0].Label, text: facts[0].Text, style: &t.Strong, literal: literal, obvious: true}}
	for facts = facts[1:]; len(facts) > 0 && isScriptLine(facts[0]); facts = facts[1:] {
		spelt = append(spelt, paragraph{label: facts[0].Label, text: facts[0].Text, literal: literal})
	}
	var about, arguments []paragraph
	for _, fact := range facts {
		about = append(about, paragraph{label: fact.Label, text: fact.Text})
	}
	about = append(about, paragraph{label: "Rule", text: line(p.Rule)})
	parts := describeParts(m, args)
	// Without quotes, the spaces already tell the arguments apart.
	if len(parts) == 0 && safe.Command(args) != strings.Join(args, " ") {
		for i, arg := range args[min(1, len(args)):] {
			arguments = append(arguments, paragraph{mark: fmt.Sprint(i + 1), text: safe.Command([]string{arg}), literal: !hasEscapes(arg)})
		}
	}
	return sections(spelt, labelled("Risks", m.risks(p.Risks)), labelled("Parts", parts), about,
		labelled("Grant offered", grantRules(m)), labelled("Arguments", arguments))
}

// describeParts gives policy's verdict on each part, unless the only one is the command.
func describeParts(m *Model, args store.Words) (parts []paragraph) {
	all := m.proposal.Parts
	if len(all) == 1 && string(all[0].Text) == args.String() {
		return nil
	}
	for _, part := range all {
		p := paragraph{mark: "·", literal: !hasEscapes(string(part.Text))}
		if part.Decided {
			p.mark, p.style = "▸", &m.theme.Key
		} else if part.Verdict == store.Allow {
			part.Rule = "" // it did not bring the command here
		}
		p.text = words.Part(part)
		parts = append(parts, p)
	}
	return parts
}

func isScriptLine(f words.Fact) bool { return f.Label == "" || strings.HasPrefix(f.Label, "Argument") }

func (c command) ways() []choice {
	m := c.m
	return []choice{
		{m.keys.Approve, func() tea.Cmd { return m.approve(runner.Approval{}, nil) }},
		{m.keys.Review.Withhold, func() tea.Cmd {
			return m.approve(runner.Approval{Withhold: true}, plain("The command runs, and the task gets its exit code and none of its output."))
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
	m := c.m
	if m.proposal.State != store.Pending {
		return nil
	}
	var status []paragraph
	if !c.page.firstSeen && !c.page.showsFirst() {
		status = append(status, hinted(m.warning("The end of the command is out of sight"), keys.As(m.keys.PageDown, "read on")))
	}
	return append(status, m.risks(m.proposal.Risks[:min(named, len(m.proposal.Risks))])...)
}
