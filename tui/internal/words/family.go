package words

import (
	"fmt"
	"slices"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func child(c *store.Child, t store.Task) []Fact {
	parent := safe.Line(t.Label())
	holds := "what " + parent + " holds, without host commands or its grants"
	if narrowing := Narrowing(store.Policy{Role: c.Role, Phase: c.Phase}); narrowing != "" {
		holds += ", narrowed by " + narrowing
	}
	if c.Agent != "" {
		holds += "; as the agent " + safe.Line(c.Agent) + ", it uses the same model and key"
	}
	sees := "a copy of the stage of " + parent + ", made when it starts"
	if c.Fresh {
		sees = "the project as it is when it starts, without the staged work of " + parent
	}
	return append([]Fact{
		{"Folder", path(c.Dir)},
		{"Runs", "as a child task, in a sandbox of its own, until " + parent + " ends at the latest"},
		{"Holds", holds},
		{"Sees", sees},
		{"Limits", "shares those of " + parent},
		{"Result", "its output and exit code go to " + parent + ", and its changes are proposed to you"},
	}, each("May do", c.Summary, "nothing")...)
}

// Message returns the preview of a message: its text, and the rest.
func Message(m *store.Message, t store.Task) (text, about []Fact) {
	return MessageText(m.Text), []Fact{
		{"From", safe.Line(t.Label())},
		{"To", fmt.Sprintf("%s, as the pair %s", m.To, line(m.Pair))},
		{"Approval", "hands exactly this text to " + m.To.String() + ", which may act on it with all that it holds"},
	}
}

// MessageText sets a message's lines behind a bar, so that none can pass for a
// heading. Blank lines, which could push the rest out of sight, show as gaps in
// the numbers.
func MessageText(text store.Text) (facts []Fact) {
	label := "Message"
	for n, written := range strings.Split(string(text), "\n") {
		if strings.Trim(written, " \t") != "" {
			facts, label = append(facts, Fact{label, fmt.Sprintf("%2d│ %s", n+1, safe.Line(written))}), ""
		}
	}
	if facts == nil {
		return []Fact{{label, "only white space, " + Size(int64(len(text)))}}
	}
	return facts
}

func sent(e store.Sent) string {
	return fmt.Sprintf("sent %s a message of %s; rule: %s", e.To, Size(int64(len(e.Text))), line(e.Rule))
}

// A Branch is a task's place in a tree of tasks.
type Branch struct {
	Task *store.Task
	// Lead is drawn before the task, and Under before any further lines of it.
	Lead, Under string
}

// Tree puts each child below its parent, oldest first. Tasks whose parent is not
// among them keep their order.
func Tree(tasks []*store.Task) []Branch {
	children := make(map[store.TaskID][]*store.Task, len(tasks))
	for _, t := range tasks {
		children[t.ID] = nil
	}
	var tops []*store.Task
	for _, t := range tasks {
		if siblings, listed := children[t.Parent]; listed && t.Parent < t.ID {
			children[t.Parent] = append(siblings, t)
		} else {
			tops = append(tops, t)
		}
	}
	tree := make([]Branch, 0, len(tasks))
	var grow func(Branch)
	grow = func(b Branch) {
		tree = append(tree, b)
		below := children[b.Task.ID]
		slices.SortFunc(below, func(x, y *store.Task) int { return int(x.ID) - int(y.ID) })
		for i, t := range below {
			if i < len(below)-1 {
				grow(Branch{t, b.Under + "├ ", b.Under + "│ "})
			} else {
				grow(Branch{t, b.Under + "└ ", b.Under + "  "})
			}
		}
	}
	for _, t := range tops {
		grow(Branch{Task: t})
	}
	return tree
}
