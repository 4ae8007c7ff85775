package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"agentgate/store"
)

// measureFiles holds tasks in a large project against the usual ways to copy one.
// Nothing is deleted until the end, as a file system is slow after a mass deletion.
func measureFiles(r *rig) ([]figure, error) {
	large, small := &tree{rig: r, name: "large", files: 50_000}, &tree{rig: r, name: "small", files: 5_000}
	for _, t := range []*tree{large, small} {
		if err := r.project(t.name, t.files); err != nil {
			return nil, err
		}
	}
	if _, err := small.firstSnapshot(); err != nil { // starts the supervisor
		return nil, err
	}
	first, err := interleave(r.rounds(3), flushed(large.copy), flushed(large.firstSnapshot), flushed(small.firstSnapshot))
	if err != nil {
		return nil, err
	}
	next, err := interleave(r.rounds(5), flushed(large.worktree), flushed(large.change), flushed(small.change))
	if err != nil {
		return nil, err
	}
	if _, err := large.changeBeside(); err != nil { // takes the one snapshot that is free
		return nil, err
	}
	beside, err := interleave(r.rounds(3), flushed(large.worktree), flushed(large.changeBeside))
	if err != nil {
		return nil, err
	}
	_, atRest, err := r.atRest()
	const worktree = "`git worktree add`"
	return []figure{
		relative("50,000 files, 10 changed: `run` to a pending proposal", next[1].median(), worktree, next[0].median(), 0.5),
		relative("The same, while live tasks hold every earlier snapshot", beside[1].median(), worktree, beside[0].median(), 0.5),
		relative("50,000 files: first snapshot", first[1].median(), "`cp -a`", first[0].median(), 1.5),
		relative("Ten times the files: `run` to a pending proposal", next[1].median(), "5,000 files", next[2].median(), 10),
		relative("Ten times the files: first snapshot", first[1].median(), "5,000 files", first[2].median(), 10),
		memory("Supervisor at rest after those: memory", atRest, 40*mebibyte),
	}, err
}

// flushed keeps a trial from paying for the writes of the one before.
func flushed(try trial) trial {
	return func() (time.Duration, error) {
		syscall.Sync()
		return try()
	}
}

// A tree is a project whose methods are trials.
type tree struct {
	*rig
	name  string
	files int
	made  int
}

func (t *tree) newName() string {
	t.made++
	return fmt.Sprintf("files-%d-%d", t.files, t.made)
}

func (t *tree) copy() (time.Duration, error) { return t.time("", "cp", "-a", t.name, t.newName()) }

func (t *tree) worktree() (time.Duration, error) {
	return t.time(t.name, "git", "worktree", "add", "-q", "--detach", t.path(t.newName()))
}

// firstSnapshot moves the project, which makes it one that has no snapshot.
func (t *tree) firstSnapshot() (time.Duration, error) {
	old := t.name
	t.name = t.newName()
	if err := os.Rename(t.path(old), t.path(t.name)); err != nil {
		return 0, err
	}
	return t.timeTask(t.name, "true")
}

// change approves what it proposed, so the next snapshot has work to do.
func (t *tree) change() (time.Duration, error) {
	took, id, err := t.propose()
	if err != nil {
		return 0, err
	}
	return took, errors.Join(t.do(t.name, t.program, "approve", id.String()), t.settle())
}

// changeBeside leaves a live task on its snapshot, so the next cannot be built in it.
func (t *tree) changeBeside() (time.Duration, error) {
	took, id, err := t.propose()
	if err != nil {
		return 0, err
	}
	return took, errors.Join(t.do(t.name, t.program, "run", "-d", "--", "sleep", "600"), t.do(t.name, t.program, "approve", id.String()))
}

// propose times a task that edits ten files.
func (t *tree) propose() (time.Duration, store.ProposalID, error) {
	const changed = 10
	args := []string{"run", "--", "sed", "-i", "1s/$/./"}
	for i := range changed {
		args = append(args, sourcePath(i*t.files/changed))
	}
	took, err := t.time(t.name, t.program, args...)
	if err != nil {
		return 0, 0, err
	}
	p, err := t.newest()
	if err == nil && len(p.Files) != changed {
		err = fmt.Errorf("%s has %d files, not %d", p.ID, len(p.Files), changed)
	}
	return took, p.ID, err
}
