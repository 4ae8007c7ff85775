package review

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/notice"
)

func isDenied(o store.Omission) bool { return o.Why == store.OmittedDenied }

// deniedStatus warns that the change may build on work that it leaves out.
func (c *change) deniedStatus() []paragraph {
	left := slices.DeleteFunc(slices.Clone(c.m.proposal.Omitted), func(o store.Omission) bool { return !isDenied(o) })
	if len(left) == 0 || !c.m.decidable() {
		return nil
	}
	text := "Leaves out what you denied in " + few(len(left), func(i int) store.Text { return left[i].Path })
	return []paragraph{hinted(c.m.warning(text), c.m.keys.Review.Denied)}
}

// takeDenied asks for the change again, with all that was denied and is still staged.
func (c *change) takeDenied() tea.Cmd {
	m := c.m
	if !slices.ContainsFunc(m.proposal.Omitted, isDenied) {
		return notice.Say(notice.Plain, "this change leaves out nothing that was denied")
	}
	client, offer := m.client, runner.Offer{Task: m.proposal.Task, Denied: true}
	return c.restage("proposing again", choice{key: m.keys.Review.Denied}, func(ctx context.Context) (store.ProposalID, notice.Message, error) {
		offered, err := client.Offer(ctx, offer)
		if offered.Proposal == nil {
			return 0, notice.Message{Tone: notice.Warning, Text: "there is nothing new to propose"}, err
		}
		return offered.Proposal.ID, notice.Message{Tone: notice.Done, Text: offered.Proposal.ID.String() + " takes in what was denied"}, err
	})
}
