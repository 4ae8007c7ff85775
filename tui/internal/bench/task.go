package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"agentgate/store"
)

// A worker is a live task that does its job each time that it is told to, so
// that a figure can leave out the task's start.
type worker struct {
	in  io.Writer
	out *bufio.Reader
	// end hangs up, and returns what `run` had said.
	end func() string
}

// worker starts one under a policy. The job is shell, and prints one line.
func (r *rig) worker(project, name, policy, job string) (*worker, error) {
	if err := r.write(name+".yaml", policy); err != nil {
		return nil, err
	}
	if err := r.write(project+"/"+name+".sh", "echo ready\nwhile read -r _; do\n"+job+"\ndone\n"); err != nil {
		return nil, err
	}
	var said bytes.Buffer
	cmd := r.command(project, r.program, "run", "--name", name, "--policy", r.path(name+".yaml"), "--", "sh", name+".sh")
	cmd.Stderr = &said
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	w := &worker{in: in, out: bufio.NewReader(out), end: sync.OnceValue(func() string {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()
		return said.String()
	})}
	r.onClose(func() error { w.end(); return nil })
	return w, w.done()
}

func (w *worker) begin() error {
	_, err := io.WriteString(w.in, "\n")
	return err
}

func (w *worker) done() error {
	if _, err := w.out.ReadString('\n'); err != nil {
		return fmt.Errorf("a task ended early: %s", w.end())
	}
	return nil
}

// work is the trial of one job.
func (w *worker) work() (time.Duration, error) {
	return timed(func() error {
		if err := w.begin(); err != nil {
			return err
		}
		return w.done()
	})
}

// pending waits until just so many proposals are pending, and returns the newest.
func (r *rig) pending(count int) (store.Proposal, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		status, err := r.client.Status(r.ctx)
		if err != nil {
			return store.Proposal{}, fmt.Errorf("waiting for %d proposals: %w", count, err)
		} else if status.Pending == count {
			return r.newest()
		}
		time.Sleep(pause)
	}
}

// newest returns the last proposal that is pending. It is an error if none is.
func (r *rig) newest() (store.Proposal, error) {
	all, err := r.client.Proposals(r.ctx, store.ProposalQuery{Pending: true})
	if err != nil {
		return store.Proposal{}, err
	} else if len(all) == 0 {
		return store.Proposal{}, errors.New("no proposal is pending")
	}
	return slices.MaxFunc(all, func(a, b store.Proposal) int { return cmp.Compare(a.ID, b.ID) }), nil
}
