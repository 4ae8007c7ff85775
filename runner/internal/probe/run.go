package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// pauseFor is how long the probe is paused.
const pauseFor = 400 * time.Millisecond

// Findings are by their lock.
type Findings map[sandbox.Lock]Finding

// Command returns the words that play a round in a sandbox.
func Command(round string, args ...string) []string {
	return append([]string{"agentgate", wire.ProbeRole, round}, args...)
}

// RunLocks plays that round, and adds what can be seen only from outside.
func (f Findings) RunLocks(ctx context.Context, box *sandbox.Sandbox, start wire.Start, bait *Bait) error {
	var sawExec bool
	var paused error
	start.Rules = &wire.Rules{}
	err := f.run(ctx, box, start, func(found Finding, streams *wire.Conn) {
		if found.Lock == Stage {
			paused = pause(ctx, box)
			_ = streams.SendFrame(wire.Frame{Kind: wire.Stdin}) // a failure shows in the output's
		}
	}, func(batch []store.Launch) {
		sawExec = sawExec || slices.ContainsFunc(batch, func(l store.Launch) bool { return slices.Contains(l.Args, Idle) })
	})
	if err != nil {
		return err
	}
	if paused != nil {
		f[Pause] = Finding{Pause, false, paused.Error()}
	}
	f.confirm(sandbox.ExecGate, sawExec, "a program that it started was seen", "a program that it started was not seen")
	items, err := box.Stage().Scan(ctx)
	_, moved := os.Stat(filepath.Join(bait.Project, folderBefore))
	staged := err == nil && slices.ContainsFunc(items, func(item stage.Item) bool { return item.Path == folderAfter+"/file" })
	f.confirm(Stage, moved == nil, "", "its change reached the project")
	f.confirm(Stage, staged, "a renamed folder was staged, and the project is as it was", "its change is not in the stage")
	return nil
}

// RunLimits plays that round.
func (f Findings) RunLimits(ctx context.Context, box *sandbox.Sandbox, start wire.Start) error {
	err := f.run(ctx, box, start, func(Finding, *wire.Conn) {}, nil)
	if outOfMemory, _ := box.Autopsy(ctx); outOfMemory {
		f[sandbox.MemoryLimit] = Finding{sandbox.MemoryLimit, true, fmt.Sprintf("it was killed past %d MiB", memory>>20)}
		return nil
	}
	return err
}

// confirm settles a finding that held inside.
func (f Findings) confirm(lock sandbox.Lock, holds bool, yes, no string) {
	if f[lock].Held && holds {
		f[lock] = Finding{lock, true, yes}
	} else if f[lock].Held {
		f[lock] = Finding{lock, false, no}
	}
}

func (f Findings) run(ctx context.Context, box *sandbox.Sandbox, start wire.Start, each func(Finding, *wire.Conn), launched func([]store.Launch)) error {
	streams, err := box.Run(ctx, start)
	if err != nil {
		return err
	}
	defer streams.Close()
	lines, stdout := io.Pipe()
	defer lines.Close()
	go func() {
		var said sandbox.LastWords
		exit, err := streams.Output(stdout, &said, launched)
		if err == nil && exit.Code != 0 {
			err = fmt.Errorf("the probe exited %d: %s", exit.Code, said.String())
		}
		stdout.CloseWithError(err)
	}()
	for decoder := json.NewDecoder(lines); ; {
		var found Finding
		if err := decoder.Decode(&found); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		f[found.Lock] = found
		each(found, streams)
	}
}

func pause(ctx context.Context, box *sandbox.Sandbox) error {
	if err := box.Freeze(ctx, true); err != nil {
		return err
	}
	time.Sleep(pauseFor)
	return box.Freeze(ctx, false)
}

// Against holds the findings against what a backend lacks, and returns every check.
func (f Findings) Against(lacks map[sandbox.Lock]string) (checks []runner.Finding) {
	for _, lock := range append([]sandbox.Lock{Stage, Pause}, sandbox.Locks()...) {
		check := runner.Finding{Name: string(lock), Result: runner.Broken, Detail: "the probe did not get that far"}
		found, tried := f[lock]
		reason, lacking := lacks[lock]
		switch {
		case lacking:
			check.Result, check.Detail = runner.Lacking, store.Text(reason)
		case lock == sandbox.AppArmor || lock == sandbox.SELinux:
			check.Result, check.Detail = runner.Stated, "the engine takes a policy's profile"
		case found.Held:
			check.Result, check.Detail = runner.Proved, store.Text(found.Seen)
		case tried:
			check.Detail = store.Text(found.Seen)
		}
		checks = append(checks, check)
	}
	return checks
}
