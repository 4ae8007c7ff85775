package keys

import "github.com/charmbracelet/bubbles/key"

// Review holds the review's own keys.
type Review struct{ NextHunk, PreviousHunk key.Binding }

func (k *Review) actions() []Action {
	return []Action{
		{&k.NextHunk, "review.next_hunk", "J", "next hunk", "Go to the next hunk"},
		{&k.PreviousHunk, "review.previous_hunk", "K", "previous hunk", "Go to the previous hunk"},
	}
}
