package keys

import "github.com/charmbracelet/bubbles/key"

// Review holds the review's own keys.
type Review struct {
	NextHunk, PreviousHunk, NextFile, PreviousFile key.Binding
	Left, Right, NextMatch, PreviousMatch          key.Binding
	Select, SelectAll, Viewed, Comment             key.Binding
	Summary, Tree, Split, Wrap, More, Less         key.Binding
	Pager, Editor, Check, Refresh, Take            key.Binding
	Since, Denied                                  key.Binding
	ForTask, ForProject, Limit                     key.Binding
	Confirm, Commit, Branch, Here, Withhold        key.Binding
}

func (k *Review) actions() []Action {
	return []Action{
		{&k.NextHunk, "review.next_hunk", "J", "next hunk", "Go to the next hunk"},
		{&k.PreviousHunk, "review.previous_hunk", "K", "previous hunk", "Go to the previous hunk"},
		{&k.NextFile, "review.next_file", "]", "next file", "Go to the next file"},
		{&k.PreviousFile, "review.previous_file", "[", "previous file", "Go to the previous file"},
		{&k.Left, "review.left", "h left", "left", "Scroll left, or close a folder"},
		{&k.Right, "review.right", "l right", "right", "Scroll right, or open a folder"},
		{&k.NextMatch, "review.next_match", ". ctrl+n", "next match", "Go to the next match"},
		{&k.PreviousMatch, "review.previous_match", ", ctrl+p", "previous match", "Go to the previous match"},
		{&k.Select, "review.select", "space", "select", "Select the hunk, file or folder; the rest will be denied"},
		{&k.SelectAll, "review.select_all", "a", "select all", "Select everything, or nothing"},
		{&k.Comment, "review.comment", "c", "comment", "Comment on the line, for the task to read"},
		{&k.Viewed, "review.viewed", "v", "viewed", "Mark the file as viewed and go on, or clear the mark"},
		{&k.Summary, "review.summary", "i", "summary", "Show the message, risks, outlook and checks in full"},
		{&k.Tree, "review.tree", "f", "files", "Hide or show the files"},
		{&k.Split, "review.split", "s", "side by side", "Switch between unified and side by side"},
		{&k.Wrap, "review.wrap", "w", "wrap", "Wrap long lines, or cut them"},
		{&k.More, "review.more_context", "+ =", "context", "Show more of the file around its hunks"},
		{&k.Less, "review.less_context", "-", "less context", "Show less of the file around its hunks"},
		{&k.Pager, "review.pager", "p", "pager", "Open the proposal in $PAGER"},
		{&k.Editor, "review.editor", "e", "editor", "Open a read-only copy of the file in $EDITOR"},
		{&k.Check, "review.check", "x", "run checks", "Run the policy's checks on the selection"},
		{&k.Refresh, "review.refresh", "r", "refresh", "Merge today's project into the task's stage"},
		{&k.Take, "review.take", "t", "take", "Take the chosen ignored paths into a new proposal"},
		{&k.Since, "review.since", "S", "since last review", "Show only what changed since the task's last review, or all again"},
		{&k.Denied, "review.take_denied", "D", "take denied", "Take an agent's denied work into a new proposal"},
		{&k.Confirm, "review.confirm", "!", "approve anyway", "Confirm a risky approval"},
		{&k.Commit, "review.commit", "C", "commit", "Approve and commit"},
		{&k.Branch, "review.branch", "B", "branch", "Approve as a commit on a new branch"},
		{&k.Here, "review.here", "H", "apply here", "When asked: apply here, though the project has moved"},
		{&k.Withhold, "review.withhold", "W", "withhold output", "Approve a command and keep its output from the task"},
		{&k.ForTask, "review.for_task", "T", "allow for task", "Approve an exec or a host, and grant its like for this task"},
		{&k.ForProject, "review.for_project", "P", "allow for project", "Approve an exec or a host, and grant its like for this project"},
		{&k.Limit, "review.limit", "L", "limit its time", "When asked: say how long a grant lasts"},
	}
}
