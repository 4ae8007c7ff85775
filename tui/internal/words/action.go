package words

import (
	"fmt"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// StagedLabel is that of the last fact of an action, which has the lines of a diff.
const StagedLabel = "Staged"

func asAction(c *store.Command, t store.Task) []Fact {
	a := c.Action
	facts := []Fact{
		{"Folder", path(c.Dir)},
		{"Runs", "as the action " + safe.Line(a.Name) + ", in a fresh sandbox with no shell added; its writes are discarded"},
	}
	facts = append(facts, each("Can reach", a.Network, "no network")...)
	facts = append(facts, each("Credentials", a.Credentials, "none")...)
	facts = append(facts,
		Fact{"Sees", fmt.Sprintf("the stage of %s as it was when it asked (sha256 %s), which the approval covers", safe.Line(t.Label()), a.Stage.Short())},
		Fact{"Output", "goes to the task with known secrets masked, unless you withhold it"},
	)
	lines := staged(a)
	facts = append(facts, Fact{StagedLabel, lines[0]})
	for _, text := range lines[1:] {
		facts = append(facts, Fact{"", text})
	}
	return facts
}

func each(label string, items []store.Text, none string) []Fact {
	if len(items) == 0 {
		return []Fact{{label, none}}
	}
	facts := make([]Fact, len(items))
	for i, item := range items {
		facts[i], label = Fact{label, line(item)}, ""
	}
	return facts
}

// staged sets a file's lines behind a bar, so that none can pass for a heading.
func staged(a *store.Action) (lines []string) {
	for _, f := range a.Staged {
		heading := safe.Line(string(f.Status)) + " " + path(f.Path)
		if f.Note != "" {
			heading += " (" + line(f.Note) + ")"
		}
		if f.Unshown {
			heading += ", not shown"
		}
		lines = append(lines, heading)
		for _, text := range f.Lines {
			lines = append(lines, "│"+safe.Line(strings.ReplaceAll(string(text), "\t", "    ")))
		}
	}
	if a.StagedMore > 0 {
		lines = append(lines, "and "+Count(a.StagedMore, "more path")+", not shown")
	}
	if a.History {
		lines = append(lines, "git's commits, refs or index")
	}
	if len(lines) == 0 {
		return []string{"nothing: the stage is the task's snapshot of the project"}
	}
	return lines
}
