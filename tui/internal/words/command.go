package words

import (
	"fmt"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// A Fact is one labelled line. An empty label continues the fact before it.
type Fact struct{ Label, Text string }

// Command returns the preview of a host command: what runs, where, and what it
// can reach. Risks are not among the facts.
func Command(p store.Proposal, t store.Task) []Fact {
	c := p.Command
	if c == nil {
		return nil
	}
	facts := append([]Fact{{"Command", safe.Command(c.Args)}}, scripts(c.Args)...)
	if p.Reason != "" {
		facts = append(facts, Fact{"Task says", line(p.Reason)})
	}
	facts = append(facts,
		Fact{"Program", fmt.Sprintf("%s (sha256 %s)", path(c.Program), c.ProgramDigest.Short())},
		Fact{"Folder", path(c.Dir)},
		Fact{"Runs", "on this machine, as you, in the real project: outside the sandbox, with no shell added"},
		Fact{"Can reach", "all that you can: your files, the network, your credentials, and the environment that started " + safe.Line(t.Label())},
		Fact{"Approval", "covers the arguments and the program, not the files that it reads"},
		Fact{"Output", "goes to the task with known secrets masked, unless you withhold it"},
	)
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
		facts = append(facts, Fact{"Will not see", text})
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
