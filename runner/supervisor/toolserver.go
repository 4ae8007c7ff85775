package supervisor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"agentgate/boundary/credential"
	"agentgate/boundary/policy"
	"agentgate/boundary/tool"
	"agentgate/runner/internal/hostcommand"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Start records that a server is to be used, and then starts it with a network
// and credentials of its own.
func (h *toolHost) Start(ctx context.Context, server policy.ToolServer) (tool.Link, error) {
	t := h.task
	rules, err := t.rules().WithNetwork(server.Reach())
	if err == nil {
		err = h.journal.Append(t.id, store.BySupervisor, store.Serving{Tool: *toolRequest(server, "").Tool})
	}
	if err != nil {
		return tool.Link{}, err
	}
	var specs []credential.Spec
	for _, name := range server.Credentials {
		if spec, ok := rules.Credential(name); ok {
			// The task steers the server, which therefore holds no secret that the gateway can add.
			spec.Sealed = spec.Sealed || spec.Send != nil && !server.OnHost
			specs = append(specs, spec)
		}
	}
	broker := h.newBroker(t, 0, specs)
	link, err := h.link(ctx, server, rules, broker, specs)
	if err != nil {
		report(broker.Close())
		return link, withHint(err)
	}
	stop := link.Stop
	link.Stop = func() string {
		defer func() { report(broker.Close()) }()
		return stop()
	}
	return link, nil
}

func (h *toolHost) link(ctx context.Context, server policy.ToolServer, rules *policy.Policy, broker *credential.Broker, specs []credential.Spec) (tool.Link, error) {
	t := h.task
	if server.URL != "" {
		n, err := h.connect(&plan{policy: rules, env: t.env, task: t.id, secrets: broker}, new(wire.Start), nil)
		if err != nil {
			return tool.Link{}, err
		}
		return tool.Link{Transport: n.gateway, Stop: func() string { n.close(); return "" }}, nil
	}
	secrets, err := broker.Reveal(ctx)
	if err != nil {
		return tool.Link{}, err
	}
	env := slices.Concat(server.Env, secrets)
	if server.OnHost {
		command, err := hostcommand.Resolve(server.Command, string(t.setup.Project), string(t.setup.Project), t.env)
		if err != nil {
			return tool.Link{}, err
		}
		return h.pipeTo(ctx, func(ctx context.Context, stdin *os.File, stdout, stderr io.Writer) (store.Ended, error) {
			code, err := hostcommand.Serve(ctx, command, slices.Concat(t.env, env), stdin, stdout, stderr)
			return store.Ended{ExitCode: code}, err
		})
	}
	setup := t.setup
	setup.Command, setup.Dir, setup.Terminal, setup.Limits.Time = server.Command, setup.Project, store.Size{}, 0
	p, err := h.planSandbox(ctx, setup, rules, t.env)
	if err != nil {
		return tool.Link{}, err
	}
	p.task = t.id
	p.useBroker(broker, specs)
	return h.pipeTo(ctx, func(ctx context.Context, stdin *os.File, stdout, stderr io.Writer) (store.Ended, error) {
		p.input = stdin
		return h.runSandboxed(ctx, p, env, stdout, stderr)
	})
}

// pipeTo runs a server until it ends or is stopped, and links to its standard streams.
func (h *toolHost) pipeTo(ctx context.Context, run func(ctx context.Context, stdin *os.File, stdout, stderr io.Writer) (store.Ended, error)) (tool.Link, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return tool.Link{}, err
	}
	output, stdout := io.Pipe()
	hangUp := func() error { return errors.Join(input.Close(), output.Close()) }
	ctx, stop := context.WithCancel(ctx)
	lastWords := make(chan string, 1)
	go func() {
		defer stdin.Close()
		defer stdout.Close()
		var stderr tail
		masked := h.task.masks.Writer(&stderr)
		ended, err := run(ctx, stdin, stdout, masked)
		masked.Close()
		var words store.Text
		switch {
		case ctx.Err() != nil:
		case err != nil:
			words = store.Text(withHint(err).Error())
		case ended.Cause != "":
			words = ended.Cause
		default:
			words = store.Text(fmt.Sprintf("its exit code was %d", ended.ExitCode))
		}
		if said := strings.TrimSpace(string(stderr.data[max(0, len(stderr.data)-1000):])); said != "" {
			words = joinSentences(words, store.Text("its standard error ends: "+said))
		}
		lastWords <- string(words)
	}()
	return tool.Link{Stream: duplex{output, input, hangUp}, Stop: func() string {
		stop()
		_ = hangUp() // it may be closed already
		return <-lastWords
	}}, nil
}

// runSandboxed runs a server on the task's snapshot, without the task's stage,
// so that the task cannot change what it runs. What it writes is thrown away.
func (h *toolHost) runSandboxed(ctx context.Context, p *plan, env []string, stdout, stderr io.Writer) (store.Ended, error) {
	snap, err := h.snapshots.Held(h.task.id.String())
	if err != nil {
		return store.Ended{}, err
	}
	name := "tool-" + strings.ToLower(rand.Text()[:8])
	defer func() { report(h.discardStage(name, p.engine)) }()
	p.box.Name, p.box.Layers = name, h.layers(name, snap)
	if err := errors.Join(h.snapshots.Hold(name, snap), p.box.Layers.Make()); err != nil {
		return store.Ended{}, err
	}
	p.hideCaches()
	return h.trial(ctx, p, store.Landing{}, stdout, stderr, env...)
}
