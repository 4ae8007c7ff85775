package supervisor

import (
	"context"
	"errors"
	"io"
	"slices"

	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// trial runs a plan's command on its stage with a landing written into it. It
// has a task's locks and limits, no input, and no way to ask for anything.
func (s *supervisor) trial(ctx context.Context, p *plan, landing store.Landing, stdout, stderr io.Writer, env ...string) (store.Ended, error) {
	start, err := p.command(env...)
	if err != nil {
		return store.Ended{}, err
	}
	network, err := s.connect(p, &start, nil)
	if err != nil {
		return store.Ended{}, err
	}
	defer network.close()
	if err := s.recordAside(p, start, env); err != nil {
		return store.Ended{}, err
	}
	box, err := p.engine.Start(ctx, p.box)
	if err != nil {
		return store.Ended{}, err
	}
	defer func() { report(box.Remove()) }()
	if err := s.writeLanding(ctx, box.Stage(), landing); err != nil {
		return store.Ended{}, err
	}
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	if p.follower != nil {
		defer p.follower.follow(network, end)()
	}
	go network.serveAlone(running, box)
	go func() {
		m := meter{limits: p.setup.Limits, layers: p.box.Layers.In(box), idle: func() bool { return false }}
		if reason, passed := m.watch(running); passed {
			end(reason)
		}
	}()
	streams, err := box.Run(running, start)
	if remote, ok := errors.AsType[*wire.RemoteError](err); ok {
		return store.Ended{ExitCode: wire.ExitNotFound, Cause: remote.Message}, nil
	}
	var exit wire.Exit
	if err == nil {
		go func() { // a failure shows in the output's
			if p.input != nil {
				_, _ = io.Copy(streams.Writer(wire.Stdin), p.input)
			}
			_ = streams.SendFrame(wire.Frame{Kind: wire.Stdin})
		}()
		exit, err = streams.Output(stdout, stderr, nil)
	}
	if reason, halted := errors.AsType[halt](context.Cause(running)); halted {
		return store.Ended(reason), nil
	} else if ctx.Err() != nil {
		return store.Ended{}, ctx.Err()
	}
	if err != nil || exit.Code == exitKilled {
		if outOfMemory, _ := box.Autopsy(ctx); outOfMemory {
			return store.Ended(memoryBreach(p.setup.Limits)), nil
		}
	}
	if err == nil && exit.Code == 0 && p.harvest != nil {
		err = p.harvest(box)
	}
	return store.Ended{ExitCode: exit.Code}, err
}

// writeLanding makes room first, as a file may take the place of a folder.
func (s *supervisor) writeLanding(ctx context.Context, st stage.Stage, landing store.Landing) error {
	var gone, made []stage.Item
	contents := map[store.Text]store.Digest{}
	for _, folder := range landing.NewFolders {
		made = append(made, stage.Item{Path: folder.Path, Type: stage.Folder})
	}
	for _, folder := range landing.GoneFolders {
		gone = append(gone, stage.Item{Path: folder.Path, Type: stage.Absent})
	}
	for _, step := range landing.Steps {
		switch {
		case step.To.IsFile():
			made, contents[step.Path] = append(made, stage.Item{Path: step.Path, Type: stage.File, Mode: step.To.Mode}), step.To.Content
		case step.To.IsLink():
			made = append(made, stage.Item{Path: step.Path, Type: stage.Link, Link: step.To.Link})
		default:
			gone = append(gone, stage.Item{Path: step.Path, Type: stage.Absent})
		}
	}
	slices.SortFunc(gone, func(a, b stage.Item) int { return len(b.Path) - len(a.Path) })
	for _, item := range append(gone, made...) {
		if err := s.writeItem(ctx, st, item, contents[item.Path]); err != nil {
			return err
		}
	}
	return nil
}

func (s *supervisor) writeItem(ctx context.Context, st stage.Stage, item stage.Item, digest store.Digest) error {
	if item.Type != stage.File {
		return st.Write(ctx, item, nil)
	}
	content, err := s.journal.Content(ctx, digest)
	if err != nil {
		return err
	}
	defer content.Close()
	return st.Write(ctx, item, content)
}
