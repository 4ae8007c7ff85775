package supervisor

import (
	"context"

	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A herald tells the caller of `run` what its task is waiting for. The zero one tells nobody.
type herald struct{ conn *wire.Conn }

type heraldKey struct{}

func withHerald(ctx context.Context, conn *wire.Conn) context.Context {
	return context.WithValue(ctx, heraldKey{}, herald{conn})
}

func heraldOf(ctx context.Context) herald {
	h, _ := ctx.Value(heraldKey{}).(herald)
	return h
}

// progress shows a line until the next, and notice for good.
func (h herald) progress(text string) { h.send(runner.Message{Progress: store.Text(text)}) }
func (h herald) notice(text string)   { h.send(runner.Message{Notice: store.Text(text)}) }

func (h herald) send(m runner.Message) {
	if h.conn != nil {
		_ = h.conn.Send(m) // a hang-up ends the call's context
	}
}
