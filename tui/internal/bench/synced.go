package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// measureSynced holds a project's second task against its first, on an engine
// that cannot see this machine's files.
func measureSynced(r *rig) ([]figure, error) {
	if err := r.blindEngine(); err != nil {
		return nil, err
	}
	large := &tree{rig: r, name: "large", files: 50_000}
	if err := errors.Join(r.project("small", 10), r.project(large.name, large.files)); err != nil {
		return nil, err
	}
	// This sends the program, which is no part of what a project costs.
	if _, err := r.timeTask("small", "true"); err != nil {
		return nil, err
	}
	took, err := interleave(r.rounds(3), flushed(large.firstStart), flushed(large.startAfterEdits), flushed(large.startBeside))
	if err != nil {
		return nil, err
	}
	const first = "the first task"
	return []figure{
		relative("Synced stage, 50,000 files, 10 changed: start of a second task", took[1].median(), first, took[0].median(), 0.2),
		relative("The same, while a live task holds the last copy", took[2].median(), first, took[0].median(), 0.2),
	}, nil
}

// blindEngine starts an engine that finds the rig's folder empty, and uses it from then on.
func (r *rig) blindEngine() error {
	dir, err := os.MkdirTemp("/tmp", "engine") // short, as it holds sockets
	if err != nil {
		return err
	}
	engines := func(args ...string) error {
		if said, err := exec.Command(".ci/engines", args...).CombinedOutput(); err != nil {
			return fmt.Errorf(".ci/engines %s: %w: %s", args[0], err, said)
		}
		return nil
	}
	r.onClose(func() error { return errors.Join(r.shutDown(), engines("stop", dir)) })
	r.env = append(r.env, "DOCKER_HOST=unix://"+dir+"/docker.sock")
	return engines("start", "docker", dir, r.dir)
}

// start times `run -d`, which returns once the command runs, and leaves the task live.
func (t *tree) start() (time.Duration, error) {
	return t.time(t.name, t.program, "run", "-d", "--", "sleep", "600")
}

// firstStart moves the project, which makes it one that has no snapshot and no copy.
func (t *tree) firstStart() (time.Duration, error) {
	old := t.name
	t.name = t.newName()
	if err := errors.Join(t.settle(), os.Rename(t.path(old), t.path(t.name))); err != nil {
		return 0, err
	}
	return t.start()
}

func (t *tree) startAfterEdits() (time.Duration, error) {
	if err := t.settle(); err != nil {
		return 0, err
	}
	return t.startBeside()
}

// startBeside edits ten files, and starts a task while the last one runs on.
func (t *tree) startBeside() (time.Duration, error) {
	const changed = 10
	for i := range changed {
		if err := t.write(t.name+"/"+sourcePath(i*t.files/changed), t.newName()); err != nil {
			return 0, err
		}
	}
	return t.start()
}
