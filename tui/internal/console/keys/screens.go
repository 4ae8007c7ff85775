package keys

import "github.com/charmbracelet/bubbles/key"

// Inbox holds the inbox's own keys.
type Inbox struct{ Task key.Binding }

func (k *Inbox) actions() []Action {
	return []Action{
		{&k.Task, "inbox.task", "t", "task", "Go to the task that asks"},
	}
}

// Tasks holds the keys of the list of tasks.
type Tasks struct{ Attach, Start, Pause, Resume, Stop, Tighten, Remove, Propose, Replay key.Binding }

func (k *Tasks) actions() []Action {
	return []Action{
		{&k.Attach, "tasks.attach", "a", "attach", "Attach to the task"},
		{&k.Start, "tasks.start", "s", "start", "Start a task"},
		{&k.Propose, "tasks.propose", "p", "propose", "Propose the task's changes so far"},
		{&k.Pause, "tasks.pause", "space", "pause", "Pause the task, or let it go on"},
		{&k.Stop, "tasks.stop", "x", "stop", "Stop the task; what it staged is proposed"},
		{&k.Tighten, "tasks.tighten", "T", "tighten", "Narrow the task by a role or a phase"},
		{&k.Resume, "tasks.resume", "r", "resume", "Run an ended task again, on its stage"},
		{&k.Remove, "tasks.remove", "d", "remove", "Remove an ended task and its stage"},
		{&k.Replay, "tasks.replay", "R", "replay", "Replay the task"},
	}
}

// Attached holds the prefix key, and the keys that may follow it. Every other
// key goes to the task.
type Attached struct{ Prefix, Review, Propose, Scroll, Detach key.Binding }

func (k *Attached) actions() []Action {
	return []Action{
		{&k.Prefix, "attached.prefix", "ctrl+]", "menu", "Reach the status row; twice sends the key to the task"},
		{&k.Review, "attached.review", "r", "review", "After the prefix: review the proposal that waits"},
		{&k.Propose, "attached.propose", "p", "propose", "After the prefix: propose the changes so far"},
		{&k.Scroll, "attached.scroll", "[", "scroll", "After the prefix: scroll back through the output"},
		{&k.Detach, "attached.detach", "d", "detach", "After the prefix: detach; the task goes on"},
	}
}

// History holds the keys of the list of past decisions.
type History struct{ Undo, Replay key.Binding }

func (k *History) actions() []Action {
	return []Action{
		{&k.Undo, "history.undo", "u", "undo", "Take back an applied change"},
		{&k.Replay, "history.replay", "R", "replay", "Replay the task, from this decision"},
	}
}

// Grants holds the keys of the list of grants.
type Grants struct{ Revoke key.Binding }

func (k *Grants) actions() []Action {
	return []Action{
		{&k.Revoke, "grants.revoke", "d", "revoke", "Revoke the grant"},
	}
}

// Replay holds the timeline's keys.
type Replay struct{ Play, Forward, Backward, Next, Previous, Faster, Slower key.Binding }

func (k *Replay) actions() []Action {
	return []Action{
		{&k.Play, "replay.play", "space", "play", "Play or pause"},
		{&k.Forward, "replay.forward", "l right", "forward", "Scrub forward by a twentieth"},
		{&k.Backward, "replay.backward", "h left", "backward", "Scrub back by a twentieth"},
		{&k.Next, "replay.next", "J", "next proposal", "Go to the next proposal or decision"},
		{&k.Previous, "replay.previous", "K", "previous proposal", "Go to the previous proposal or decision"},
		{&k.Faster, "replay.faster", "+ =", "faster", "Play faster"},
		{&k.Slower, "replay.slower", "-", "slower", "Play slower"},
	}
}
