package supervisor

import (
	"context"
	"path/filepath"
	"time"

	"agentgate/boundary/tool"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// The methods here make a toolHost a [tool.Family].

func (h *toolHost) StartChild(ctx context.Context, c tool.Child) (tool.Reply, error) {
	if !filepath.IsAbs(c.Folder) {
		c.Folder = filepath.Join(string(h.task.setup.Dir), c.Folder)
	}
	return h.ask(ctx, h.requestChild, wire.OpStartChild, wire.Ask{
		Command: c.Command, Dir: store.Text(c.Folder), Reason: store.Text(c.Reason),
		Family: wire.Family{Agent: c.Agent, Role: c.Role, Phase: c.Phase, Detach: true},
	})
}

func (h *toolHost) WaitChild(ctx context.Context, task string, timeout *time.Duration) (tool.Reply, error) {
	return h.ask(ctx, h.waitForChild, wire.OpWaitChild, wire.Ask{Family: wire.Family{Task: store.Text(task), Timeout: timeout}})
}

func (h *toolHost) StopChild(ctx context.Context, task string) (tool.Reply, error) {
	return h.ask(ctx, h.stopForParent, wire.OpStopChild, wire.Ask{Family: wire.Family{Task: store.Text(task)}})
}

func (h *toolHost) Send(ctx context.Context, task, text string) (tool.Reply, error) {
	reply, err := h.ask(ctx, h.requestMessage, wire.OpSend, wire.Ask{Family: wire.Family{Task: store.Text(task), Text: store.Text(text)}})
	if err == nil && reply.Code == 0 {
		reply.Stdout = "sent"
	}
	return reply, err
}

func (h *toolHost) Receive(ctx context.Context, timeout *time.Duration) (tool.Reply, error) {
	return h.ask(ctx, h.receiveMessage, wire.OpReceive, wire.Ask{Family: wire.Family{Timeout: timeout, JSON: true}})
}
