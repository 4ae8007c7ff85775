package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentgate/runner"
)

type options struct {
	program string
	quick   bool
}

// rounds returns how many samples to take, of a usual number.
func (o options) rounds(usual int) int {
	if o.quick {
		return max(usual/5, 1)
	}
	return usual
}

// A rig is a scratch folder with a HOME, an AGENTGATE_HOME and so a supervisor of its own.
type rig struct {
	options
	ctx context.Context
	dir string
	env []string
	// client starts no supervisor, as that would be a copy of this program.
	client *runner.Client
	// closers end what was started here, last first.
	closers []func() error
}

// patience bounds a group, so that a hang becomes an error.
const patience = 10 * time.Minute

func newRig(ctx context.Context, o options) (*rig, error) {
	program, err := filepath.Abs(o.program)
	if err == nil {
		_, err = exec.LookPath(program)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; `make build` makes the binary", err)
	}
	dir, err := os.MkdirTemp("", "agentgate-bench-")
	if err != nil {
		return nil, err
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	r := &rig{options: o, ctx: ctx, dir: dir}
	r.program, r.client = program, runner.NewClient(runner.Home(r.path("state"))).Passive()
	r.env = []string{
		"HOME=" + r.path("home"), "AGENTGATE_HOME=" + r.path("state"), "TERM=xterm-256color", "COLORTERM=truecolor", "LANG=C.UTF-8",
		"PATH=" + os.Getenv("PATH"), "DOCKER_HOST=" + os.Getenv("DOCKER_HOST"), "GIT_CONFIG_NOSYSTEM=1",
	}
	r.onClose(func() error { cancel(); return os.RemoveAll(dir) })
	r.onClose(r.shutDown)
	if err := r.write("home/.gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"); err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

func (r *rig) onClose(end func() error) { r.closers = append(r.closers, end) }

func (r *rig) close() (err error) {
	for _, end := range slices.Backward(r.closers) {
		err = errors.Join(err, end())
	}
	return err
}

// shutDown works after an interrupt too. It removes the tasks first, since
// only the engine can delete all of a stage.
func (r *rig) shutDown() error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), time.Minute)
	defer cancel()
	err := r.removeTasks(ctx)
	if errors.Is(err, runner.ErrNotRunning) {
		return nil
	}
	return errors.Join(err, r.client.Shutdown(ctx))
}

// settle returns once the tasks are gone, with the clean-up that follows each,
// which would otherwise slow the next trial.
func (r *rig) settle() error { return r.removeTasks(r.ctx) }

func (r *rig) removeTasks(ctx context.Context) error {
	tasks, err := r.client.Tasks(ctx)
	for _, task := range tasks {
		if task.State.Live() {
			_, stopping := r.client.Stop(ctx, task.ID)
			err = errors.Join(err, stopping)
		}
		if !task.Removed {
			err = errors.Join(err, r.client.Remove(ctx, task.ID))
		}
	}
	return err
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(r.path(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(r.path(name), []byte(text), 0o644)
}

// command returns a command to run in the rig's folder dir.
func (r *rig) command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, program, args...)
	cmd.Dir, cmd.Env = r.path(dir), r.env
	return cmd
}

// time runs a command to its end. If it fails, the error quotes what it said.
func (r *rig) time(dir, program string, args ...string) (time.Duration, error) {
	var said bytes.Buffer
	cmd := r.command(dir, program, args...)
	cmd.Stdout, cmd.Stderr = &said, &said
	took, err := timed(cmd.Run)
	if err != nil {
		return 0, fmt.Errorf("%s %s: %w: %s", filepath.Base(program), strings.Join(args, " "), err, bytes.TrimSpace(said.Bytes()))
	}
	return took, nil
}

func (r *rig) do(dir, program string, args ...string) error {
	_, err := r.time(dir, program, args...)
	return err
}

// timeTask times `agentgate run` of a command, and then settles.
func (r *rig) timeTask(dir string, command ...string) (time.Duration, error) {
	took, err := r.time(dir, r.program, append([]string{"run", "--"}, command...)...)
	if err != nil {
		return 0, err
	}
	return took, r.settle()
}
