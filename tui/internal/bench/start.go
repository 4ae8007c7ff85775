package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/creack/pty"

	"agentgate/store"
)

// measureStart holds the start of a task, and of the binary, against `docker run`.
func measureStart(r *rig) ([]figure, error) {
	if err := r.project("project", 100); err != nil {
		return nil, err
	}
	warm := func() (time.Duration, error) { return r.timeTask("project", "true") }
	if _, err := warm(); err != nil {
		return nil, err
	}
	args, err := r.dockerRun("t1")
	if err != nil {
		return nil, err
	}
	docker := func() (time.Duration, error) { return r.time("project", "docker", append(args, "true")...) }
	cold := func() (time.Duration, error) {
		if err := r.shutDown(); err != nil {
			return 0, err
		}
		return warm()
	}
	s, err := interleave(r.rounds(21), docker, cold, warm, r.version)
	if err != nil {
		return nil, err
	}
	const against = "`docker run --rm`"
	return []figure{
		relative("`run -- true`, warm supervisor", s[2].median(), against, s[0].median(), 0.5),
		relative("`run -- true`, cold supervisor", s[1].median(), against, s[0].median(), 1),
		relative("`version`, on a terminal that answers nothing", s[3].median(), against, s[0].median(), 0.05),
	}, nil
}

// dockerRun returns the arguments for a container with the image, user, locks
// and limits that a task had. It mounts only what `true` needs, and the project.
func (r *rig) dockerRun(id string) ([]string, error) {
	task, err := r.client.Task(r.ctx, id)
	if err != nil {
		return nil, err
	}
	records, err := r.client.Records(r.ctx, store.RecordQuery{Task: task.ID})
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		started, ok := record.Event.(store.Started)
		if !ok {
			continue
		}
		limits := task.Limits
		args := []string{
			"run", "--rm", "--network=none", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--log-driver=none",
			"--user=" + started.User, "--tmpfs=/tmp", fmt.Sprintf("--volume=%s:%[1]s:ro", task.Project),
			fmt.Sprint("--cpus=", limits.CPUs), fmt.Sprint("--pids-limit=", limits.Processes),
			fmt.Sprint("--memory=", limits.Memory), fmt.Sprint("--memory-swap=", limits.Memory),
		}
		for _, mount := range started.Mounts {
			if slices.Contains([]store.Text{"/usr", "/bin", "/lib", "/lib64"}, mount) {
				args = append(args, fmt.Sprintf("--volume=%s:%[1]s:ro", mount))
			}
		}
		return append(args, string(started.Image)), nil
	}
	return nil, errors.New("the journal has no record of the task's start")
}

func (r *rig) version() (time.Duration, error) {
	cmd := r.command("", r.program, "version")
	return timed(func() error {
		master, err := pty.StartWithSize(cmd, terminalSize())
		if err != nil {
			return err
		}
		defer master.Close()
		return cmd.Wait()
	})
}
