package words

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// A Fact is one labelled line. An empty label continues the fact before it.
type Fact struct{ Label, Text string }

// Command returns the preview of a host command or an exec: what runs, where,
// and what it can reach. Risks, parts and grants are not among the facts.
func Command(p store.Proposal, t store.Task) []Fact {
	switch {
	case p.Disclosure != nil:
		return Disclosure(p.Disclosure)
	case p.Command != nil && p.Command.Action != nil:
		return append(asked(p.Command.Args, p.Reason), asAction(p.Command, t)...)
	case p.Command != nil:
		return append(asked(p.Command.Args, p.Reason), onHost(p.Command, t)...)
	case p.Child != nil:
		return append(asked(p.Child.Args, p.Reason), child(p.Child, t)...)
	case p.Message != nil:
		text, about := Message(p.Message, t)
		return append(text, about...)
	case p.Network != nil:
		return append(network(p.Network, t), says(p.Reason)...)
	case p.Exec != nil:
		return append(asked(p.Exec.Args, p.Reason), inSandbox(p.Exec, t)...)
	}
	return nil
}

// Part returns the verdict on one part of a command, with the rule that gave it.
func Part(p store.Part) string {
	text := safe.Line(string(p.Verdict)) + ": " + line(p.Text)
	if p.Rule != "" {
		text += " (" + line(p.Rule) + ")"
	}
	return text
}

// Launch says which program a task started, and by which rule.
func Launch(l store.Launch) string {
	text := safe.Command(append([]string{string(l.Program)}, l.Args[min(1, len(l.Args)):]...))
	if len(l.Args) > 0 && filepath.Base(l.Args[0]) != filepath.Base(string(l.Program)) {
		text += ", under the name " + safe.Path(l.Args[0])
	}
	if l.Rule != "" {
		text += " (" + line(l.Rule) + ")"
	}
	return text
}

// Grant says which rules an approval remembers, for what and until when.
func Grant(g store.Grant) string {
	rules := make([]string, len(g.Rules))
	for i, rule := range g.Rules {
		rules[i] = "`" + line(rule) + "`"
	}
	text := fmt.Sprintf("%s for the %s", strings.Join(rules, ", "), safe.Line(string(g.Scope)))
	if !g.Expires.IsZero() {
		text += " until " + g.Expires.Local().Format(time.DateTime)
	}
	return text
}

func asked(args []string, reason store.Text) []Fact {
	return slices.Concat([]Fact{{"Command", safe.Command(args)}}, scripts(args), says(reason))
}

func says(reason store.Text) []Fact {
	if reason == "" {
		return nil
	}
	return []Fact{{"Task says", line(reason)}}
}

func inSandbox(e *store.Exec, t store.Task) []Fact {
	facts := []Fact{{"Program", path(e.Program)}}
	if e.Dir != "" {
		facts = append(facts, Fact{"Folder", path(e.Dir)})
	}
	return append(facts,
		Fact{"Runs", "inside the sandbox of " + safe.Line(t.Label()) + ", where it is held until you decide"},
		Fact{"Can reach", "what the task can already; its writes go to the stage"},
		Fact{"Approval", "guides and records: a task can run the same code by another name, and the sandbox is what contains it"},
	)
}

func onHost(c *store.Command, t store.Task) []Fact {
	facts := []Fact{
		{"Program", fmt.Sprintf("%s (sha256 %s)", path(c.Program), c.ProgramDigest.Short())},
		{"Folder", path(c.Dir)},
		{"Runs", "on this machine, as you, in the real project: outside the sandbox, with no shell added"},
		{"Can reach", "all that you can: your files, the network, your credentials, and the environment that started " + safe.Line(t.Label())},
		{"Approval", "covers the arguments and the program, not the files that it reads"},
		{"Output", "goes to the task with known secrets masked, unless you withhold it"},
	}
	if len(c.Unseen) > 0 {
		// The request has already cut this list to a length that can be read.
		names := make([]string, len(c.Unseen))
		for i, unseen := range c.Unseen {
			names[i] = path(unseen)
		}
		text := "the task's staged work on " + strings.Join(names, ", ")
		if c.UnseenMore > 0 {
			text += fmt.Sprintf(" and %d more", c.UnseenMore)
		}
		facts = append(facts, Fact{"Will not see", text + ", unless that is applied first"})
	}
	return facts
}

// scripts sets out again the arguments that have several lines. Blank lines,
// which could push the rest out of sight, show as gaps in the numbers.
func scripts(args []string) []Fact {
	var facts []Fact
	for i, arg := range args {
		if !strings.Contains(strings.TrimSuffix(arg, "\n"), "\n") {
			continue
		}
		label := fmt.Sprintf("Argument %d", i)
		for n, text := range strings.Split(arg, "\n") {
			if strings.Trim(text, " \t") != "" {
				facts = append(facts, Fact{label, fmt.Sprintf("%2d│ %s", n+1, safe.Line(text))})
				label = ""
			}
		}
	}
	return facts
}

func line(t store.Text) string { return safe.Line(string(t)) }
func path(t store.Text) string { return safe.Path(string(t)) }
