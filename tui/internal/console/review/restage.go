package review

import (
	"context"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/words"
)

// refresh merges today's project into the task's stage.
func (c *change) refresh() tea.Cmd {
	if !c.outlook.diverged() {
		return tea.Batch(c.recheck(), notice.Say(notice.Plain, "these files have not moved on, so there is nothing to refresh"))
	}
	client, task := c.m.client, c.m.proposal.Task
	return c.restage("refreshing "+task.String(), choice{key: c.m.keys.Review.Refresh}, func(ctx context.Context) (store.ProposalID, notice.Message, error) {
		r, err := client.Refresh(ctx, task)
		news := notice.Message{Tone: notice.Done, Text: task.String() + " took " + words.Count(r.Updated, "path") + " from the project"}
		if n := len(r.Conflicts); n > 0 {
			news.Tone = notice.Warning
			news.Text += ", and has " + words.Count(n, "conflict") + " to resolve, first in " + string(r.Conflicts[0])
		}
		return r.Proposal, news, err
	})
}

func (c *change) chooseOmission(n *node) tea.Cmd {
	if o := c.tree.omitted[n.omission]; isDenied(o) {
		return notice.Say(notice.Plain, keys.Name(c.m.keys.Review.Denied)+" takes in all that was denied")
	} else if o.Why != store.OmittedIgnored {
		return notice.Say(notice.Warning, "only an ignored path can be taken")
	}
	n.chosen = !n.chosen
	return nil
}

// toTake returns the ignored paths that are chosen, or else the one at the cursor.
func (c *change) toTake() []store.Text {
	var paths []store.Text
	for _, o := range c.tree.chosen(c.onTree) {
		paths = append(paths, store.Text(strings.TrimSuffix(string(o.Path), "/")))
	}
	return paths
}

// take asks for the change again, with some ignored paths in it.
func (c *change) take() tea.Cmd {
	m, r := c.m, &c.m.keys.Review
	offer := runner.Offer{Task: m.proposal.Task, Ignored: c.toTake()}
	if len(offer.Ignored) == 0 {
		if !c.tree.toIgnored() {
			return notice.Say(notice.Plain, "the task changed no ignored path")
		}
		c.onTree, c.onSummary, c.treeHidden = true, true, false
		return notice.Say(notice.Plain, "choose ignored paths with "+keys.Name(r.Select)+", then press "+keys.Name(r.Take))
	}
	client := m.client
	return c.restage("proposing again", choice{key: r.Take}, func(ctx context.Context) (store.ProposalID, notice.Message, error) {
		offered, err := client.Offer(ctx, offer)
		if offered.Proposal == nil {
			return 0, notice.Message{Tone: notice.Warning, Text: "there is nothing new to propose"}, err
		}
		id := offered.Proposal.ID
		return id, notice.Message{Tone: notice.Done, Text: id.String() + " takes in " + words.Count(len(offer.Ignored), "ignored path")}, err
	})
}

// restage makes a call that puts a new proposal in this one's place. If that
// would lose the operator's marks, its key has to be pressed again.
func (c *change) restage(doing string, again choice, call func(context.Context) (store.ProposalID, notice.Message, error)) tea.Cmd {
	m := c.m
	again.do = func() tea.Cmd {
		if cmd := m.hindrance(); cmd != nil {
			return cmd
		}
		m.busy = true
		return notice.While(doing, m.background(func() func() tea.Cmd {
			next, news, err := call(context.WithoutCancel(m.ctx))
			return func() tea.Cmd {
				m.busy = false
				tell := func() tea.Msg { return news }
				switch {
				case err != nil:
					return notice.Fail(err)
				case next == 0 || next == m.proposal.ID:
					return tea.Batch(tell, c.recheck())
				}
				return tea.Batch(tell, func() tea.Msg { return Replaced{next} })
			}
		}))
	}
	if !c.diff.Selecting() && m.reason == "" && len(c.comments()) == 0 {
		return again.do()
	}
	m.ask("Replace "+m.proposal.ID.String()+"?", []paragraph{m.warning("The new proposal starts without your selection and comments.")}, again)
	return nil
}
